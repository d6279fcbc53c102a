// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cause.h"

#define CAUSE_NAME(upper, lower)	#lower,

const char *cause_name(enum cause cause)
{
	static const char *const names[] = { FOR_EACH_CAUSE(CAUSE_NAME) };

	return names[cause < NR_CAUSES ? cause : CAUSE_OTHER];
}

enum cause cause_by_name(const char *name)
{
	for (enum cause cause = 0; cause < NR_CAUSES; cause++)
		if (!strcmp(name, cause_name(cause)))
			return cause;
	return CAUSE_OTHER;
}
