/* SPDX-License-Identifier: GPL-2.0 */
/* mm/tlbhush/rmap.c and drain.c. Each choice of the policy is open at each call. */

entry old;		/* what the atomic clear returned */
bit moving;		/* the folio is isolated and locked */
bit batched;		/* the mm is in this task's batch */
bit deferred;
bit listed;		/* the mm is among the debtors */

#define flush_may_hide_a_writer	(flush_pending && !broken(DEFER_IGNORES_PENDING) || \
				 forking && !broken(DEFER_IGNORES_FORK))
#define forget_old	old.kind = 0; old.writable = 0; old.accessed = 0; old.tag = 0

/* try_to_migrate_one() or try_to_unmap_one(), and tlbhush_unmapped() */
inline unmap(replacement, may_defer)
{
	atomic {
		d_step {
			!ptl && is_mapped;
			ptl = 1;
			moving = 1;
			old.kind = pte.kind; old.writable = pte.writable;
			old.accessed = pte.accessed; old.tag = pte.tag;
			pte.kind = replacement; pte.tag = TAG_NONE; pte.accessed = 0;
			pte.writable = pte.writable && replacement == MIGRATING
		};
		if	/* pte_accessible() */
		:: old.kind == PROT_NONE && state_of(old) != PROVEN && !flush_pending ->
			old.tag = TAG_PROVEN;
			settle(SCAN, broken(UNMAP_IGNORES_SCAN))
		:: else
		fi;
		if
		:: state_of(old) == PROVEN -> forget_old	/* elided */
		:: may_defer && (!old.writable || broken(DEFER_WRITABLE)) ->
			forget_old;
			settle(SCAN, broken(DEFER_IGNORES_SCAN));
			if
			:: d_step {
				!flush_may_hide_a_writer;
				owe(DEFER);
				listed = !broken(DEBTOR_NOT_LISTED);
				deferred = 1
			}
			:: else -> owe(BATCH); batched = 1
			fi
		:: forget_old; owe(BATCH); batched = 1
		:: forget_old; mine = snap; flush_until()
		:: forget_old; stock_flush(BY_MOVER)
		fi;
		ptl = 0
	}
}

/* try_to_unmap_flush() */
inline flush_batch(skipped)
{
	if :: batched -> batched = 0; settle(BATCH, skipped) :: !batched fi
}

/* remove_migration_pte(). An entry without a tag is at its weakest when it is old. */
inline remap(lazily)
{
	!ptl;
	if
	:: pte.kind == MIGRATING ->
		pte.kind = PRESENT;
		if :: pte.writable -> forbid_old_frames() :: else fi;
		if
		:: lazily -> count = snap; proven = !owes(DEFER) || broken(DEFERRED_IS_PROVEN); set_tag()
		:: else
		fi
	:: else
	fi
}

inline migrate()
{
	unmap(MIGRATING, DEFERRING);
	if
	:: atomic {	/* undone, while the batch's flush is still owed */
		d_step { remap(broken(UNDO_IS_PROVEN)); deferred = 0 };
		flush_batch(false);
		moving = 0
	   }
	:: atomic {
		flush_batch(broken(COPY_BEFORE_FLUSH));
		d_step { relabel(WRITABLE, FORBIDDEN); relabel(READ_ONLY, COPIED) }
	   };
	   if :: d_step { remap(true) } :: d_step { remap(false) } fi;
	   d_step {	/* tlbhush_hold(), or the last put */
		if :: deferred && !broken(NO_QUARANTINE) -> relabel(COPIED, HELD) :: else fi;
		relabel(COPIED, FORBIDDEN);
		deferred = 0;
		moving = 0
	   }
	fi
}

/* Until the frame is freed, a fault finds it in the swap cache. */
inline reclaim()
{
	atomic { is_mapped; moving = 1; settle(DEFER, broken(RECLAIM_IGNORES_DEFER)) };
	if
	:: unmap(SWAPPED, false)
	:: !is_mapped
	fi;
	atomic {
		flush_batch(broken(FREE_BEFORE_FLUSH));
		d_step { if :: pte.kind == SWAPPED -> forbid_this_frame() :: else fi; moving = 0 }
	}
}

active proctype mover()
{
	do
	:: migrate()
#if UNMAPPING
	:: reclaim()
#endif
	od
}

/*
 * Flushes for other pages, and tlbhush_drain(). Without its mutex, a second drain
 * can find no debtor while the first is still flushing.
 */
active [DRAINS] proctype drainer()
{
	do
	:: atomic { mine = snap; flush_until() }
	:: d_step { DEFERRING && !listed; relabel(HELD, FORBIDDEN) }
	:: d_step { listed && _pid == CPUS + 1; relabel(HELD, TAKEN) };
	   atomic {
		listed = 0;
		settle(DEFER, broken(DRAIN_DOES_NOT_FLUSH));
		d_step { relabel(TAKEN, FORBIDDEN) }
	   }
	od
}
