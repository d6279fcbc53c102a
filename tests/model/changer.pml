/* SPDX-License-Identifier: GPL-2.0 */
/* The rest of mm, as far as it ages, rewrites or clears a live entry. */

bit was_open;

/* flush_tlb_batched_pending() */
inline lock_and_settle()
{
	d_step { !ptl; ptl = 1; flush_pending = 1 };
	settle(DEFER, broken(CHANGE_IGNORES_DEFER));
	settle(BATCH, broken(CHANGE_IGNORES_BATCH))
}

/* tlb_finish_mmu() */
inline finish_gather()
{
	settle(SCAN, broken(GATHER_IGNORES_SCAN));
	if :: was_open -> was_open = 0; stock_flush(BY_CHANGER) :: else fi;
	flush_pending = 0
}

/* ptep_test_and_clear_young() and arch_tlbhush_aged(), with a policy or without. */
inline age()
{
	d_step { !ptl && is_mapped; ptl = 1; mine = (broken(SNAPSHOT_BEFORE_AGEING) -> snap : 0) };
	d_step { was_open = pte.accessed && pte.kind == PRESENT; pte.accessed = 0 };
	atomic {
		if
		:: !was_open && pte.tag
		:: else ->
			if
			:: d_step {
				count = (broken(SNAPSHOT_BEFORE_AGEING) -> mine : snap);
				proven = false;
				set_tag()
			}
			:: pte.tag = (broken(TAG_OUTLIVES_POLICY) -> pte.tag : TAG_NONE)
			fi
		fi;
		mine = 0; was_open = 0; ptl = 0
	}
}

inline tag_a_neighbour()
{
	if
	:: d_step { !ptl; count = snap; make_room() }
	:: d_step { !ptl && base != snap / 2; count = snap; retag_table(true) }
	fi
}

/* do_wp_page() for asynchronous uffd-wp reads the entry, and stores it again. */
inline rewrite()
{
	d_step { !ptl && pte.kind == PRESENT; ptl = 1; was_open = pte.accessed };
	d_step { pte.accessed = was_open || !broken(REWRITE_LOSES_ACCESSED); was_open = 0; ptl = 0 }
}

/* do_wp_page() reuses the page; or FOLL_FORCE writes to it and leaves the entry alone. */
inline write()
{
	atomic {
		!ptl && pte.kind == PRESENT && !pte.writable;
		ptl = 1;
		settle(DEFER, broken(WRITE_IGNORES_DEFER));
		if :: pte.writable = 1; pte.accessed = 1 :: skip fi;
		d_step { forbid_old_frames(); ptl = 0 }
	}
}

/* mprotect(), uffd-wp and soft-dirty tracking */
inline write_protect()
{
	atomic {
		lock_and_settle();
		was_open = pte.kind == PRESENT && pte.writable;
		pte.kind = (pte.kind == PROT_NONE -> PRESENT : pte.kind);
		pte.writable = 0; pte.tag = TAG_NONE; ptl = 0
	};
	atomic { finish_gather(); d_step { relabel(WRITABLE, FORBIDDEN) } }
}

inline fork()
{
	d_step { !ptl; forking = 1; pte.writable = 0 };
	atomic { stock_flush(BY_CHANGER); d_step { relabel(WRITABLE, FORBIDDEN); forking = 0 } }
}

inline munmap()
{
	atomic {
		lock_and_settle();
		was_open = is_mapped;
		pte.kind = ABSENT; pte.writable = 0; pte.accessed = 0; pte.tag = TAG_NONE; ptl = 0
	};
	atomic { finish_gather(); d_step { forbid_this_frame(); forbid_old_frames() } }
}

/* A new page; or one from the swap cache, which the next store may change. */
inline fault_in()
{
	d_step {
		!ptl && (pte.kind == SWAPPED || pte.kind == ABSENT && !moving);
		pte.kind = PRESENT; pte.writable = 1; pte.accessed = 1;
		forbid_old_frames()
	}
}

/* tlbhush_protected() */
inline scan()
{
	d_step {
		!ptl && pte.kind == PRESENT;
		proven = state_of(pte) == PROVEN;
		if :: !proven && !broken(SCAN_OWES_NOTHING) -> owe(SCAN) :: else fi;
		pte.kind = PROT_NONE; pte.writable = 0; pte.tag = TAG_NONE;
		count = snap; proven = proven || broken(SCANNED_IS_PROVEN); set_tag()
	}
}

/* do_numa_page(), with can_change_pte_writable() */
inline hint_fault(upgrade)
{
	d_step {
		!ptl && pte.kind == PROT_NONE;
		pte.kind = PRESENT; pte.accessed = 1; pte.tag = TAG_NONE;
		pte.writable = upgrade && (!owes(DEFER) || broken(UPGRADE_IGNORES_DEFER));
		if :: pte.writable -> forbid_old_frames() :: else fi
	}
}

/* ptep_clear_flush() of a PROT_NONE entry, as in KSM or page cleaning, sends no flush. */
inline clear_unreachable()
{
	atomic {
		!ptl && pte.kind == PROT_NONE;
		ptl = 1;
		settle(SCAN, broken(CLEAR_IGNORES_SCAN));
		d_step { forbid_this_frame(); forbid_old_frames(); ptl = 0 }
	}
}

active proctype changer()
{
	do
#if UNMAPPING
	:: munmap()
	:: fault_in()
#endif
#if AGEING
	:: age()
	:: tag_a_neighbour()
	:: rewrite()
#endif
#if DEFERRING
	:: write_protect()
#endif
#if WRITING
	:: write()
	:: fork()
#endif
#if SCANNING
	:: scan()
	:: hint_fault(false)
	:: hint_fault(true)
	:: clear_unreachable()
#endif
	od
}
