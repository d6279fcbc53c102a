// SPDX-License-Identifier: GPL-2.0
/* A flush policy that answers at random, and often out of range. For tests only. */
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/tlbhush.h>
#include <trace/events/tlbhush.h>

static unsigned int seed;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Chooses the sequence of answers");

/* Racy, but a count above zero is true. */
static unsigned long verdicts[TLBHUSH_UNPROVEN + 1], out_of_range;
module_param_array(verdicts, ulong, NULL, 0444);
MODULE_PARM_DESC(verdicts, "Counts pages: elided, deferred, left, hot, unproven");
module_param(out_of_range, ulong, 0444);
MODULE_PARM_DESC(out_of_range, "Counts the answers that the kernel had to refuse");

static struct tlbhush_ops ops;

static u32 draw(void)
{
	static atomic_t draws;

	return jhash_1word(atomic_inc_return(&draws), seed);
}

/* Just past @max, far past it, at it, or a number of any magnitude below it. */
static unsigned int around(unsigned int max)
{
	switch (draw() % 16) {
	case 0:
		out_of_range++;
		return max + 1;
	case 1:
		out_of_range++;
		return draw() | BIT(31);
	case 2:
		return max;
	}
	return draw() % (max + 1) >> draw() % 8;
}

static unsigned int plan(struct mm_struct *mm, int cause)
{
	const unsigned int shortcuts = TLBHUSH_DRY_RUN - 1;
	unsigned int bits = draw() & TLBHUSH_PLAN_MASK;

	/* Seldom, so that a debt can last. */
	if (draw() % 256 == 0) {
		WRITE_ONCE(ops.hold_frames, around(tlbhush_max_held()));
		WRITE_ONCE(ops.delay_ms, around(TLBHUSH_MAX_DELAY_MS));
	}
	switch (draw() % 16) {
	case 0:
		out_of_range++;
		return draw() | (TLBHUSH_PLAN_MASK + 1);
	case 1 ... 4:
		return bits;
	}
	/* Mostly bold: every flush that is sent hides what an earlier answer left behind. */
	return (bits | draw() | draw()) & shortcuts;
}

static unsigned int batch_pages(int cause, unsigned int stock)
{
	return around(TLBHUSH_MAX_BATCH);
}

static unsigned int hint_begin(struct mm_struct *mm, unsigned long pfn)
{
	return around(1);
}

/* Widens the window between a hint fault's isolation of its folio and the move. */
static void hint_move(struct mm_struct *mm)
{
	if (draw() % 64 == 0)
		schedule_timeout_uninterruptible(1);
}

static struct tlbhush_ops ops = {
	.plan		= plan,
	.isolate_pages	= batch_pages,
	.unmap_pages	= batch_pages,
	.hint_begin	= hint_begin,
	.hint_move	= hint_move,
};

static void on_verdict(void *unused, struct mm_struct *mm, unsigned long addr, int pages,
		       int cause, int verdict)
{
	verdicts[verdict] += pages;
}

static int __init chaos_init(void)
{
	int err = tlbhush_register(&ops);

	if (err)
		return err;
	err = register_trace_tlbhush_verdict(on_verdict, NULL);
	if (err)
		tlbhush_unregister();
	return err;
}
module_init(chaos_init);

static void __exit chaos_exit(void)
{
	unregister_trace_tlbhush_verdict(on_verdict, NULL);
	tracepoint_synchronize_unregister();
	tlbhush_unregister();
}
module_exit(chaos_exit);

MODULE_DESCRIPTION("Test policy for tlbhush that answers at random");
MODULE_LICENSE("GPL");
