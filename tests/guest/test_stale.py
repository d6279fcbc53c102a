# SPDX-License-Identifier: GPL-2.0
"""No CPU keeps a translation that it must not. tests/mutants/ shows that each of these can fail."""

import pytest
from scenarios import play

ROUNDS = 2
PAGES = {"base": 1, "large": 16, "huge": 512, "shared": 1}
WITH_DEVICE = "modprobe test_hmm; until [ -e /dev/hmm_dmirror0 ]; do sleep 0.1; done"


@pytest.mark.parametrize("kind", PAGES)
@pytest.mark.parametrize("scenario", ["aged", "touched", "aged_again", "aged_while_off"])
def test_a_clear_accessed_bit_alone_is_no_proof(either, scenario, kind):
    stats = play(either, f"proof {scenario} {kind} {ROUNDS}")
    assert stats["hot"] + stats["unproven"] >= ROUNDS
    # A large folio's untouched pages are proven, and rightly.
    assert stats["elided"] <= (ROUNDS * 15 if kind == "large" else 0)


@pytest.mark.parametrize("kind", PAGES)
def test_a_proven_page_moves_without_a_flush(either, kind):
    assert play(either, f"proof proven {kind} {ROUNDS}")["elided"] >= ROUNDS * PAGES[kind]


# Not "large": the kernel splits a PTE-mapped folio that it moves a second time.
@pytest.mark.parametrize("kind", ["base", "huge", "shared"])
def test_an_untouched_page_moves_again_for_free(either, kind):
    assert play(either, f"proof moved_again {kind} {ROUNDS}")["elided"] == ROUNDS * PAGES[kind]


def test_entries_that_nothing_ages_earn_proof(either):
    assert play(either, "proof inherited base 1")["elided"] >= 48


def test_an_elision_still_flushes_iommu_tlbs(either):
    tracing = "/sys/kernel/tracing"
    either.run(f"""
        {WITH_DEVICE}
        echo p:iommu __mmu_notifier_arch_invalidate_secondary_tlbs >{tracing}/kprobe_events
        echo 1 >{tracing}/events/kprobes/enable""")
    elided = play(either, "proof notified base 1")["elided"]
    profile = either.out(f"""
        cd {tracing}; cat kprobe_profile; echo 0 >events/kprobes/enable; : >kprobe_events""")
    assert int(profile.split()[1]) >= elided == 100


def test_the_scanner_owes_a_device_its_flush(either):
    either.run(WITH_DEVICE)
    assert play(either, "proof scanned_for_device base 1")["flushes_scan"] >= 1


@pytest.mark.parametrize("scenario", ["discarded_by_reclaim", "shmem_in_reclaim"])
def test_reclaim_flushes_early_where_no_lock_guards_the_address(either, scenario):
    """The first flush proves the rest of the 512 pages."""
    assert play(either, f"proof {scenario} base 1")["elided"] >= 384


@pytest.mark.parametrize("scenario", ["kept_by_reclaim", "locked_in_reclaim", "dropped_by_reclaim"])
def test_reclaim_flushes_before_it_unlocks_a_dirty_page(either, scenario):
    """One for each of 32 pages, unless another process has the spinner's CPU just then."""
    assert play(either, f"proof {scenario} base 1")["flushes_batch"] >= 16


def test_reclaim_flushes_before_it_leaves_a_page_half_unmapped(either):
    stats = play(either, "proof left_by_reclaim base 1")
    assert stats["left"] > 30
    assert stats["flushes_batch"] >= stats["left"]


def test_reclaim_without_a_plan_flushes_before_it_writes(either):
    either.set("causes", "none")
    try:
        stats = play(either, f"proof aged_reclaimed base {ROUNDS}")
    finally:
        either.set("causes", "all")
    assert stats["unproven"] >= ROUNDS
    assert stats["flushes_batch"] == 0


def test_reclaim_holds_no_locks_across_a_discard(either):
    """A shared flush keeps the whole list locked."""
    assert play(either, "proof hot_reclaimed base 1")["flushes_batch"] <= 2
    either.run("swapoff /dev/ram0; swapon --discard=pages /dev/ram0")
    stats = play(either, "proof hot_reclaimed base 1")
    either.run("swapoff /dev/ram0; swapon /dev/ram0")
    assert stats["flushes_batch"] >= 32


def test_reclaim_locks_no_more_than_a_batch(debug):
    """The flush for the first 512 of 2,048 pages proves the rest."""
    debug.run("""
        cd /sys/kernel/mm/damon/admin/kdamonds; echo 1 >nr_kdamonds
        cd 0/contexts; echo 1 >nr_contexts
        cd 0; echo paddr >operations
        echo 3 | tee monitoring_attrs/nr_regions/{min,max}
        echo 1 | tee targets/nr_targets schemes/nr_schemes
        # DAMON would split a lone region.
        cd targets/0/regions; echo 2 >nr_regions
        echo $((2 << 30)) | tee 0/end 1/start; echo $(((2 << 30) + 4096)) >1/end
        cd ../../../schemes/0; echo pageout >action
        echo $(((1 << 32) - 1)) | tee access_pattern/*/max
        cd filters; echo 1 >nr_filters
        echo memcg >0/type; echo /lone >0/memcg_path; echo N >0/matching""")
    # If DAMON takes one page a pass early, its flush proves the rest, with or without a limit.
    runs = (play(debug, "proof reclaimed_by_damon base 1") for _ in range(8))
    assert next(stats for stats in runs if stats["unproven"] >= 256)["elided"] >= 1024


def test_reclaim_refills_an_empty_inactive_list(either):
    """Otherwise it finds nothing to take, and a cgroup at its limit is killed."""
    either.run("echo n >/sys/kernel/mm/lru_gen/enabled")
    stats = play(either, "proof all_active base 1")
    either.run("echo y >/sys/kernel/mm/lru_gen/enabled")
    taken = stats["hot"] + stats["unproven"] + stats["elided"]
    assert taken >= 32


def test_tags_outlast_their_range(either):
    assert play(either, "proof wrapped base 1")["unproven"] == 70


@pytest.mark.parametrize("kind", ["base", "large", "shared"])
def test_reclaim_flushes_unless_proven(either, kind):
    assert play(either, f"proof aged_reclaimed {kind} {ROUNDS}")["unproven"] >= ROUNDS * PAGES[kind]
    assert play(either, f"proof proven_reclaimed {kind} {ROUNDS}")["elided"] >= ROUNDS * PAGES[kind]


@pytest.mark.parametrize("kind", ["base", "huge"])
@pytest.mark.parametrize("scenario", ["scanned", "scanned_protected"])
def test_the_scanners_flush_comes_before_anyone_relies_on_it(either, scenario, kind):
    assert play(either, f"proof {scenario} {kind} {ROUNDS}")["flushes_scan"] >= ROUNDS


@pytest.mark.parametrize(
    ("scenario", "settled_by"),
    [
        ("remapped", "change"),  # objection 1
        ("discarded", "change"),
        ("mremapped", "change"),
        ("sealed_then_copied", "write"),
        ("unprotected", "change"),  # objection 3
        ("written", "write"),
        ("moved_twice", "write"),
        ("hinted", "write"),
        ("forced", "write"),  # objection 4
        ("pinned", "write"),
        ("hinted_over_writable", "scan"),  # objection 5
        ("frame_reused", "off"),  # objection 6
        ("frame_poisoned", "pressure"),
        ("swapped", "change"),
        ("shared_with_child", "write"),
        ("merged", "write"),
    ],
)
def test_a_deferred_flush_comes_before_the_page_can_change(either, scenario, settled_by):
    # Each try checks the data. One in which something else paid the debt first shows nothing.
    for _ in range(3):
        stats = play(either, f"defer {scenario} {ROUNDS}")
        if min(stats["deferred"], stats[f"flushes_{settled_by}"]) >= ROUNDS:
            break
    assert stats["deferred"] >= ROUNDS
    assert stats[f"flushes_{settled_by}"] >= ROUNDS, +stats


def test_a_caller_that_wants_the_frame_gets_it(either):
    stats = play(either, "defer soft_offlined 1")
    assert stats["deferred"] == 0
    assert stats["hot"] == 1


def test_uffdio_move_takes_a_deferred_page(either):
    assert play(either, f"defer uffd_moved {ROUNDS}")["deferred"] >= ROUNDS


@pytest.mark.parametrize("scenario", ["changed_memfd", "changed_disk_file", "changed_sealed_tail"])
def test_a_file_that_can_change_is_never_deferred(either, scenario):
    """Objections 2 and 7."""
    stats = play(either, f"defer {scenario} {ROUNDS}")
    assert (stats["deferred"], stats["hot"]) == (0, ROUNDS)


@pytest.mark.parametrize(
    ("scenario", "counter"),
    [
        ("uffd_protected", "hot"),  # objection 5
        ("forked", "hot"),
        ("freed", "unproven"),
        ("protected", "unproven"),
        ("uffd_rewritten", "hot"),
        ("discarded_in_batch", "hot"),
        ("discarded_while_deferred", "deferred"),
        ("flushed_while_ageing", "unproven"),
        ("aged_while_flushing", "unproven"),
        ("undone", "hot"),
        ("taken_during_reclaim", "hot"),
        ("refaulted_in_reclaim", "hot"),
    ],
)
def test_a_window_before_a_flush_is_safe(debug, scenario, counter):
    assert play(debug, f"race {scenario} {ROUNDS}")[counter] > 0, scenario


def test_the_checker_is_keeping_its_ledger(debug):
    records = "cat /sys/module/tlbhush_debug/parameters/records"
    before = int(debug.out(records))
    play(debug, "proof aged base 1")
    assert int(debug.out(records)) > before
