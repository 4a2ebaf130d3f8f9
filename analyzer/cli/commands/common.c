#include "analyzer/cli/commands/common.h"
#include "analyzer/query/figures.h"

#define INPUT(field) offsetof(struct input_options, field)
#define SYMBOL(field) offsetof(struct symbol_options, field)

const struct cli_option input_option_table[] = {
	{ 'i', "input", "CAPTURE", "the capture: a file, a directory or - (default perf.data)",
	  option_string, .offset = INPUT(path) },
	{ 0, "formats-from", "CAPTURE", "take missing tracepoint formats from another capture",
	  option_string, .offset = INPUT(formats_from) },
	{ 0, "strict", NULL, "exit with 3 if the capture is damaged or may have missed events",
	  option_flag, .offset = INPUT(strict) },
	{ 'j', "jobs", "N", "use at most N threads (default: one for each CPU)", option_count,
	  .offset = INPUT(jobs) },
	{ 'q', "quiet", NULL, "print no warnings and no progress", option_flag,
	  .offset = INPUT(quiet) },
	{ 0 },
};

const struct cli_option symbol_option_table[] = {
	{ 0, "kallsyms", "FILE", "the recording machine's /proc/kallsyms, or a System.map",
	  option_string, .offset = SYMBOL(kallsyms) },
	{ 0, "vmlinux", "FILE", "the kernel image; its DWARF adds inlined frames and lock names",
	  option_string, .offset = SYMBOL(vmlinux) },
	{ 0, "btf", "FILE", "the kernel's BTF, to name locks inside structures", option_string,
	  .offset = SYMBOL(btf) },
	{ 0, "symfs", "DIR", "look for programs, libraries and modules under DIR", option_string,
	  .offset = SYMBOL(symfs) },
	{ 0, "buildid-dir", "DIR", "perf's build-id cache (default ~/.debug)", option_string,
	  .offset = SYMBOL(buildid_dir) },
	{ 0, "debuginfod", NULL, "fetch symbols from the servers in DEBUGINFOD_URLS", option_flag,
	  .offset = SYMBOL(debuginfod) },
	{ 0 },
};

const struct cli_option query_option_table[] = {
	{ 0, "rules", "FILE", "add rules for naming locks; see plockan-rules(5)", option_strings,
	  .offset = offsetof(struct query, rules) },
	{ 0 },
};

const struct cli_option output_option_table[] = { OUTPUT_OPTIONS("text", "json", "csv"), { 0 } };

static const char *const format_names[] = {
	"text", "json", "csv", "markdown", "folded", "pprof", "trace", "html", "bolt", NULL,
};

int option_format(void *field, const struct option_use *use, struct error *err)
{
	if (choice_find(use->option->choices, use->text, err) < 0)
		return -1;
	*(enum format *)field = choice_find(format_names, use->text, err);
	return 0;
}

int input_choose(struct input_options *input, const struct string_list *operands, struct error *err)
{
	if (operands->count + !!input->path > 1)
		return error_set(err, "this command reads one capture, so '%s' is one too many",
				 operands->items[operands->count - 1]);
	if (!input->path)
		input->path = operands->count ? operands->items[0] : "perf.data";
	return 0;
}

int pass_conclude(struct pass *pass)
{
	if (!pass->input.quiet)
		print_warnings(pass_warnings(pass));
	return pass->input.strict && pass_is_flawed(pass) ? EXIT_DAMAGED : EXIT_DONE;
}

int option_grouping(void *field, const struct option_use *use, struct error *err)
{
	struct string_list names = { 0 };

	if (string_list_split(&names, use->text, use->pool, err))
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		if (choice_find(use->option->choices, names.items[i], err) < 0)
			return -1;
		grouping_add(field, choice_find(dimension_names, names.items[i], err));
	}
	return 0;
}

/* perf's names are the keys without their unit, but for the mean. */
static int figure_find(const char *name, struct error *err)
{
	size_t length = strlen(name);

	for (int i = 0; i < FIGURE_KINDS; i++) {
		const char *key = figure_column(i).key;

		if (!strncmp(key, name, length) && (!key[length] || !strcmp(key + length, "_ns")))
			return i;
	}
	return strcmp(name, "avg_wait") != 0 ? choice_find(figure_names, name, err) : FIGURE_MEAN;
}

int option_figures(void *field, const struct option_use *use, struct error *err)
{
	struct string_list names = { 0 };

	if (string_list_split(&names, use->text, use->pool, err))
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		int figure = figure_find(names.items[i], err);

		if (figure < 0)
			return -1;
		figure_list_add(field, figure);
	}
	return 0;
}

int gathering_conclude(const struct gathering *gathering, const struct notes *warnings,
		       const struct input_options *input)
{
	if (!input->quiet)
		print_warnings(warnings);
	vec_each(recording, &gathering->summary.profile.recordings)
		if (input->strict && recording_is_flawed(recording))
			return EXIT_DAMAGED;
	return EXIT_DONE;
}
