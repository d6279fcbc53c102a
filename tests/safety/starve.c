// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: safety-starve MODULE.ko
 * Loads tlbhush again and again, with a later allocation failing each time, and
 * prints how many loads failed. Each must leave nothing behind.
 */
#include "image.h"

/* Most allocations are the loader's, or one of many for the files in sysfs. */
#define STRIDE	7

int main(int argc, char **argv)
{
	int fail_nth = must(open("/proc/thread-self/fail-nth", O_RDWR)), failed = 0;
	struct image image;
	char left = '0';

	if (argc != 2)
		errx(2, "usage: MODULE.ko");
	image = image_read(argv[1]);
	/* The count is left above zero by the first load that needs fewer allocations. */
	for (int nth = 1; left == '0'; nth += STRIDE) {
		bool loaded;

		must(dprintf(fail_nth, "%d", nth));
		loaded = !image_load(image);
		must(pread(fail_nth, &left, 1, 0));
		must(write(fail_nth, "0", 1));
		if (loaded)
			image_unload();
		failed += !loaded;
		if (!access("/sys/kernel/mm/tlbhush", F_OK))
			errx(1, "sysfs is left behind after allocation %d failed", nth);
	}
	printf("%d\n", failed);
	return 0;
}
