// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "pins.h"
#include "program.h"
#include "tlbhush.skel.h"

#define BPF_FS	"/sys/fs/bpf"
#define PIN_DIR	BPF_FS "/tlbhush"

static const char *const paths[] = {
	PIN_DIR "/cpus", PIN_DIR "/matrix", PIN_DIR "/processes", PIN_DIR "/routes",
};

static void unpin(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		unlink(paths[i]);
}

static void remove_directory(void)
{
	unpin();
	rmdir(PIN_DIR);
}

void pins_claim(void)
{
	struct statfs filesystem;
	struct stat status;
	int directory;

	if (statfs(BPF_FS, &filesystem) || filesystem.f_type != BPF_FS_MAGIC)
		errx(1, "cannot pin the maps: run \"mount -t bpf bpffs " BPF_FS "\"");
	if (mkdir(PIN_DIR, 0700) && errno != EEXIST)
		err(1, "cannot create " PIN_DIR);
	directory = open(PIN_DIR, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (directory < 0 || fstat(directory, &status) || status.st_uid != geteuid())
		errx(1, PIN_DIR " belongs to another user: remove it");
	if (flock(directory, LOCK_EX | LOCK_NB))
		errx(1, "another tlbhushd is running");
	unpin();
	atexit(remove_directory);
}

void pins_create(const struct probes *probes)
{
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		const char *name = paths[i] + sizeof(PIN_DIR);

		if (bpf_map__pin(bpf_object__find_map_by_name(probes->bpf->obj, name), paths[i]))
			err(1, "cannot pin %s", paths[i]);
	}
}
