// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "cause.h"
#include "program.h"
#include "sample.h"

/* Members that describe a sample or a row, where the others count. */
static bool is_state(const char *key)
{
	return !strcmp(key, "pid") || !strcmp(key, "held_frames");
}

static bool is_ranking(const char *key)
{
	return !strncmp(key, "culprit", 7) || !strncmp(key, "victim", 6);
}

void sample_add(json_object *total, json_object *sample)
{
	tree_for_each(member, sample) {
		json_object *value = member_value(member), *sum = NULL;
		enum json_type type = json_object_get_type(value);
		const char *key = member_key(member);

		if (!json_object_object_get_ex(total, key, &sum) ||
		    (value && !json_object_is_type(sum, type))) {
			json_object_object_add(total, key, NULL);
			sum = NULL;
		}
		if (type == json_type_object) {
			sample_add(tree_child(total, key), value);
		} else if (type == json_type_int && !is_state(key)) {
			tree_add(total, key, member_int(member));
		} else if (!strcmp(key, "seconds")) {
			tree_set_real(total, key,
				      json_object_get_double(sum) + json_object_get_double(value));
		} else if (type == json_type_array && is_ranking(key)) {
			if (!sum) {
				sum = json_object_new_array();
				json_object_object_add(total, key, sum);
			}
			for (size_t i = 0; tree_row(value, i); i++)
				ranking_add(sum, tree_row(value, i));
		} else if (value) {
			json_object_object_add(total, key, json_object_get(value));
		}
	}
}

/* A row's identity is kept beside it, to make looking for one cheap. */
static char *identity(json_object *row)
{
	char *text;

	if (asprintf(&text, "%s\n%s\n%s", tree_string(row, "pid"), tree_string(row, "comm"),
		     tree_string(row, "cgroup")) < 0)
		errx(1, "out of memory");
	return text;
}

static void merge_row(json_object *ranking, json_object *row)
{
	size_t rows = json_object_array_length(ranking);
	char *wanted = identity(row);
	json_object *sum;

	for (size_t i = 0; i < rows; i++) {
		sum = json_object_array_get_idx(ranking, i);
		if (!strcmp(json_object_get_userdata(sum), wanted)) {
			sample_add(sum, row);
			free(wanted);
			return;
		}
	}
	sum = json_object_new_object();
	json_object_set_userdata(sum, wanted, json_object_free_userdata);
	sample_add(sum, row);
	json_object_array_add(ranking, sum);
}

void row_make_other(json_object *row)
{
	if (tree_get(row, "comm")) {
		json_object_object_add(row, "pid", NULL);
		tree_set_string(row, "comm", OTHER_ROW);
	}
	tree_set_string(row, "cgroup", OTHER_ROW);
}

/* No real row is taken for it: a cgroup's path starts with a slash. */
static bool is_other(json_object *row)
{
	return !strcmp(tree_string(row, "cgroup"), OTHER_ROW);
}

static int compare_rows(const void *left, const void *right)
{
	json_object *a = *(json_object **)left, *b = *(json_object **)right;
	const char *key = "shootdowns";

	if (is_other(a) != is_other(b))
		return is_other(a) - is_other(b);
	if (tree_int(a, key) == tree_int(b, key))
		key = "stall_ns";
	return (tree_int(a, key) < tree_int(b, key)) - (tree_int(a, key) > tree_int(b, key));
}

static void ranking_trim(json_object *ranking)
{
	size_t rows = json_object_array_length(ranking);
	json_object *rest;

	json_object_array_sort(ranking, compare_rows);
	if (rows <= RANKING_ROWS)
		return;
	rest = json_object_new_object();
	for (size_t i = RANKING_ROWS; i < rows; i++)
		sample_add(rest, json_object_array_get_idx(ranking, i));
	json_object_array_del_idx(ranking, RANKING_ROWS, rows - RANKING_ROWS);
	row_make_other(rest);
	merge_row(ranking, rest);
	json_object_put(rest);
}

void ranking_add(json_object *ranking, json_object *row)
{
	merge_row(ranking, row);
	if (json_object_array_length(ranking) > 2 * RANKING_ROWS)
		ranking_trim(ranking);
}

static void derive_interrupts_per_page(json_object *sample)
{
	json_object *migrated = tree_get(sample, "pages_migrated");
	double interrupts = 0, pages = tree_int(migrated, "total");

	tree_for_each(member, tree_get(sample, "shootdowns.by_cause")) {
		enum cause cause = cause_by_name(member_key(member));

		if (cause_is_migration(cause) || cause == CAUSE_DEFERRED)
			interrupts += member_int(member);
	}
	if (pages)
		tree_set_real(migrated, "interrupts_per_page", interrupts / pages);
	else if (migrated)
		json_object_object_add(migrated, "interrupts_per_page", NULL);
}

void sample_finish(json_object *sample)
{
	json_object *faults = tree_get(sample, "faults");

	tree_for_each(member, sample)
		if (is_ranking(member_key(member)) && tree_row(member_value(member), 0))
			ranking_trim(member_value(member));
	derive_interrupts_per_page(sample);
	if (tree_get(faults, "mmap_lock")) {
		int64_t rest = tree_int(faults, "total") - tree_int(faults, "mmap_lock");

		json_object_object_add(faults, "vma_lock",
				       json_object_new_int64(rest > 0 ? rest : 0));
	}
}

double histogram_quantile(json_object *histogram, double share)
{
	json_object *buckets = tree_get(histogram, "buckets");
	double wanted = share * tree_int(histogram, "count"), best = 0;

	tree_for_each(edge, buckets) {
		double ns = strtod(member_key(edge), NULL), below = 0;

		tree_for_each(bucket, buckets)
			if (strtod(member_key(bucket), NULL) <= ns)
				below += member_int(bucket);
		if (below >= wanted && (!best || ns < best))
			best = ns;
	}
	return best;
}

const char *main_cause(json_object *row)
{
	struct lh_entry *top;

	return tree_largest(tree_get(row, "by_cause"), &top, 1) ? member_key(top) : "-";
}
