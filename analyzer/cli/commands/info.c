/* plockan info: what is in this file? */
#include "analyzer/render/info.h"
#include "analyzer/cli/commands/common.h"

struct settings {
	struct input_options input;
	struct symbol_options symbols;
	struct output_options output;
	bool verbose;
};

static const struct cli_option own_options[] = {
	{ 'v', "verbose", NULL, "also list build IDs, mapped files and each event's sample fields",
	  option_flag, .offset = offsetof(struct settings, verbose) },
	{ 0 },
};

static const struct cli_option output_options[] = { OUTPUT_OPTIONS("text", "json"), { 0 } };

static int describe(struct pass *pass, const struct settings *settings, struct error *err)
{
	struct inventory *inventory = pass_add(pass, &inventory_module, NULL, err);
	struct out *out;

	if (pass_run(pass, err) || symbolizer_load_kernel(pass->symbolizer, err))
		return -1;
	symbolizer_find_all(pass->symbolizer);
	out = out_open(settings->output.path, err);
	if (!out)
		return -1;
	if (settings->output.format == FORMAT_JSON)
		info_write_json(inventory, out);
	else
		info_write_text(inventory, settings->verbose, out);
	return out_close(out, err) ? -1 : pass_conclude(pass);
}

static int run(void *given, const struct string_list *operands, struct error *err)
{
	struct settings *settings = given;
	struct pass *pass;
	int status;

	if (input_choose(&settings->input, operands, err))
		return -1;
	pass = pass_open(&settings->input, &settings->symbols, err);
	status = pass ? describe(pass, settings, err) : -1;
	pass_free(pass);
	return status;
}

const struct command command_info = {
	.name = "info",
	.operands = "[CAPTURE]",
	.summary = "Describe a capture, and the questions it can answer",
	.examples =
		(const struct example[]){
			{ "info perf.data", "the machine, the events, loss and symbols" },
			{ "info --strict -q --format json perf.data",
			  "the same for a script, with status 3 if anything is missing" },
			{ 0 },
		},
	.groups =
		(const struct option_group[]){
			{ "Output", own_options, .offset = 0 },
			{ "Output", output_options, .offset = offsetof(struct settings, output) },
			{ "Names", symbol_option_table,
			  .offset = offsetof(struct settings, symbols) },
			{ "Input", input_option_table, .offset = offsetof(struct settings, input) },
			{ 0 },
		},
	.settings_size = sizeof(struct settings),
	.run = run,
};
