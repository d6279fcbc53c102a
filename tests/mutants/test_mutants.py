# SPDX-License-Identifier: GPL-2.0
"""Removes each guard in turn (guards.patch), and needs its test to pass before and fail after."""

import re
from pathlib import Path

import pytest
import scenarios
from guest import test_stale as stale
from machine import TOP, GuestDied

PROOF = stale.test_a_clear_accessed_bit_alone_is_no_proof
DEFER = stale.test_a_deferred_flush_comes_before_the_page_can_change
FILE = stale.test_a_file_that_can_change_is_never_deferred
SCAN = stale.test_the_scanners_flush_comes_before_anyone_relies_on_it
UNLOCK = stale.test_reclaim_flushes_before_it_unlocks_a_dirty_page
EARLY = stale.test_reclaim_flushes_early_where_no_lock_guards_the_address
RACE = stale.test_a_window_before_a_flush_is_safe

MUTANTS = {
    "no_proof": (PROOF, "aged", "base"),
    "tag_despite_accessed": (PROOF, "touched", "base"),
    "ageing_keeps_tag": (PROOF, "aged_again", "base"),
    "pmd_ageing_keeps_tag": (PROOF, "aged_again", "huge"),
    "defer_writable": (PROOF, "aged", "base"),
    "partial_flush_counts": (stale.test_a_proven_page_moves_without_a_flush, "base"),
    "tags_wrap": (stale.test_tags_outlast_their_range,),
    "mkold_keeps_tag": (RACE, "freed", "unproven"),
    "mprotect_keeps_tag": (RACE, "protected", "unproven"),
    "uffd_loses_accessed": (RACE, "uffd_rewritten", "hot"),
    "undo_is_proven": (RACE, "undone", "hot"),
    "count_before_ageing": (RACE, "flushed_while_ageing", "unproven"),
    "running_flush_counts": (RACE, "aged_while_flushing", "unproven"),
    "zap_ignores_batch": (RACE, "discarded_in_batch", "hot"),
    "unflushed_is_unlocked": (RACE, "taken_during_reclaim", "hot"),
    "refaulted_is_reclaimed": (RACE, "refaulted_in_reclaim", "hot"),
    "stock_batch_waits": (stale.test_reclaim_without_a_plan_flushes_before_it_writes,),
    "zap_ignores_deferred": (RACE, "discarded_while_deferred", "deferred"),
    "defer_while_pending": (RACE, "uffd_protected", "hot"),
    "defer_while_forking": (RACE, "forked", "hot"),
    "defer_any_file": (FILE, "changed_memfd"),
    "defer_last_page": (FILE, "changed_sealed_tail"),
    "deferred_is_proven": (DEFER, "moved_twice", "write"),
    "no_quarantine": (DEFER, "frame_reused", "off"),
    "drain_without_flush": (DEFER, "frame_reused", "off"),
    "write_ignores_deferred": (DEFER, "written", "write"),
    "force_ignores_deferred": (DEFER, "forced", "write"),
    "upgrade_ignores_deferred": (DEFER, "hinted", "write"),
    "reclaim_ignores_deferred": (DEFER, "swapped", "change"),
    "scanner_owes_nothing": (SCAN, "scanned", "base"),
    "accessible_ignores_scan": (SCAN, "scanned", "base"),
    "nested_ignores_scan": (SCAN, "scanned_protected", "base"),
    "pending_ignores_scan": (DEFER, "hinted_over_writable", "scan"),
}

# These leave nothing stale that an emulated CPU or the checker could see; a count shows them.
BY_COUNT = {
    "no_iommu_flush": (stale.test_an_elision_still_flushes_iommu_tlbs,),
    "scanner_ignores_iommu": (stale.test_the_scanner_owes_a_device_its_flush,),
    "inactive_runs_dry": (stale.test_reclaim_refills_an_empty_inactive_list,),
    "exposed_for_long": (EARLY, "discarded_by_reclaim"),
    "kept_page_waits": (UNLOCK, "locked_in_reclaim"),
    "dropped_page_waits": (UNLOCK, "dropped_by_reclaim"),
    "left_page_waits": (stale.test_reclaim_flushes_before_it_leaves_a_page_half_unmapped,),
    "locked_across_discard": (stale.test_reclaim_holds_no_locks_across_a_discard,),
    "locked_without_limit": (stale.test_reclaim_locks_no_more_than_a_batch,),
    "defer_any_cause": (stale.test_a_caller_that_wants_the_frame_gets_it,),
    "poison_ignores_held": (DEFER, "frame_poisoned", "pressure"),
    "no_neighbour_tags": (stale.test_entries_that_nothing_ages_earn_proof,),
}


def test_every_guard_in_the_patch_is_listed():
    patch = Path(__file__).with_name("guards.patch").read_text()
    assert set(re.findall(r'mutant\("(\w+)"\)', patch)) == {*MUTANTS, *BY_COUNT}
    assert {*MUTANTS, *BY_COUNT} <= set(
        re.findall(r"`(\w+)`", (TOP / "docs/safety.md").read_text())
    )


def test_each_test_passes_with_every_guard_in_place():
    with scenarios.boot("mutant") as guest:
        for test, *arguments in dict.fromkeys((MUTANTS | BY_COUNT).values()):
            test(guest, *arguments)


@pytest.mark.parametrize("name", MUTANTS | BY_COUNT)
def test_mutant_is_caught(name):
    test, *arguments = (MUTANTS | BY_COUNT)[name]
    guest = scenarios.boot("mutant")
    guest.run(f"printf {name} >/sys/module/tlbhush_debug/parameters/mutant")
    symptom = r"assert \d+ [>=]= \d+" if name in BY_COUNT else "tlbhush: stale|wrong data"
    with pytest.raises((GuestDied, AssertionError), match=symptom), guest:
        test(guest, *arguments)
