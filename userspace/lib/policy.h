/* SPDX-License-Identifier: GPL-2.0 */
/* The module's files in sysfs. Names are relative to POLICY_DIR. */
#ifndef TLBHUSH_POLICY_H
#define TLBHUSH_POLICY_H

#include <sys/types.h>

#include "tree.h"

#define POLICY_DIR	"/sys/kernel/mm/tlbhush"

/* Every file's name and text, sorted; NULL without the module. */
json_object *policy_read(void);
/* The same, but exits with a remedy without the module. */
json_object *policy_require(void);
bool policy_is_setting(const char *name);
/* Returns 0 or an errno. */
int policy_write(const char *name, const char *value);

struct policy_watch {
	ino_t instance;		/* tells a reloaded module from the one before */
	json_object *files;
};

/* A sample's "policy": the counters' increase since the last call, or NULL. */
json_object *policy_sample(struct policy_watch *watch);
bool policy_is_dry_run(json_object *sample);

#endif
