// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy.h"
#include "program.h"
#include "text.h"

#define STATS	"stats/"

static const char *path_of(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", POLICY_DIR, name);
	return path;
}

json_object *policy_read(void)
{
	json_object *files = json_object_new_object();
	glob_t found;

	glob(POLICY_DIR "/{*,*/*}", GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
		char text[4096] = "";

		if (fd < 0)
			continue;
		/* Fails for a directory, and while the module is leaving. */
		if (read(fd, text, sizeof(text) - 1) >= 0)
			tree_set_string(files, found.gl_pathv[i] + sizeof(POLICY_DIR),
					text_trim(text));
		close(fd);
	}
	globfree(&found);
	if (tree_get(files, "enabled"))
		return files;
	json_object_put(files);
	return NULL;
}

json_object *policy_require(void)
{
	json_object *files = policy_read();

	if (!files)
		errx(1, "the policy is not loaded: run \"modprobe tlbhush\" on a patched kernel");
	return files;
}

bool policy_is_setting(const char *name)
{
	struct stat status;

	return !stat(path_of(name), &status) && status.st_mode & 0200;
}

int policy_write(const char *name, const char *value)
{
	int fd = open(path_of(name), O_WRONLY | O_CLOEXEC);
	int error;

	if (fd < 0)
		return errno;
	/* With the newline, an empty value still reaches the module. */
	error = dprintf(fd, "%s\n", value) < 0 ? errno : 0;
	close(fd);
	return error;
}

json_object *policy_sample(struct policy_watch *watch)
{
	json_object *files = policy_read(), *policy, *stats;
	struct stat status;

	if (!files || stat(POLICY_DIR, &status)) {
		json_object_put(files);
		return NULL;
	}
	if (status.st_ino != watch->instance) {
		json_object_put(watch->files);
		*watch = (struct policy_watch){ status.st_ino, json_object_new_object() };
	}

	policy = json_object_new_object();
	json_object_object_add(policy, "enabled",
			       json_object_new_boolean(tree_int(files, "enabled")));
	tree_set_string(policy, "status", tree_string(files, "status"));
	stats = tree_child(policy, "stats");
	tree_for_each(file, files) {
		const char *name = member_key(file);
		int64_t increase = member_int(file) - tree_int(watch->files, name);

		if (!strcmp(name, STATS "held_frames"))
			tree_add(policy, "held_frames", member_int(file));
		else if (!strncmp(name, STATS, strlen(STATS)))
			tree_add(stats, name + strlen(STATS), increase > 0 ? increase : 0);
		tree_set_string(watch->files, name, json_object_get_string(member_value(file)));
	}
	json_object_put(files);
	return policy;
}

bool policy_is_dry_run(json_object *sample)
{
	return !strcmp(tree_string(sample, "policy.status"), "dry-run");
}
