// SPDX-License-Identifier: GPL-2.0
/* Each setting, as a module parameter and as a file in sysfs. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "tlbhush.h"

#define ALL_CAUSES	GENMASK(TLBHUSH_SCAN, 0)
#define MAX_STALL_MS	100

struct hush_settings hush_settings = {
	.enabled = 1,
	.elide = 1,
	.defer = 1,
	.lazy_remap = 1,
	.quiet_scan = 1,
	.causes = ALL_CAUSES,
	.batch_pages = TLBHUSH_MAX_BATCH,
	.delay_ms = 4000,
	.stall_ms = 10,
	.delayed_remap = 1,
	.batched_flush = 1,
	.speculative_fault = 1,
};

static const struct {
	const char *name;
	unsigned int bits;
} cause_names[] = {
	{ "compaction",		BIT(MR_COMPACTION) },
	{ "contig_range",	BIT(MR_CONTIG_RANGE) },
	{ "damon",		BIT(MR_DAMON) },
	{ "demotion",		BIT(MR_DEMOTION) },
	{ "longterm_pin",	BIT(MR_LONGTERM_PIN) },
	{ "mbind",		BIT(MR_MEMPOLICY_MBIND) },
	{ "memory_failure",	BIT(MR_MEMORY_FAILURE) },
	{ "memory_hotplug",	BIT(MR_MEMORY_HOTPLUG) },
	{ "move_pages",		BIT(MR_SYSCALL) },
	{ "numa_hint",		BIT(MR_NUMA_MISPLACED) },
	{ "numa_scan",		BIT(TLBHUSH_SCAN) },
	{ "reclaim",		BIT(TLBHUSH_RECLAIM) | BIT(TLBHUSH_PAGEOUT) },
};

static DEFINE_MUTEX(lock);	/* serialises changes */
static int refused;		/* why the kernel would not take the policy at load */

struct setting {
	struct kobj_attribute attr;
	size_t offset;
	int (*parse)(char *text, unsigned int *value);
};

/* kstrtobool() reads one letter, and would take "10" or "nonsense". */
static int parse_switch(char *text, unsigned int *value)
{
	static const char * const words[] = {
		"0", "1", "n", "y", "no", "yes", "off", "on", "false", "true"
	};
	int i = match_string(words, ARRAY_SIZE(words), text);

	*value = i & 1;
	return min(i, 0);
}

static int parse_number(char *text, unsigned int *value, unsigned long min, unsigned long max)
{
	return kstrtouint(text, 10, value) || *value < min || *value > max ? -EINVAL : 0;
}

static int parse_batch_pages(char *text, unsigned int *value)
{
	return parse_number(text, value, 1, TLBHUSH_MAX_BATCH);
}

static int parse_defer_pages(char *text, unsigned int *value)
{
	return parse_number(text, value, 1, tlbhush_max_held());
}

static int parse_delay_ms(char *text, unsigned int *value)
{
	return parse_number(text, value, 0, TLBHUSH_MAX_DELAY_MS);
}

static int parse_stall_ms(char *text, unsigned int *value)
{
	return parse_number(text, value, 0, MAX_STALL_MS);
}

static unsigned int cause_bits(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(cause_names); i++)
		if (!strcmp(name, cause_names[i].name))
			return cause_names[i].bits;
	return strcmp(name, "all") ? 0 : ALL_CAUSES;
}

static int parse_causes(char *text, unsigned int *value)
{
	char *word;

	*value = 0;
	if (!strcmp(text, "none"))
		return 0;
	while ((word = strsep(&text, ", \t\r\n"))) {
		if (*word && !cause_bits(word))
			return -EINVAL;
		*value |= cause_bits(word);
	}
	return *value ? 0 : -EINVAL;
}

static unsigned int *field(struct hush_settings *settings, const struct setting *setting)
{
	return (void *)settings + setting->offset;
}

static int parse(const struct setting *setting, const char *text, struct hush_settings *settings)
{
	char *copy __free(kfree) = kstrdup(text, GFP_KERNEL);
	unsigned int value;
	int err;

	if (!copy)
		return -ENOMEM;
	string_lower(copy, copy);
	err = setting->parse(strim(copy), &value);
	if (!err)
		*field(settings, setting) = value;
	return err;
}

static ssize_t show_causes(unsigned int causes, char *buf)
{
	int len = 0;

	for (int i = 0; i < ARRAY_SIZE(cause_names); i++)
		if (causes & cause_names[i].bits)
			len += sysfs_emit_at(buf, len, "%s%s", len ? " " : "", cause_names[i].name);
	return len + sysfs_emit_at(buf, len, "%s\n", len ? "" : "none");
}

static ssize_t show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	const struct setting *setting = container_of(attr, struct setting, attr);
	unsigned int value = READ_ONCE(*field(&hush_settings, setting));

	if (setting->parse == parse_causes)
		return show_causes(value, buf);
	return sysfs_emit(buf, "%u\n", value);
}

static ssize_t store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
		     size_t count)
{
	struct hush_settings next;

	if (strlen(buf) != count)
		return -EINVAL;
	guard(mutex)(&lock);
	next = hush_settings;
	return parse(container_of(attr, struct setting, attr), buf, &next) ?:
	       hush_policy_apply(&next) ?: count;
}

/* Parameters have no file, so this runs only before the module starts. */
static int set_parameter(const char *text, const struct kernel_param *param)
{
	return parse(param->arg, text, &hush_settings);
}

static const struct kernel_param_ops parameter_ops = { .set = set_parameter };

#define SETTING(name, parser, help)						\
	static struct setting name##_setting = {				\
		__ATTR(name, 0644, show, store),				\
		offsetof(struct hush_settings, name), parser			\
	};									\
	module_param_cb(name, &parameter_ops, &name##_setting, 0);		\
	MODULE_PARM_DESC(name, help)

SETTING(enabled, parse_switch, "Run the policy (default 1)");
SETTING(elide, parse_switch, "Skip the flush for entries proven uncached (default 1)");
SETTING(defer, parse_switch, "Flush read-only entries later (default 1)");
SETTING(lazy_remap, parse_switch, "Restore no more access than is needed (default 1)");
SETTING(quiet_scan, parse_switch, "Postpone the NUMA scanner's flush (default 1)");
SETTING(dry_run, parse_switch, "Count the savings, but flush anyway (default 0)");
SETTING(causes, parse_causes, "Comma-separated causes to act on (default all)");
SETTING(batch_pages, parse_batch_pages, "How far a batch may grow, 1-512 (default 512)");
SETTING(defer_pages, parse_defer_pages, "Size of the quarantine (default and most: 0.1% of RAM)");
SETTING(delay_ms, parse_delay_ms, "Longest wait of a flush, 0-10000 (default 4000)");
SETTING(stall_ms, parse_stall_ms, "How long a hint fault waits for a scan, 0-100 (default 10)");
SETTING(delayed_remap, parse_switch, "0: remap before a hint fault moves a page");
SETTING(batched_flush, parse_switch, "0: migration flushes for each page");
SETTING(speculative_fault, parse_switch, "0: each page fault takes mmap_lock");

static const char *status(void)
{
	switch (refused) {
	case -ENODEV:
		return "unsupported: needs an Intel or AMD CPU, and neither Xeon Phi nor Xen PV";
	case -EPERM:
		return "disabled: tlbhush=off is on the kernel command line";
	}
	if (!hush_get(enabled))
		return "off";
	return hush_get(dry_run) ? "dry-run" : "on";
}

static ssize_t status_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", status());
}

static struct kobj_attribute status_attr = __ATTR_RO(status);

static struct attribute *settings_attrs[] = {
	&status_attr.attr,
	&enabled_setting.attr.attr,
	&elide_setting.attr.attr,
	&defer_setting.attr.attr,
	&lazy_remap_setting.attr.attr,
	&quiet_scan_setting.attr.attr,
	&dry_run_setting.attr.attr,
	&causes_setting.attr.attr,
	&batch_pages_setting.attr.attr,
	&defer_pages_setting.attr.attr,
	&delay_ms_setting.attr.attr,
	&stall_ms_setting.attr.attr,
	NULL
};

static struct attribute *mainline_attrs[] = {
	&delayed_remap_setting.attr.attr,
	&batched_flush_setting.attr.attr,
	&speculative_fault_setting.attr.attr,
	NULL
};

const struct attribute_group hush_settings_group = { .attrs = settings_attrs };
const struct attribute_group hush_mainline_group = { .name = "mainline", .attrs = mainline_attrs };

/* Where the kernel refuses the policy, stay loaded and idle, so that sysfs can say why. */
void hush_settings_start(void)
{
	struct hush_settings first = hush_settings;

	first.defer_pages = first.defer_pages ?: tlbhush_max_held();
	refused = hush_policy_apply(&first);
	if (!refused)
		return;
	pr_warn("staying off (error %d); see /sys/kernel/mm/tlbhush/status\n", refused);
	first.enabled = 0;
	first.delayed_remap = 1;
	first.batched_flush = 1;
	first.speculative_fault = 1;
	hush_policy_apply(&first);
}
