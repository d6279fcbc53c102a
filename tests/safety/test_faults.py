# SPDX-License-Identifier: GPL-2.0
"""Trouble in the middle of migration. Nothing may leak, hang or stay held."""

import re

import pytest
from policy import SYSFS
from safety.guests import STRAY_FRAMES, until

PAGES = 128
DEBTOR = f"safety-debtor {PAGES}"
IN_DEBT = f"[ $(<{SYSFS}/stats/held_frames) -gt {PAGES // 2} ]"
NOTHING_HELD = f"[ $(<{SYSFS}/stats/held_frames) = 0 ]"
TRACING = "/sys/kernel/debug/tracing"
BLOCKS = "/sys/devices/system/memory"

# Only a frame that is free, or on an LRU list, lets its block go offline.
CYCLE_MOVABLE_BLOCKS = f"""
for block in $(grep -lx Movable {BLOCKS}/memory[237]/valid_zones); do
    echo offline >${{block%/*}}/state
    echo online_movable >${{block%/*}}/state
    echo ${{block%/*}}
done
"""


def more_deferred(pages):
    """A script that waits until so many more flushes have been deferred."""
    count = f"$(<{SYSFS}/stats/deferred)"
    return f"goal=$(({count} + {pages})); {until(f'(({count} >= goal))')}"


@pytest.fixture(scope="module")
def missing_at_first(sockets):
    return sockets.missing_frames()


@pytest.fixture
def guest(sockets, missing_at_first):
    yield sockets
    sockets.unload()
    assert sockets.missing_frames() - missing_at_first <= STRAY_FRAMES


def test_loads_and_settings_race_migration_and_unloading_pays_every_debt(guest):
    writes, trials = guest.cycle(12, seed=4)
    assert writes and trials
    with guest.background(DEBTOR):
        guest.wait_until("[ $(safety-cycle /run/tlbhush.ko 5) -gt 0 ]")


def test_switching_off_pays_every_debt(guest):
    guest.load("delay_ms=10000")
    with guest.background(DEBTOR):
        guest.run(f"{until(IN_DEBT)}; echo 0 >{SYSFS}/enabled; {until(NOTHING_HELD)}")
    assert guest.stats()["settled_off"]


def test_a_load_that_fails_leaves_nothing(guest):
    """Fails each allocation of the load in turn, and unloads whenever it got through."""
    guest.run("cd /sys/kernel/debug/failslab; echo 0 >verbose; echo N >ignore-gfp-wait")
    with guest.background(DEBTOR):
        failed = int(guest.out("safety-starve /run/tlbhush.ko"))
    assert failed >= 10


def test_cpu_hotplug(guest):
    guest.load("delay_ms=50")
    with guest.background(DEBTOR):
        guest.run(f"""
            cd /sys/devices/system/cpu/cpu1
            for cycle in 1 2 3 4; do
                {more_deferred(PAGES)}
                echo 0 >online; sleep 0.1; echo 1 >online
            done
            {more_deferred(PAGES)}""")


def test_memory_hotplug(guest):
    guest.load("delay_ms=10000")
    with guest.background(DEBTOR):
        blocks = guest.out(until(IN_DEBT) + CYCLE_MOVABLE_BLOCKS)
    assert len(blocks.split()) == 3
    assert guest.stats()["settled_pressure"]


def test_allocation_failure(guest):
    guest.load("delay_ms=20")
    inject = """
        for kind in fail_page_alloc failslab; do
            cd /sys/kernel/debug/$kind
            echo 0 >verbose; echo Y >task-filter; echo N >ignore-gfp-wait; echo -1 >times
            [ $kind = failslab ] || {{ echo N >ignore-gfp-highmem; echo 0 >min-order; }}
            echo {} >probability
        done"""
    before = guest.counts()
    with guest.background(DEBTOR) as debtor:
        guest.run(f"""
            {more_deferred(PAGES)}
            {inject.format(2)}
            echo 1 >/proc/$(<{debtor.files}.pid)/make-it-fail
            {more_deferred(10 * PAGES)}
            {inject.format(0)}""")
    assert (guest.counts() - before)["pgmigrate_fail"]


def test_oom_with_a_full_quarantine(guest):
    guest.load(f"delay_ms=10000 defer_pages={PAGES + 1}")
    before = guest.counts()
    with guest.background(DEBTOR):
        status = guest.out(f"""
            swapoff /dev/ram0
            {until(IN_DEBT)}
            safety-hog 1 || echo $?
            swapon /dev/ram0""")
    assert int(status) == 128 + 9
    assert (guest.counts() - before)["oom_kill"] == 1
    # On a slow host, age may get there before the allocator.
    assert guest.stats()["settled"] >= PAGES // 2


def test_a_process_killed_in_debt_is_freed(guest):
    guest.load("delay_ms=3000")
    guest.run(f"""
        cd {TRACING}; : >trace; echo 0 >options/hash-ptr
        echo 'p:freed __mmdrop mm=%di' >kprobe_events
        echo 'verdict == 1' >events/tlbhush/tlbhush_verdict/filter
        echo kprobes:freed tlbhush:tlbhush_verdict >set_event""")
    with guest.background(DEBTOR, signal="KILL", statuses=[128 + 9]):
        guest.wait_until(IN_DEBT)
    guest.wait_until(NOTHING_HELD)

    trace = guest.out(f"cat {TRACING}/trace")
    *_, debtor = re.findall(r"safety-debtor.* mm=(\w+) .*verdict=deferred", trace)
    guest.wait_until(
        f"tac {TRACING}/trace | grep -m1 {debtor} | grep -q freed:; ((!PIPESTATUS[2]))"
    )
    guest.run(f"cd {TRACING}; : >set_event; : >kprobe_events")
    assert guest.stats()["settled_age"]
