/* The options that several commands take, and the steps that go with them. */
#ifndef ANALYZER_CLI_COMMANDS_COMMON_H
#define ANALYZER_CLI_COMMANDS_COMMON_H

#include "analyzer/analysis/gather.h"
#include "analyzer/cli/command.h"
#include "analyzer/render/page.h"

/* Option tables, each with the struct that it fills. */
extern const struct cli_option input_option_table[];	   /* struct input_options */
extern const struct cli_option symbol_option_table[];	   /* struct symbol_options */
extern const struct cli_option query_option_table[];	   /* struct query: --rules */
extern const struct cli_option task_filter_option_table[]; /* struct task_filter */
extern const struct cli_option lock_filter_option_table[]; /* struct filter */

/* The groups of all the options above, for settings with a struct query at offset `at`. */
/* clang-format off */
#define QUERY_OPTION_GROUPS(at)                                                                    \
	{ "Filters", lock_filter_option_table, .offset = (at) + offsetof(struct query, filter),              \
	  ECHO_TO((at) + offsetof(struct query, filter.task.as_typed)) },                          \
	TASK_FILTER_GROUP((at) + offsetof(struct query, filter.task)),                             \
	{ "Names", symbol_option_table, .offset = (at) + offsetof(struct query, symbols) },                  \
	{ "Names", query_option_table, .offset = (at) },                                                     \
	{ "Input", input_option_table, .offset = (at) + offsetof(struct query, input) }

/* The group of a struct task_filter at offset `at`. */
#define TASK_FILTER_GROUP(at)                                                                      \
	{ "Filters", task_filter_option_table, .offset = (at),                                               \
	  ECHO_TO((at) + offsetof(struct task_filter, as_typed)) }
/* clang-format on */

/* Setters, each with the type of its field. */
option_setter option_id_ranges;	   /* struct id_ranges, from "0,4-7" */
option_setter option_lock_types;   /* filter.types, from "mutex,rwsem:W" */
option_setter option_time_windows; /* struct time_windows */
option_setter option_grouping;	   /* struct grouping, from among the option's choices */
option_setter option_figures;	   /* struct figure_list */

/* Sets an enum format, from among the option's choices. */
option_setter option_format;

/* The two entries of a table for struct output_options, given the formats that a command has. */
#define OUTPUT_OPTIONS(...)                                                                        \
	{ .name = "format",                                                                        \
	  .value = "FORMAT",                                                                       \
	  .help = "the output format",                                                             \
	  .set = option_format,                                                                    \
	  .offset = offsetof(struct output_options, format),                                       \
	  .choices = (const char *const[]){ __VA_ARGS__, NULL } },                                 \
	{                                                                                          \
		.name = "output", .value = "FILE", .help = "write to FILE, not standard output",   \
		.set = option_string, .offset = offsetof(struct output_options, path)              \
	}

/* Those two for text, json and csv. */
extern const struct cli_option output_option_table[];

/* Settles input->path from -i, one operand or the default, and refuses more than one. */
int input_choose(struct input_options *input, const struct string_list *operands,
		 struct error *err);

/* Prints the warnings of a pass that has run, unless it is quiet, and returns the exit status. */
int pass_conclude(struct pass *pass);

/* Prints `warnings`, unless the options say not to, and returns the exit status. */
int gathering_conclude(const struct gathering *gathering, const struct notes *warnings,
		       const struct input_options *input);

#endif
