// SPDX-License-Identifier: GPL-2.0
/*
 * Corrupts the selftest's memory, to show that the selftest notices. Unlike a
 * policy it writes the kernel's own state: it counts flushes that were never
 * sent, which forges proofs and cancels debts. For a disposable guest only.
 */
#include <linux/module.h>
#include <linux/tlbhush.h>

static unsigned int shortcut;
module_param(shortcut, uint, 0444);
MODULE_PARM_DESC(shortcut, "The plan to abuse: 1 elides, 8 defers");

static unsigned int plan(struct mm_struct *mm, int cause)
{
	if (strncmp(current->comm, "tlbhush-self", 12) || mm != current->mm)
		return 0;
	if (spin_trylock(&mm->tlbhush.lock)) {
		WRITE_ONCE(mm->tlbhush.seq, mm->tlbhush.seq + 2);
		spin_unlock(&mm->tlbhush.lock);
	}
	return cause == MR_SYSCALL ? shortcut : 0;
}

static unsigned int stock_pages(int cause, unsigned int stock)
{
	return stock;
}

static unsigned int hint_begin(struct mm_struct *mm, unsigned long pfn)
{
	return 0;
}

static struct tlbhush_ops ops = {
	.plan		= plan,
	.isolate_pages	= stock_pages,
	.unmap_pages	= stock_pages,
	.hint_begin	= hint_begin,
	.delay_ms	= TLBHUSH_MAX_DELAY_MS,
};

static int __init forger_init(void)
{
	ops.hold_frames = tlbhush_max_held();
	return tlbhush_register(&ops);
}
module_init(forger_init);

static void __exit forger_exit(void)
{
	tlbhush_unregister();
}
module_exit(forger_exit);

MODULE_DESCRIPTION("Test module for tlbhush that forges flushes");
MODULE_LICENSE("GPL");
