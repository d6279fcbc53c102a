// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: safety-cycle MODULE.ko COUNT
 * Loads and unloads tlbhush, and prints in how many of the cycles frames were
 * in quarantine just before the unload.
 */
#include "held.h"
#include "image.h"

#define MAX_STAY_US	100000

int main(int argc, char **argv)
{
	unsigned long in_debt = 0;
	struct image image;

	if (argc != 3)
		errx(2, "usage: MODULE.ko COUNT");
	image = image_read(argv[1]);
	for (unsigned long left = number(argv[2], 1, 1 << 30); left; left--) {
		must(image_load(image));
		usleep(random() % MAX_STAY_US);
		in_debt += frames_held();
		image_unload();
	}
	printf("%lu\n", in_debt);
	return 0;
}
