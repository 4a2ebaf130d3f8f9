#include "analyzer/cli/command.h"

#include <stdio.h>

#include "analyzer/cli/registry.h"
#include "formats/output/escape.h"

const struct command *command_find(const char *name)
{
	for (size_t i = 0; i < command_count; i++)
		if (!strcmp(commands[i]->name, name))
			return commands[i];
	return NULL;
}

static int print_help(const struct command *command, struct error *err)
{
	struct out *out = out_open(NULL, err);

	command_help(command, out);
	return out_close(out, err);
}

int command_run(const struct command *command, char **argv, struct error *err)
{
	struct pool pool = { 0 };
	struct parsed_arguments parsed;
	void *settings = pool_alloc(&pool, command->settings_size);
	int status;

	if (command->defaults)
		memcpy(settings, command->defaults, command->settings_size);
	if (options_parse(command->groups, command->operand_ends_options, argv, settings, &parsed,
			  &pool, err))
		status = error_context(err, "%s", command->name);
	else if (parsed.help)
		status = print_help(command, err);
	else
		status = command->run(settings, &parsed.operands, err);
	pool_fini(&pool);
	return status;
}

static void print_message(const char *prefix, const char *text)
{
	char *safe = escape_text(text);

	fprintf(stderr, "plockan: %s%s\n", prefix, safe);
	free(safe);
}

void print_failure(const struct error *err)
{
	print_message("", err->message);
}

void print_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);

	print_message("warning: ", text);
	free(text);
}

void print_warnings(const struct notes *notes)
{
	vec_each(line, &notes->lines)
		print_warning("%s", *line);
}
