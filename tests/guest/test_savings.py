# SPDX-License-Identifier: GPL-2.0
"""What each mechanism saves, in counts. The baseline is the same kernel without the module."""

import pytest
from policy import SYSFS

READ_ONLY = "load-mover read-only base 200 1 2"
TRACING = "/sys/kernel/tracing"


def interrupts(guest, parameters, load):
    guest.unload() if parameters is None else guest.load(parameters)
    return guest.measure(load)["interrupts"]


def test_hot_read_only_pages_share_a_flush_across_calls(plain):
    stock = interrupts(plain, None, READ_ONLY)
    assert stock >= 350
    assert interrupts(plain, "delay_ms=10000", READ_ONLY) <= 0.04 * stock
    assert plain.stats()["deferred"] == 400


@pytest.mark.parametrize("parameters", ["enabled=0", "defer=0 elide=0", "causes=demotion"])
def test_switches_give_stock_behaviour(plain, parameters):
    assert interrupts(plain, parameters, "load-mover read-only base 100 1 1") >= 85
    assert plain.stats()["deferred"] == plain.stats()["elided"] == 0


def test_a_dry_run_counts_and_still_flushes(plain):
    assert interrupts(plain, "dry_run=1", "load-mover read-only base 100 1 1") >= 85
    stats = plain.stats()
    assert (stats["would_defer"], stats["deferred"], stats["settled"]) == (100, 0, 0)


@pytest.mark.parametrize(("kind", "count", "pages"), [("base", 100, 1), ("huge", 8, 512)])
def test_only_the_first_pass_over_cold_pages_flushes(plain, kind, count, pages):
    assert interrupts(plain, "", f"load-mover cold {kind} {count} 1 3") <= count + 10
    assert plain.stats()["elided"] == 2 * count * pages


def test_the_quarantine_keeps_its_size(plain):
    plain.load("defer_pages=25 delay_ms=10000")
    plain.run("load-mover read-only base 110 110 1")
    stats = plain.stats()
    assert (stats["settled_full"], stats["held_frames"]) == (100, 10)


def test_the_quarantine_is_at_most_a_thousandth_of_memory(plain):
    plain.load()
    total = int(plain.out("awk '/MemTotal/ { print $2 / 4 }' /proc/meminfo"))
    assert int(plain.get("defer_pages")) == total // 1000


@pytest.mark.parametrize(
    ("delay_ms", "action", "counter"),
    [
        (300, f"until grep -qx 0 {SYSFS}/stats/held_frames; do sleep 0.1; done", "settled_age"),
        (10000, f"echo 0 >{SYSFS}/enabled", "settled_off"),
        (
            10000,
            "cd /sys/devices/system/memory; echo 0 >memory8/online || :; echo 1 >memory8/online",
            "settled_pressure",
        ),
    ],
    ids=["age", "off", "hotplug"],
)
def test_what_drains_the_quarantine(plain, delay_ms, action, counter):
    plain.load(f"delay_ms={delay_ms}")
    plain.run(f"load-mover read-only base 100 100 1; {action}")
    stats = plain.stats()
    assert (stats[counter], stats["held_frames"]) == (100, 0)


def test_a_remapped_page_keeps_its_reference(plain):
    plain.load()
    plain.run("load-proof referenced base 1")
    assert plain.stats()["elided"] == 1


@pytest.mark.parametrize("thp", ["madvise", "always"])
def test_hint_faults_share_the_scanners_one_flush(plain, thp):
    """Both threads fault on the same pages, and each runs the scanner in turn."""
    script = f"""
        echo {thp} >/sys/kernel/mm/transparent_hugepage/enabled
        echo 1 >{TRACING}/events/kprobes/enable
        load-access --node 1 --mb 32 --threads 2 --pin --pattern uniform --writes 30 --seconds 6
        echo 0 >{TRACING}/events/kprobes/enable
        echo madvise >/sys/kernel/mm/transparent_hugepage/enabled"""

    def share_flushed():
        plain.load("stall_ms=100")
        plain.run(f"echo 'p:scan task_numa_work' >{TRACING}/kprobe_events")
        moved = plain.measure(script, numa_pages_migrated=4096)["numa_pages_migrated"]
        profile = plain.out(f"cat {TRACING}/kprobe_profile; : >{TRACING}/kprobe_events")
        stats = plain.stats()
        assert moved >= 4096
        assert 0 < stats["flushes_scan"] <= int(profile.split()[1])
        return (stats["hot"] + stats["unproven"]) / moved

    # A busy host can make a fault's wait expire, and one huge page is over 1%.
    assert any(share_flushed() <= 0.01 for _ in range(3))


def test_decisions_and_hint_faults_are_traced(plain):
    plain.load("delay_ms=10000")
    trace = plain.out(f"""
        cd {TRACING}; : >trace
        echo tlbhush:'*' migrate:mm_numa_hint_fault >set_event
        load-mover cold base 100 100 2; load-mover read-only base 100 100 1
        echo 1 >{SYSFS}/enabled
        until grep -q outcome=migrated trace; do
            load-access --node 1 --mb 1 --threads 2 --pin --pattern uniform --seconds 4
        done
        : >set_event; cat trace""")
    for text in [
        "cause=move_pages verdict=hot",
        "cause=move_pages verdict=elided",
        "cause=move_pages verdict=deferred",
        "why=batch",
        "tlbhush_drain: frames=100",
        "outcome=migrated",
    ]:
        assert text in trace
