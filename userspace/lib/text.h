/* SPDX-License-Identifier: GPL-2.0 */
/* Names and numbers, made fit to show. */
#ifndef TLBHUSH_TEXT_H
#define TLBHUSH_TEXT_H

#include <stddef.h>

/* Returned by value, so that a call can be an argument of printf(). */
struct text {
	char s[1028];
};

/*
 * Valid UTF-8 with only visible characters: any other byte becomes \xNN. Reads
 * at most @size bytes. Cleaning a clean text changes nothing.
 */
struct text text_clean(const char *bytes, size_t size);
/* Cleaned, then cut or padded to exactly @columns of a terminal. */
struct text text_fit(const char *bytes, int columns);
/* At most five columns: 999, 12.3k, 4.5M. */
struct text text_count(double count);
struct text text_duration(double ns);
/* Removes the white space around @text, in place. */
char *text_trim(char *text);

#endif
