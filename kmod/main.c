// SPDX-License-Identifier: GPL-2.0
/* Loads and unloads the policy. The decisions are in policy.c. */
#include <linux/kobject.h>
#include <linux/module.h>

#include "tlbhush.h"

static const struct attribute_group *groups[] = {
	&hush_settings_group, &hush_mainline_group, &hush_stats_group, NULL
};

static struct kobject *dir;

static int __init hush_init(void)
{
	int err = hush_stats_start();

	if (err)
		return err;
	hush_settings_start();

	dir = kobject_create_and_add("tlbhush", mm_kobj);
	err = dir ? sysfs_create_groups(dir, groups) : -ENOMEM;
	if (err) {
		kobject_put(dir);
		hush_policy_stop();
		hush_stats_stop();
	}
	return err;
}
module_init(hush_init);

static void __exit hush_exit(void)
{
	/* First, so that no write can start the policy again. */
	sysfs_remove_groups(dir, groups);
	kobject_put(dir);
	hush_policy_stop();
	hush_stats_stop();
}
module_exit(hush_exit);

MODULE_DESCRIPTION("Avoids the TLB shootdowns of page migration and reclaim");
MODULE_LICENSE("GPL");
