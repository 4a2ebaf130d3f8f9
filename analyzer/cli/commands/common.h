/* The options that several commands take, and the steps that go with them. */
#ifndef ANALYZER_CLI_COMMANDS_COMMON_H
#define ANALYZER_CLI_COMMANDS_COMMON_H

#include "analyzer/cli/command.h"
#include "analyzer/engine/pass.h"

/* Option tables, each with the struct that it fills. */
extern const struct cli_option input_option_table[];  /* struct input_options */
extern const struct cli_option symbol_option_table[]; /* struct symbol_options */

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_MARKDOWN,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_TRACE,
	FORMAT_HTML,
};

const char *format_name(enum format format);

/* Sets an enum format, from among the option's choices. */
option_setter option_format;

struct output_options {
	enum format format;
	const char *path; /* for out_open */
};

/* The two entries of a table for struct output_options, given the formats that a command has. */
#define OUTPUT_OPTIONS(...)                                                                        \
	{ .name = "format",                                                                        \
	  .value = "FORMAT",                                                                       \
	  .help = "the form of the output",                                                        \
	  .set = option_format,                                                                    \
	  .offset = offsetof(struct output_options, format),                                       \
	  .choices = (const char *const[]){ __VA_ARGS__, NULL } },                                 \
	{                                                                                          \
		.name = "output", .value = "FILE", .help = "write to FILE, whole or not at all",   \
		.set = option_string, .offset = offsetof(struct output_options, path)              \
	}

/* Those two for text, json and csv. */
extern const struct cli_option output_option_table[];

/* Settles input->path from -i, one operand or the default, and refuses more than one. */
int input_choose(struct input_options *input, const struct string_list *operands,
		 struct error *err);

/* Prints the warnings of a pass that has run, unless it is quiet, and returns the exit status. */
int pass_conclude(struct pass *pass);

#endif
