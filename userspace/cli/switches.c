// SPDX-License-Identifier: GPL-2.0
/* tlbhush policy: shows and sets the module's switches. */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "policy.h"
#include "program.h"
#include "text.h"

/* Notes the file that @word names in @asked, with its new value if it has one. */
static void parse_word(json_object *files, json_object *asked, char *word)
{
	char nested[NAME_MAX];
	const char *name;

	for (char *c = word; *c; c++)
		*c = tolower((unsigned char)*c);
	word = text_trim(word);
	if (!strcmp(word, "on") || !strcmp(word, "off")) {
		tree_set_string(asked, "enabled", word);
		return;
	}
	name = text_trim(strsep(&word, "="));
	/* As a module parameter, such a switch has no folder. */
	snprintf(nested, sizeof(nested), "mainline/%s", name);
	if (json_object_object_get(files, nested))
		name = nested;
	if (!json_object_object_get(files, name))
		errx(EXIT_USAGE, "the policy has no '%s'; \"tlbhush policy\" lists what it has",
		     text_clean(name, NAME_MAX).s);
	if (word && !policy_is_setting(name))
		errx(EXIT_USAGE, "%s is read-only", name);
	if (word)
		tree_set_string(asked, name, text_trim(word));
	else if (!tree_get(asked, name))
		json_object_object_add(asked, name, NULL);
}

/* All of them, or none. */
static void apply(json_object *before, json_object *asked)
{
	tree_for_each(change, asked) {
		const char *name = member_key(change), *value = tree_string(asked, name);
		int error = member_value(change) ? policy_write(name, value) : 0;

		if (!error)
			continue;
		for (struct lh_entry *done = change->prev; done; done = done->prev)
			if (member_value(done))
				policy_write(member_key(done), tree_string(before, member_key(done)));
		if (error == EACCES)
			errx(1, "only root can set %s: use sudo", name);
		errx(1, "the policy refused %s=%s (%s); nothing changed", name,
		     text_clean(value, NAME_MAX).s, strerror(error));
	}
}

/* Numbers stay numbers in JSON. */
static json_object *typed(const char *text)
{
	if (*text && !text[strspn(text, "0123456789")])
		return json_object_new_int64(strtoll(text, NULL, 10));
	return json_object_new_string(text);
}

static int policy_run(struct arguments *arguments)
{
	json_object *files = policy_require(), *asked = json_object_new_object();
	json_object *shown = json_object_new_object();

	for (char **word = arguments->words; word && *word; word++)
		parse_word(files, asked, *word);
	block_stop_signals();
	apply(files, asked);

	files = policy_require();
	tree_for_each(file, arguments->words ? asked : files) {
		const char *name = member_key(file), *value = tree_string(files, name);

		if (arguments->json)
			json_object_object_add(shown, name, typed(value));
		else
			printf("%-28s %s\n", name, value);
	}
	if (arguments->json)
		tree_print(stdout, shown);
	return 0;
}

const struct command policy_command = {
	.name = "policy",
	.summary = "show or set the policy module's switches",
	.words = "[on|off|NAME|NAME=VALUE...]",
	.help = "Shows the files of " POLICY_DIR ", or sets some: all of them or none.\vExamples:\n"
		"  tlbhush policy off\n"
		"  tlbhush policy defer=off causes=demotion,reclaim",
	.options = (const struct argp_option[]){ OPTION_JSON, {} },
	.run = policy_run,
};
