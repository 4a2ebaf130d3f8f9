/* The text of --help, from the command and option tables. */
#include "analyzer/cli/command.h"
#include "analyzer/cli/registry.h"

#define HELP_COLUMN 30

static void heading(struct out *out, const char *title)
{
	out_char(out, '\n');
	out_paragraph(out, STYLE_BOLD, 0, "%s", title);
}

static void describe_option(const struct cli_option *option, struct out *out)
{
	struct out *help = out_open_memory();
	char letter[] = { '-', option->letter, ',', '\0' };
	char *form = xasprintf("  %3s --%s %s", option->letter ? letter : "", option->name,
			       option->value ? option->value : "");

	out_text(help, option->help);
	for (size_t i = 0; option->choices && option->choices[i]; i++)
		out_printf(help, "%s%s", i ? ", " : ": ", option->choices[i]);

	char *text = out_take(help, NULL);

	out_paragraph(out, STYLE_PLAIN, HELP_COLUMN, "%-*s %s", HELP_COLUMN - 1, form, text);
	free(text);
	free(form);
}

void command_help(const struct command *command, struct out *out)
{
	const char *title = "";

	out_printf(out, "usage: plockan %s [OPTION]... %s\n", command->name, command->operands);
	out_paragraph(out, STYLE_PLAIN, 0, "%s", command->summary);
	for (const struct option_group *group = command->groups; group && group->options; group++) {
		if (strcmp(title, group->title) != 0)
			heading(out, group->title);
		title = group->title;
		for (const struct cli_option *option = group->options; option->name; option++)
			describe_option(option, out);
	}
	heading(out, "Examples");
	for (const struct example *e = command->examples; e && e->arguments; e++)
		out_printf(out, "  plockan %s\n      %s\n", e->arguments, e->purpose);
	out_printf(out, "\nThe manual has more: man plockan-%s\n", command->name);
}

void command_overview(struct out *out)
{
	out_text(out,
		 "usage: plockan COMMAND [OPTION]... [CAPTURE]\n"
		 "Analyze lock contention, thread context and CoreSight trace in perf.data.\n");
	heading(out, "Commands");
	for (size_t i = 0; i < command_count; i++)
		out_paragraph(out, STYLE_PLAIN, 14, "  %-12s%s", commands[i]->name,
			      commands[i]->summary);
	out_text(out, "\nA capture is a file from `plockan record` or `perf record`. To start:\n"
		      "  sudo plockan record -a -- sleep 10\n"
		      "  sudo plockan report\n"
		      "\n`plockan COMMAND --help` gives options and examples.\n"
		      "`man plockan-tutorial` walks through three investigations.\n"
		      "`man plockan` is the manual, and `plockan --version` gives the version.\n");
}
