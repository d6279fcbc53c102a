/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HELD_H
#define HELD_H

#include "load.h"

/* False without the module. */
static inline bool frames_held(void)
{
	int fd = open("/sys/kernel/mm/tlbhush/stats/held_frames", O_RDONLY);
	char digit;
	bool held = read(fd, &digit, 1) == 1 && digit != '0';

	close(fd);
	return held;
}

#endif
