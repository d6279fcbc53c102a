// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "text.h"

/* The longest form of one character, and the terminator. */
#define CHARACTER_ROOM	5

struct text text_clean(const char *bytes, size_t size)
{
	const char *end = bytes + strnlen(bytes, size);
	struct text clean;
	char *out = clean.s;

	while (bytes < end && out + CHARACTER_ROOM <= clean.s + sizeof(clean.s)) {
		wchar_t wide;
		size_t length = mbrtowc(&wide, bytes, end - bytes, &(mbstate_t){});

		/* Characters of no width include those that reverse the text. */
		if (length < CHARACTER_ROOM && wcwidth(wide) > 0) {
			out = mempcpy(out, bytes, length);
			bytes += length;
		} else {
			out += sprintf(out, "\\x%02x", (unsigned char)*bytes++);
		}
	}
	*out = '\0';
	return clean;
}

struct text text_fit(const char *bytes, int columns)
{
	struct text fit = text_clean(bytes, SIZE_MAX);
	char *end = fit.s;

	while (*end) {
		wchar_t wide;
		size_t length = mbrtowc(&wide, end, CHARACTER_ROOM, &(mbstate_t){});

		if (wcwidth(wide) > columns)
			break;
		columns -= wcwidth(wide);
		end += length;
	}
	snprintf(end, fit.s + sizeof(fit.s) - end, "%*s", columns > 0 ? columns : 0, "");
	return fit;
}

static struct text scaled(double value, const char *const *units)
{
	struct text text;
	int unit = 0;

	while (value >= 999.5 && units[unit + 1]) {
		value /= 1000;
		unit++;
	}
	snprintf(text.s, sizeof(text.s), "%.*f%s",
		 value < 99.95 && (unit || (value > 0 && value < 0.95)), value, units[unit]);
	return text;
}

struct text text_count(double count)
{
	return scaled(count, (const char *[]){ "", "k", "M", "G", "T", "P", "E", NULL });
}

struct text text_duration(double ns)
{
	return scaled(ns, (const char *[]){ "ns", "us", "ms", "s", NULL });
}

char *text_trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}
