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

/* settings.c */
extern struct hush_settings hush_settings;
extern const struct attribute_group hush_settings_group, hush_mainline_group;
#define hush_get(name)	READ_ONCE(hush_settings.name)
void hush_settings_start(void);

/* policy.c */
int hush_policy_apply(const struct hush_settings *settings);
void hush_policy_stop(void);
void hush_policy_flushed(struct mm_struct *mm, enum tlbhush_why why);

/* stats.c */
extern const struct attribute_group hush_stats_group;
int hush_stats_start(void);
void hush_stats_stop(void);
void hush_stats_slept(u64 ns);

#endif
