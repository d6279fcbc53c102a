/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what has changed in a BPF hash whose values start with 64-bit counters. */
#ifndef TLBHUSH_HASH_H
#define TLBHUSH_HASH_H

#include <bpf/libbpf.h>

struct hash;

/* @value has the increase in place of each counter. */
typedef void hash_visit(void *context, const void *key, const void *value);

/* The hash is emptied whenever a reading finds more than @keep entries in it. */
struct hash *hash_open(const struct bpf_map *map, size_t counters_size, size_t keep);
void hash_read(struct hash *hash, hash_visit *visit, void *context);

/* Stores @now in @before, and leaves the increases in @now. True if any rose. */
bool counters_advance(void *now, void *before, size_t size);

#endif
