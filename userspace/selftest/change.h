/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the director's lane of each page a new value. These return how many took it. */
#ifndef SELFTEST_CHANGE_H
#define SELFTEST_CHANGE_H

#include "model.h"

/* @put writes @value at @offset in the region, or returns false. */
long change_with(struct pages pages, bool (*put)(size_t offset, uint64_t value));
/* By plain stores to a mapping of the region at @view. */
long change_through(struct pages pages, char *view);
/* The same at the region's own address, which becomes writable. */
long change_by_store(struct pages pages);

#endif
