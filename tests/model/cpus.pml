/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The CPUs, their TLBs, and arch/x86/mm/tlb.c. Nothing here knows of tags or
 * debts. An entry that no CPU may use any more is marked FORBIDDEN, and the one
 * assertion of the model is that no CPU runs the process with such an entry.
 */

/* What a CPU holds for the one address, under the PCID of the one mm. */
#define EMPTY		0
#define READ_ONLY	1
#define WRITABLE	2
#define FORBIDDEN	3
#define COPIED		4	/* read-only, for an old frame that the mover has */
#define HELD		5	/* ... that is in quarantine */
#define TAKEN		6	/* ... that the drain has taken */

#define RUNNING		0
#define LAZY		8	/* in a kernel thread that has borrowed the mm */
#define AWAY		16	/* in another mm; the PCID keeps its entries */

/* The PCID's tlb_gen is below the mm's. The kernel only ever compares the two. */
#define BEHIND		32
/* A flush, one bit for each sender, waits for this CPU. */
#define COUNTED		64
#define BY_MOVER	128
#define BY_CHANGER	256

#define TLB		7
#define MODE		(LAZY | AWAY)
#define IPIS		(COUNTED | BY_MOVER | BY_CHANGER)

short cpu[CPUS];
hidden byte i, j;
hidden short swapped;

#define is_running(c)	((cpu[c] & MODE) == RUNNING)

/*
 * Visits equivalent states once. The CPUs are alike, so keep them sorted; and
 * nothing else matters of a CPU that neither runs the mm nor holds an entry.
 */
inline sort_cpus()
{
	for (i : 0 .. CPUS - 1) {
		cpu[i] = (is_running(i) || (cpu[i] & TLB) -> cpu[i] : AWAY | BEHIND)
	}
	for (i : 1 .. CPUS - 1) {
		for (j : 0 .. CPUS - 1 - i) {
			if
			:: cpu[j] > cpu[j + 1] ->
				swapped = cpu[j]; cpu[j] = cpu[j + 1]; cpu[j + 1] = swapped
			:: else
			fi
		}
	}
	skip
}

inline relabel(from, to)
{
	for (i : 0 .. CPUS - 1) {
		cpu[i] = ((cpu[i] & TLB) == (from) -> cpu[i] & ~TLB | (to) : cpu[i])
	}
	sort_cpus()
}

/* The bytes at the address have changed: no old frame may be read. */
inline forbid_old_frames()
{
	for (i : 0 .. CPUS - 1) {
		cpu[i] = ((cpu[i] & TLB) >= COPIED -> cpu[i] & ~TLB | FORBIDDEN : cpu[i])
	}
	sort_cpus()
}

inline forbid_this_frame()
{
	relabel(READ_ONLY, FORBIDDEN);
	relabel(WRITABLE, FORBIDDEN)
}

/* flush_tlb_mm_range() raises tlb_gen, and interrupts only the CPUs that run the mm. */
inline send_flush(sender)
{
	for (i : 0 .. CPUS - 1) {
		/* arch_tlbbatch_flush() leaves tlb_gen alone, and CPUs that are level skip it. */
		cpu[i] = (broken(BATCH_FLUSH_COUNTS) && sender == COUNTED -> cpu[i] : cpu[i] | BEHIND);
		cpu[i] = (is_running(i) && (cpu[i] & BEHIND) -> cpu[i] | sender : cpu[i]);
		/* Fewer states: such an entry is dropped before it can be used. */
		cpu[i] = (is_running(i) || !(cpu[i] & BEHIND) || broken(LAZY_IGNORES_GEN) ||
			  broken(PCID_IGNORES_GEN) -> cpu[i] : cpu[i] & ~TLB)
	}
	sort_cpus()
}

#define acknowledged(sender)	(((cpu[0] | cpu[CPUS / 2] | cpu[CPUS - 1]) & sender) == 0)

inline stock_flush(sender)
{
	d_step { send_flush(sender) };
	acknowledged(sender)
}

#define ignores_gen(c)	((cpu[c] & LAZY) && broken(LAZY_IGNORES_GEN) || \
			 (cpu[c] & AWAY) && broken(PCID_IGNORES_GEN))

/* Interrupts are off in flush_tlb_func() and in a switch, so each is one step. */
active [CPUS] proctype processor()
{
	do
	:: d_step {	/* a page walk, at any time */
		is_running(_pid) && pte.kind == PRESENT;
		pte.accessed = 1;
		cpu[_pid] = cpu[_pid] & ~TLB | (pte.writable -> WRITABLE : READ_ONLY);
		sort_cpus()
	}
	:: d_step {	/* flush_tlb_func(); the other flushes that wait then find it level */
		cpu[_pid] & IPIS;
		cpu[_pid] = RUNNING;
		sort_cpus()
	}
	:: d_step {	/* enter_lazy_tlb(): flushes pass it by */
		is_running(_pid);
		cpu[_pid] = cpu[_pid] & ~IPIS | LAZY;
		sort_cpus()
	}
	:: d_step {	/* switch_mm_irqs_off() to another mm */
		!(cpu[_pid] & AWAY);
		cpu[_pid] = cpu[_pid] & ~(IPIS | LAZY) | AWAY;
		sort_cpus()
	}
	:: d_step {	/* switch_mm_irqs_off() back to the mm */
		!is_running(_pid);
		cpu[_pid] = ((cpu[_pid] & BEHIND) && !ignores_gen(_pid) -> RUNNING : cpu[_pid] & TLB);
		sort_cpus()
	}
	:: is_running(_pid) && (cpu[_pid] & TLB) == FORBIDDEN -> assert(false)
	od
}
