// SPDX-License-Identifier: GPL-2.0
#include "arguments.h"
#include "program.h"

#define YEAR	(365 * 24 * 3600)

struct parse {
	const struct command *command;
	struct arguments *arguments;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	const struct parse *parse = state->input;
	struct arguments *arguments = parse->arguments;

	switch (key) {
	case ARGP_KEY_INIT:
		if (parse->command->filters)
			state->child_inputs[0] = &arguments->settings;
		break;
	case 'j':
		arguments->json = true;
		break;
	case 'o':
		arguments->output = value;
		break;
	case 'I':
		arguments->input = value;
		break;
	case 'i':
		arguments->interval = option_interval(value);
		break;
	case 'd':
		arguments->duration = option_time("--duration", value, 0.1, YEAR);
		break;
	case 't':
		option_threshold(&arguments->settings, value);
		break;
	case 'r':
		arguments->rounds = option_number("--rounds", value, 2, 1000);
		break;
	case ARGP_KEY_ARGS:
		if (!parse->command->words)
			argp_error(state, "takes only options, not '%s'", state->argv[state->next]);
		if (arguments->duration)
			argp_error(state, "give --duration or a command, not both");
		arguments->words = state->argv + state->next;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

void arguments_parse(struct arguments *arguments, const struct command *command,
		     int argc, char **argv)
{
	const struct argp_child filters[] = { { .argp = &filter_argp }, {} };
	const struct argp argp = {
		.options = command->options,
		.parser = parse_option,
		.args_doc = command->words,
		.doc = command->help,
		.children = command->filters ? filters : NULL,
	};

	*arguments = command->defaults;
	arguments->interval = arguments->interval ?: 1;
	argp_parse(&argp, argc, argv, command->runs_command ? ARGP_IN_ORDER : 0, NULL,
		   &(struct parse){ command, arguments });
}
