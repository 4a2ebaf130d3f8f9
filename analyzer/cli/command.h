/* A command is a const table: its options, its help and a function. registry.c lists them. */
#ifndef ANALYZER_CLI_COMMAND_H
#define ANALYZER_CLI_COMMAND_H

#include "analyzer/cli/options.h"
#include "formats/base/notes.h"
#include "formats/output/out.h"

enum exit_status {
	EXIT_DONE = 0,
	EXIT_REGRESSION = 1,
	EXIT_UNUSABLE = 2, /* bad usage, or nothing could be read */
	EXIT_DAMAGED = 3,  /* with --strict */
	EXIT_UNDECIDED = 4,
};

struct example {
	const char *arguments; /* what follows "plockan "; NULL ends a list */
	const char *purpose;
};

struct command {
	const char *name;
	const char *operands; /* for the usage line, such as "[CAPTURE]" */
	const char *summary;
	const struct example *examples;

	const struct option_group *groups;
	size_t settings_size;
	const void *defaults; /* the settings before any option; NULL for all zero */
	bool operand_ends_options;

	/* Returns an exit status, or -1 with an error for the caller to print. */
	int (*run)(void *settings, const struct string_list *operands, struct error *err);
};

/* NULL if there is none. */
const struct command *command_find(const char *name);

/* Parses the NULL-ended arguments that follow the command's name, and runs it. */
int command_run(const struct command *command, char **argv, struct error *err);

void command_help(const struct command *command, struct out *out);
void command_overview(struct out *out);

/* These write a line each to standard error, made safe for a terminal. */
void print_failure(const struct error *err);
void print_warning(const char *format, ...) PRINTF_LIKE(1);
void print_warnings(const struct notes *notes);

#endif
