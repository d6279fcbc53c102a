// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tree.h"

#define KEY_SIZE	64

json_object *tree_get(json_object *tree, const char *path)
{
	const char *dot = strchr(path, '.');
	char key[KEY_SIZE];

	if (!dot)
		return json_object_object_get(tree, path);
	snprintf(key, sizeof(key), "%.*s", (int)(dot - path), path);
	return tree_get(json_object_object_get(tree, key), dot + 1);
}

int64_t tree_int(json_object *tree, const char *path)
{
	return json_object_get_int64(tree_get(tree, path));
}

double tree_real(json_object *tree, const char *path)
{
	return json_object_get_double(tree_get(tree, path));
}

const char *tree_string(json_object *tree, const char *path)
{
	return json_object_get_string(tree_get(tree, path)) ?: "";
}

json_object *tree_child(json_object *tree, const char *key)
{
	json_object *child = json_object_object_get(tree, key);

	if (!child) {
		child = json_object_new_object();
		json_object_object_add(tree, key, child);
	}
	return child;
}

json_object *tree_child_at(json_object *tree, long key)
{
	char name[KEY_SIZE];

	sprintf(name, "%ld", key);
	return tree_child(tree, name);
}

void tree_add(json_object *tree, const char *key, int64_t n)
{
	if (!json_object_int_inc(json_object_object_get(tree, key), n))
		json_object_object_add(tree, key, json_object_new_int64(n));
}

void tree_add_at(json_object *tree, long key, int64_t n)
{
	char name[KEY_SIZE];

	sprintf(name, "%ld", key);
	tree_add(tree, name, n);
}

void tree_set_string(json_object *tree, const char *key, const char *value)
{
	json_object_object_add(tree, key, json_object_new_string(value));
}

void tree_set_real(json_object *tree, const char *key, double value)
{
	json_object *number = json_object_new_double(value);

	json_object_set_serializer(number, json_object_double_to_json_string, "%.6f", NULL);
	json_object_object_add(tree, key, number);
}

const char *tree_text(json_object *tree)
{
	return json_object_to_json_string_ext(tree, JSON_C_TO_STRING_NOSLASHESCAPE);
}

void tree_print(FILE *out, json_object *tree)
{
	fprintf(out, "%s\n", tree_text(tree));
}

struct lh_entry *tree_first(json_object *tree)
{
	struct lh_table *members = json_object_get_object(tree);

	return members ? lh_table_head(members) : NULL;
}

json_object *tree_row(json_object *array, size_t index)
{
	if (!json_object_is_type(array, json_type_array))
		return NULL;
	return json_object_array_get_idx(array, index);
}

int tree_largest(json_object *counts, struct lh_entry **top, int room)
{
	int used = 0;

	tree_for_each(member, counts) {
		int place = used;

		if (member_int(member) <= 0)
			continue;
		used += used < room;
		for (; place && member_int(top[place - 1]) < member_int(member); place--)
			if (place < room)
				top[place] = top[place - 1];
		if (place < room)
			top[place] = member;
	}
	return used;
}
