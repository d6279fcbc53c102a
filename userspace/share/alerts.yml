# SPDX-License-Identifier: GPL-2.0
# The thresholds are starting points, not measured limits.
groups:
  - name: tlbhush
    rules:
      - alert: TlbShootdownStorm
        expr: max without (cpu) (rate(tlbhush_shootdowns_received_total[5m])) > 10000
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A CPU of {{ $labels.instance }} takes over 10,000 shootdowns a second.
          description: Run "tlbhush doctor" there for the cause and the culprit.

      - alert: TlbShootdownWaitHigh
        expr: >
          rate(tlbhush_wait_seconds_sum[5m])
          / count without (cpu) (tlbhush_shootdowns_sent_total) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} spends over 5% of its CPU time waiting for shootdowns."
          description: Run "tlbhush top" there. In a virtual machine, check steal time too.

      - alert: PageMigrationStalls
        expr: rate(tlbhush_stall_seconds_sum[5m]) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Tasks on {{ $labels.instance }} sleep on migrating pages for over 0.5 s a second.
          description: This shows as iowait. Run "tlbhush trace" there to see who sleeps.

      - alert: TlbhushDropsCounts
        expr: rate(tlbhush_dropped_total{what!="events"}[5m]) > 100
        for: 30m
        labels:
          severity: info
        annotations:
          summary: tlbhushd on {{ $labels.instance }} drops detail ({{ $labels.what }}).
          description: A shorter --interval empties its tables more often.
