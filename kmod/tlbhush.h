/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TLBHUSH_KMOD_H
#define TLBHUSH_KMOD_H

#include <linux/sysfs.h>
#include <linux/tlbhush.h>

/* What the user has chosen. docs/sysfs.md describes each. */
struct hush_settings {
	unsigned int enabled;
	unsigned int elide;
	unsigned int defer;
	unsigned int lazy_remap;
	unsigned int quiet_scan;
	unsigned int dry_run;
	unsigned int causes;		/* a bit for each kernel cause */
	unsigned int batch_pages;
	unsigned int defer_pages;
	unsigned int delay_ms;
	unsigned int stall_ms;
	unsigned int delayed_remap;
	unsigned int batched_flush;
	unsigned int speculative_fault;
};

/* These two live in the words that the kernel keeps for the policy. */
struct hush_mm {
	unsigned long backoff;		/* see backoff.h */
	unsigned long scanning;		/* the NUMA scanner is running */
};

struct hush_task {
	unsigned int quiet;		/* pages unmapped since one needed a flush */
	unsigned int flushed;		/* pages that needed one since the last sweep */
	unsigned long claim;		/* the folio of its hint fault */
};

static_assert(sizeof(struct hush_mm) <= sizeof_field(struct tlbhush_mm, policy));
static_assert(sizeof(struct hush_task) <= sizeof_field(struct tlbflush_unmap_batch, policy));
#define hush_mm(mm)	(*(struct hush_mm *)(mm)->tlbhush.policy)
#define hush_current	(*(struct hush_task *)current->tlb_ubc.policy)

/* settings.c */
extern struct hush_settings hush_settings;
extern const struct attribute_group hush_settings_group, hush_mainline_group;
#define hush_get(name)	READ_ONCE(hush_settings.name)
void hush_settings_start(void);

/* policy.c */
int hush_policy_apply(const struct hush_settings *settings);
void hush_policy_stop(void);
bool hush_acts_on(int cause);
void hush_policy_judged(int cause, enum tlbhush_verdict verdict, int pages);
void hush_policy_flushed(struct mm_struct *mm, enum tlbhush_why why);

/* hint.c */
void hush_hint_reset(void);
void hush_hint_scan(struct mm_struct *mm, bool begin);
unsigned int hush_hint_begin(struct mm_struct *mm, unsigned long pfn);
void hush_hint_wait(void);
void hush_hint_move(struct mm_struct *mm);
void hush_hint_end(void);

/* stats.c */
extern const struct attribute_group hush_stats_group;
int hush_stats_start(void);
void hush_stats_stop(void);
void hush_stats_slept(u64 ns);

#endif
