/* SPDX-License-Identifier: GPL-2.0 */
/* Short forms for json-c's trees. A path is keys joined by dots. */
#ifndef TLBHUSH_TREE_H
#define TLBHUSH_TREE_H

#include <json.h>
#include <stdio.h>

/* Missing and null members read as NULL, 0 and "". */
struct json_object *tree_get(struct json_object *tree, const char *path);
int64_t tree_int(json_object *tree, const char *path);
double tree_real(json_object *tree, const char *path);
const char *tree_string(json_object *tree, const char *path);

/* The object at @key, made if missing. */
json_object *tree_child(json_object *tree, const char *key);
json_object *tree_child_at(json_object *tree, long key);
/* Adds to the number at @key, made if missing. */
void tree_add(json_object *tree, const char *key, int64_t n);
void tree_add_at(json_object *tree, long key, int64_t n);
void tree_set_string(json_object *tree, const char *key, const char *value);
void tree_set_real(json_object *tree, const char *key, double value);

/* One line, which lives as long as @tree does. */
const char *tree_text(json_object *tree);
void tree_print(FILE *out, json_object *tree);

/* The first member, or NULL if @tree is empty or no object. */
struct lh_entry *tree_first(json_object *tree);
#define tree_for_each(member, tree) \
	for (struct lh_entry *member = tree_first(tree); member; member = lh_entry_next(member))

static inline const char *member_key(struct lh_entry *member)
{
	return lh_entry_k(member);
}

static inline json_object *member_value(struct lh_entry *member)
{
	return lh_entry_v(member);
}

static inline int64_t member_int(struct lh_entry *member)
{
	return json_object_get_int64(member_value(member));
}

/* Element @index, or NULL if there is none. */
json_object *tree_row(json_object *array, size_t index);

/* Fills @top with the largest members above zero, largest first; returns how many. */
int tree_largest(json_object *counts, struct lh_entry **top, int room);

#endif
