# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules": each alert fires on the loud host alone.
rule_files: [../../userspace/share/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'tlbhush_shootdowns_received_total{instance="loud",cpu="0"}', values: 0+900000x40}
      - {series: 'tlbhush_shootdowns_received_total{instance="calm",cpu="0"}', values: 0+9000x40}
      - {series: 'tlbhush_shootdowns_sent_total{instance="loud",cpu="0"}', values: 0+1x40}
      - {series: 'tlbhush_shootdowns_sent_total{instance="calm",cpu="0"}', values: 0+1x40}
      - {series: 'tlbhush_wait_seconds_sum{instance="loud"}', values: 0+6x40}
      - {series: 'tlbhush_wait_seconds_sum{instance="calm"}', values: 0+1x40}
      - {series: 'tlbhush_stall_seconds_sum{instance="loud"}', values: 0+60x40}
      - {series: 'tlbhush_stall_seconds_sum{instance="calm"}', values: 0+1x40}
      - {series: 'tlbhush_dropped_total{instance="loud",what="culprits"}', values: 0+60000x40}
      - {series: 'tlbhush_dropped_total{instance="calm",what="events"}', values: 0+60000x40}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 39m
        exp_samples: [{labels: '{instance="loud"}', value: 4}]
