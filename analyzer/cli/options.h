/*
 * Describes command-line options as const tables, and parses them. --help, shell completion and the
 * test of the manual read the same tables.
 */
#ifndef ANALYZER_CLI_OPTIONS_H
#define ANALYZER_CLI_OPTIONS_H

#include "formats/base/string_list.h"

/* One use of an option. */
struct option_use {
	const struct cli_option *option;
	const char *text;	/* its value, or NULL if it takes none */
	size_t operands_before; /* how many operands came first */
	struct pool *pool;	/* lasts as long as the settings */
};

/* Stores a value in its field. The parser puts the option's name in front of an error. */
typedef int option_setter(void *field, const struct option_use *use, struct error *err);

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that a table reads best */
struct cli_option {
	char letter;	   /* or 0 */
	const char *name;  /* NULL ends a table */
	const char *value; /* its placeholder, or NULL; FILE, DIR and CAPTURE complete as paths */
	const char *help;
	option_setter *set;
	size_t offset;		    /* of its field in the group's struct */
	const char *const *choices; /* NULL-ended, if the values are from a list */
	bool repeats;		    /* it may be given more than once */
};

#define ECHO_TO(offset) ((offset) + 1)

struct option_group {
	const char *title;
	const struct cli_option *options; /* NULL ends a list of groups */
	size_t offset;			  /* of the group's struct in the command's settings */
	size_t echo; /* ECHO_TO a string in the settings that gets these options as typed; or 0 */
};

/* The setters, each with the type of its field. */
option_setter option_flag;     /* bool */
option_setter option_string;   /* const char * */
option_setter option_strings;  /* struct string_list: each use adds one, commas and all */
option_setter option_list;     /* struct string_list: each use adds those between its commas */
option_setter option_count;    /* uint64_t, from 1 */
option_setter option_number;   /* uint64_t, from 0 */
option_setter option_duration; /* uint64_t ns, from 250us, 1.5ms and so on */
option_setter option_choice;   /* an enum or unsigned: the index in `choices` */

/* The index of `text` in a NULL-ended list, or -1 with an error that lists the choices. */
int choice_find(const char *const *choices, const char *text, struct error *err);

struct parsed_arguments {
	struct string_list operands;
	bool help; /* -h or --help was given */
};

/*
 * Options and operands may mix, up to "--", or up to the first operand if `operand_ends_options`.
 * An option that does not repeat is refused when it is given twice with different values.
 */
int options_parse(const struct option_group *groups, bool operand_ends_options, char **argv,
		  void *settings, struct parsed_arguments *parsed, struct pool *pool,
		  struct error *err);

#endif
