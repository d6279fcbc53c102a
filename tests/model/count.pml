/* SPDX-License-Identifier: GPL-2.0 */
/*
 * mm/tlbhush/flush.c and arch/x86/mm/tlbhush.c: the count, the debts and the tags.
 *
 * Only differences from the count matter, so each finished flush moves the
 * origin in place of raising it. Runs can then be endless, and the tags run out
 * of range again and again.
 */

#define BATCH		0
#define SCAN		1
#define DEFER		2

#define TAG_NONE	0
#define TAG_PROVEN	1
#define TAG_FIRST	2
#define TAG_LAST	3	/* 31 in the kernel */

#define HOT		0
#define UNTAGGED	1
#define TAGGED		2
#define PROVEN		3

/* From here down, every tag reads as proven and every new one is out of range. */
#define OLDEST_BASE	(TAG_FIRST - TAG_LAST)

byte seq;
bit flush_lock;
byte due[3];
short base;
/* The count that each thread is waiting for, or has noted. */
byte wanted[THREADS];

#define mine		wanted[_pid - CPUS]
#define snap		((seq + (broken(RUNNING_FLUSH_COUNTS) -> 2 : 3)) & ~1)
#define owes(debt)	(due[debt] > seq)

inline finish_count()
{
	seq = 0;
	base = (base > OLDEST_BASE -> base - 1 : base);
	for (i : 0 .. 2) {
		due[i] = (due[i] > 2 -> due[i] - 2 : 0)
	}
	for (i : 0 .. THREADS - 1) {
		wanted[i] = (wanted[i] > 2 -> wanted[i] - 2 : 0)
	}
	skip
}

/* tlbhush_flush_until(mine) */
inline flush_until()
{
	if
	:: d_step { mine <= seq; mine = 0 }
	:: d_step {
		mine > seq && !flush_lock;
		mine = 0;
		flush_lock = 1;
		seq++;
		send_flush(COUNTED);
		if :: broken(COUNT_BEFORE_FLUSH) -> finish_count() :: else fi
	   };
	   d_step {
		acknowledged(COUNTED);
		if :: !broken(COUNT_BEFORE_FLUSH) -> finish_count() :: else fi;
		flush_lock = 0
	   }
	fi
}

/* tlbhush_settle(), unless this variant leaves it out. */
inline settle(debt, omitted)
{
	if
	:: !owes(debt) || omitted
	:: d_step { owes(debt) && !omitted; mine = due[debt] };
	   flush_until()
	fi
}

inline owe(debt)
{
	due[debt] = (snap > due[debt] -> snap : due[debt])
}

#define is_shut(e)	(e.kind == PROT_NONE || e.kind == PRESENT && !e.accessed)

/* arch_tlbhush_state() */
#define state_of(e) \
	(!is_shut(e) && !(broken(TAG_OUTLIVES_ACCESS) && e.tag) -> HOT : \
	 (e.tag == TAG_NONE -> (broken(OLD_IS_PROOF) -> PROVEN : UNTAGGED) : \
	  (e.tag == TAG_PROVEN || seq / 2 >= base + e.tag - TAG_FIRST -> PROVEN : TAGGED)))

/* Spin cannot pass every expression to an inline, so these are the arguments. */
hidden byte count, proven;

inline retag_table(untagged)
{
	if
	:: state_of(pte) == PROVEN || state_of(pte) == TAGGED && broken(RETAG_PROVES) ->
		pte.tag = TAG_PROVEN
	:: state_of(pte) == TAGGED && !broken(RETAG_PROVES) || untagged && state_of(pte) == UNTAGGED ->
		pte.tag = TAG_FIRST
	:: else
	fi;
	base = count / 2
}

#define in_range	(count / 2 >= base && count / 2 - base <= TAG_LAST - TAG_FIRST)

/* The first half of arch_tlbhush_tag(), which is all that a neighbour's tag does to this entry. */
inline make_room()
{
	if :: !in_range && !broken(TAG_WRAPS) -> retag_table(false) :: else fi
}

inline set_tag()
{
	if
	:: proven -> pte.tag = TAG_PROVEN
	:: else ->
		make_room();
		pte.tag = TAG_FIRST + (count / 2 - base + 8) % (TAG_LAST - TAG_FIRST + 1)
	fi
}
