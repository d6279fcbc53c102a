/* SPDX-License-Identifier: GPL-2.0 */
/* Loads tlbhush from memory. Under emulation, insmod is too slow for many loads. */
#ifndef IMAGE_H
#define IMAGE_H

#include <sys/stat.h>
#include <sys/syscall.h>

#include "load.h"

struct image {
	void *bytes;
	size_t size;
};

static inline struct image image_read(const char *path)
{
	int fd = must(open(path, O_RDONLY));
	struct stat file;
	long bytes;

	must(fstat(fd, &file));
	bytes = must(mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE | MAP_LOCKED, fd, 0));
	return (struct image){ (void *)bytes, file.st_size };
}

static inline long image_load(struct image image)
{
	return syscall(SYS_init_module, image.bytes, image.size, "");
}

static inline void image_unload(void)
{
	must(syscall(SYS_delete_module, "tlbhush", 0));
}

#endif
