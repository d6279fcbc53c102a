// SPDX-License-Identifier: GPL-2.0
#include <bpf/bpf.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "hash.h"
#include "program.h"

#define BATCH	256

/* An entry as it was last read: the counters, then the key. */
struct record {
	const struct hash *hash;
	__u64 data[];
};

struct hash {
	int fd;
	size_t key_size, value_size, counters_size;
	size_t keep, nr_records;
	void *records;		/* a tsearch() tree */
	struct record *spare;
	char *keys, *values;
};

static void *record_key(const struct record *record)
{
	return (char *)record->data + record->hash->counters_size;
}

static struct record *new_record(const struct hash *hash)
{
	struct record *record = allocate(1, sizeof(*record) + hash->counters_size + hash->key_size);

	record->hash = hash;
	return record;
}

static int compare_records(const void *a, const void *b)
{
	return memcmp(record_key(a), record_key(b), ((const struct record *)a)->hash->key_size);
}

struct hash *hash_open(const struct bpf_map *map, size_t counters_size, size_t keep)
{
	struct hash *hash = allocate(1, sizeof(*hash));

	hash->fd = bpf_map__fd(map);
	hash->key_size = bpf_map__key_size(map);
	hash->value_size = bpf_map__value_size(map);
	hash->counters_size = counters_size;
	hash->keep = keep;
	hash->spare = new_record(hash);
	hash->keys = allocate(BATCH, hash->key_size);
	hash->values = allocate(BATCH, hash->value_size);
	return hash;
}

bool counters_advance(void *now, void *before, size_t size)
{
	__u64 *new = now, *old = before, rose = 0;

	for (size_t i = 0; i < size / sizeof(__u64); i++) {
		new[i] -= old[i];
		old[i] += new[i];
		rose |= new[i];
	}
	return rose;
}

static struct record *record_for(struct hash *hash, const void *key)
{
	struct record **found;

	memcpy(record_key(hash->spare), key, hash->key_size);
	found = tsearch(hash->spare, &hash->records, compare_records);
	if (!found)
		errx(1, "out of memory");
	if (*found == hash->spare) {
		hash->spare = new_record(hash);
		hash->nr_records++;
	}
	return *found;
}

static void walk(struct hash *hash, typeof(bpf_map_lookup_batch) *fetch,
		 hash_visit *visit, void *context)
{
	__u32 position, *from = NULL;
	int error;

	do {
		__u32 count = BATCH;

		error = fetch(hash->fd, from, &position, hash->keys, hash->values, &count, NULL);
		if (error && error != -ENOENT)
			err(1, "cannot read the probes' tables");
		from = &position;
		for (__u32 i = 0; i < count; i++) {
			void *key = hash->keys + i * hash->key_size;
			void *value = hash->values + i * hash->value_size;

			if (counters_advance(value, record_for(hash, key)->data, hash->counters_size))
				visit(context, key, value);
		}
	} while (!error);
}

void hash_read(struct hash *hash, hash_visit *visit, void *context)
{
	walk(hash, bpf_map_lookup_batch, visit, context);
	if (hash->nr_records <= hash->keep)
		return;
	/* Read again while deleting, for what was counted in between. */
	walk(hash, bpf_map_lookup_and_delete_batch, visit, context);
	tdestroy(hash->records, free);
	hash->records = NULL;
	hash->nr_records = 0;
}
