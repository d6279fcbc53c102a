# SPDX-License-Identifier: GPL-2.0
"""ELIDE and BATCH under memory pressure. The load checks its data."""

import pytest
from policy import SWAP, PolicyGuest

LRUS = pytest.mark.parametrize("lru_gen", ["n", "y"], ids=["classic", "mglru"])


def flushes(stats):
    return sum(count for name, count in stats.items() if name.startswith("flushes_"))


@LRUS
def test_demotion_needs_few_flushes(lru_gen):
    with PolicyGuest(topology="tiered", cpus=2) as guest:
        guest.load("defer=0 batch_pages=32")
        script = f"""
            echo {lru_gen} >/sys/kernel/mm/lru_gen/enabled
            echo 1 >/sys/kernel/mm/numa/demotion_enabled
            sysctl -q kernel.numa_balancing=2 vm.watermark_scale_factor=1000
            load-access --mb 600 --threads 2 --writes 30 --seconds 12"""
        counts = guest.measure(script, pgdemote_kswapd=4096)
        stats = guest.stats()
    assert counts["pgdemote_kswapd"] >= 4096
    # Stock flushes once for 32 or 64 pages.
    assert flushes(stats) <= counts["pgdemote_kswapd"] / 256
    assert stats["elided"] >= counts["pgdemote_kswapd"] / 2


@pytest.fixture(scope="module")
def swapping(plain):
    plain.run(f"{SWAP}; cd /sys/fs/cgroup; echo +memory >cgroup.subtree_control; mkdir small")
    plain.run("echo 32M >/sys/fs/cgroup/small/memory.max")
    yield plain
    plain.run("swapoff /dev/ram0; echo y >/sys/kernel/mm/lru_gen/enabled")


@LRUS
def test_swapping_needs_few_flushes(swapping, lru_gen):
    swapping.load()
    script = f"""
        echo {lru_gen} >/sys/kernel/mm/lru_gen/enabled
        echo $$ >/sys/fs/cgroup/small/cgroup.procs
        load-access --mb 96 --hot 8 --threads 2 --pin --writes 30 --seconds 4 ||
            ! dmesg >&2"""
    counts = swapping.measure(script, pswpin=4096)
    # Stock flushes for each dirty page.
    assert counts["pswpin"] >= 4096
    assert counts["interrupts"] <= counts["pswpout"] / 20
    assert swapping.stats()["elided"] > 0


def test_compaction_shares_a_flush_among_many_pages():
    with PolicyGuest(cpus=2, fast=512, slow=128) as guest:
        guest.load("elide=0 defer=0 stall_ms=100")
        counts = guest.measure("""
            sysctl -q kernel.numa_balancing=0
            load-access -m 160 -t 1 -p uniform -w 50 -s 600 -n 0 --pin --holes -R /run/ready &
            until [ -e /run/ready ]; do sleep 0.1; done
            taskset -c 1 sysctl -q vm.compact_memory=1
            kill $!; wait $! || [ $? = 143 ]""")
        batches = guest.stats()["flushes_batch"]
    # Stock flushes once for 32 pages.
    assert 0 < batches <= counts["pgmigrate_success"] / 96
