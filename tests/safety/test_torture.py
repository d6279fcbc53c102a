# SPDX-License-Identifier: GPL-2.0
"""The torture on the debug kernel, under the real policy and under a random one."""

import pytest
from safety.guests import INCONCLUSIVE, idle_steps

# One trial for each cause, and a second for move_pages.
EACH_CAUSE = 10


@pytest.mark.parametrize(
    ("topology", "lru", "impossible"),
    [("sockets", "mglru", {"cause.demotion"}), ("tiered", "classic", set())],
)
def test_every_step_takes_effect(request, topology, lru, impossible):
    guest = request.getfixturevalue(topology)
    guest.load()
    guest.use_lru(lru)
    before = guest.counts()
    report = guest.torture("--seed 1 --trials 1 --cover", seconds=600)
    kernel = guest.counts() - before

    assert idle_steps(report) == impossible
    assert report["contested_rounds"]
    assert report["counters"]["elided"] and report["counters"]["deferred"]
    assert report["counters"]["flushes_scan"]
    # The kernel's own counters bear the report out.
    for counter in "numa_pages_migrated", "compact_isolated", "pswpout", "thp_split_page":
        assert kernel[counter], counter
    assert bool(kernel["pgdemote_direct"]) == (topology == "tiered")


@pytest.mark.parametrize(("topology", "lru"), [("sockets", "classic"), ("tiered", "mglru")])
def test_the_other_lru_with_wider_races(request, topology, lru):
    guest = request.getfixturevalue(topology)
    guest.load()
    guest.use_lru(lru)
    guest.widen_races(20)
    idle = {"cause.reclaim", "cause.pageout", "ageing.lru"}
    try:
        # Reclaim may take what earlier tests have left in the cgroup first.
        for first in range(0, 3 * EACH_CAUSE, EACH_CAUSE):
            idle &= idle_steps(guest.torture(f"--seed 2 --first {first} --trials {EACH_CAUSE}"))
            if not idle:
                break
    finally:
        guest.widen_races(0)
    assert not idle


@pytest.mark.parametrize("topology", ["sockets", "tiered"])
def test_a_random_policy_corrupts_nothing(request, topology):
    guest = request.getfixturevalue(topology)
    with guest.policy("chaos", "seed=3"):
        report = guest.torture(f"--seed 3 --trials {EACH_CAUSE}", expect=INCONCLUSIVE)
        verdicts = guest.out("cat /sys/module/chaos/parameters/verdicts")
        refused = int(guest.out("cat /sys/module/chaos/parameters/out_of_range"))
    elided, deferred, *_ = map(int, verdicts.split(","))
    assert report["trials"] == EACH_CAUSE
    assert elided and deferred and refused
