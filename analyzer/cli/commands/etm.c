/* plockan etm: whose each stretch of CoreSight trace is, and what that thread ran. */
#include "analyzer/render/etm.h"

#include <stdio.h>

#include "analyzer/cli/commands/common.h"
#include "analyzer/modules/etm/extract.h"
#include "analyzer/render/etm_words.h"
#include "decoders/aux_target.h"
#include "formats/base/numbers.h"

#define DEFAULT_THREADS 20
#define DEFAULT_FUNCTIONS 10

struct chosen_tid {
	bool given;
	uint32_t tid;
};

struct settings {
	struct input_options input;
	struct symbol_options symbols;
	struct output_options output;
	struct task_filter filter;
	bool list, packets, functions, calls, modules;
	struct chosen_tid extract;
	uint64_t entries, depth, last;
	const char *binary;
};

static int option_tid(void *field, const struct option_use *use, struct error *err)
{
	uint64_t tid;

	if (!parse_unsigned(use->text, 10, &tid) || tid > UINT32_MAX)
		return error_set(err, "'%s' is not a tid", use->text);
	*(struct chosen_tid *)field = (struct chosen_tid){ true, tid };
	return 0;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct cli_option options[] = {
	{ 0, "list", NULL, "also list every change of thread, checked against the switches",
	  option_flag, .offset = FIELD(list) },
	{ 0, "packets", NULL, "list every packet", option_flag, .offset = FIELD(packets) },
	{ 0, "functions", NULL, "count instructions by function, from the traced binaries",
	  option_flag, .offset = FIELD(functions) },
	{ 0, "calls", NULL, "list each thread's calls and returns, from the traced binaries",
	  option_flag, .offset = FIELD(calls) },
	{ 0, "modules", NULL, "count branches by program and library, without the binaries",
	  option_flag, .offset = FIELD(modules) },
	{ 0, "extract", "TID", "write one thread's trace as a raw stream that decodes alone",
	  option_tid, .offset = FIELD(extract) },
	{ 'E', "entries", "N", "show N threads, or N functions or modules of each", option_count,
	  .offset = FIELD(entries) },
	{ 0, "depth", "N", "show N levels of calls; deeper ones count for their caller",
	  option_count, .offset = FIELD(depth) },
	{ 0, "last", "N", "show only the last N lines of each thread's calls", option_count,
	  .offset = FIELD(last) },
	{ 0, "binary", "NAME", "the program or library that --format bolt is for", option_string,
	  .offset = FIELD(binary) },
	{ 0 },
};

static const struct cli_option output_options[] = {
	OUTPUT_OPTIONS("text", "json", "csv", "folded", "bolt"),
	{ 0 },
};

static bool follows_code(const struct settings *settings)
{
	return settings->functions || settings->calls || settings->output.format == FORMAT_BOLT;
}

struct job {
	const struct settings *settings;
	struct pass *pass;
	const struct etm_sideband *sideband;
	struct cs_flow_library *library;
	struct etm_extracted extracted;
	struct page page;
	struct jw json;
};

static size_t entries_or(const struct settings *settings, size_t in_text)
{
	if (settings->entries)
		return MIN(settings->entries, SIZE_MAX);
	return settings->output.format == FORMAT_TEXT ? in_text : SIZE_MAX;
}

/* For the forms of output that have no room to say so. */
static void warn_of_missing_ids(const struct job *job)
{
	const char *why = etm_why_no_ids(job->sideband);

	if (why)
		notes_add(&job->pass->warnings, "%s: %s", job->pass->meta->name, why);
}

static int show_summary(struct job *job, struct error *err)
{
	const struct settings *settings = job->settings;
	struct etm_summary summary = { job->sideband, &settings->filter,
				       .keeps_changes = settings->list };
	enum format format = job->page.format;
	int result = etm_summarise(&summary, err);

	if (format != FORMAT_TEXT)
		warn_of_missing_ids(job);
	if (!result && !(settings->list && format == FORMAT_CSV))
		etm_write_summary(&job->page, &summary, entries_or(settings, DEFAULT_THREADS));
	if (!result && settings->list) {
		if (format == FORMAT_TEXT)
			out_char(job->page.out, '\n');
		etm_write_changes(&job->page, &summary);
	}
	etm_summary_fini(&summary);
	return result;
}

/* For trace of user space alone, the lack of kernel symbols is not worth a warning. */
static int load_kernel(const struct job *job, struct error *err)
{
	const struct symbol_options *symbols = &job->settings->symbols;
	const struct perf_event *event = aux_event(job->pass->meta);

	if (event && event->attr.flags & PERF_ATTR_EXCLUDE_KERNEL && !symbols->kallsyms &&
	    !symbols->vmlinux && !symbols->btf)
		return 0;
	return symbolizer_load_kernel(job->pass->symbolizer, err);
}

static int show_functions(struct job *job, struct etm_follower *follower, struct error *err)
{
	struct etm_functions functions = { 0 };
	int result = etm_count_functions(follower, &functions, err);

	if (!result)
		etm_write_functions(&job->page, follower, &functions,
				    entries_or(job->settings, DEFAULT_FUNCTIONS));
	vec_fini(&functions);
	return result;
}

static int show_folded(struct job *job, struct etm_follower *follower, struct error *err)
{
	struct etm_stack_counts counts = { 0 };
	int result = etm_count_stacks(follower, job->settings->depth, &counts, err);

	if (!result)
		etm_write_folded(job->page.out, follower, &counts);
	etm_stack_counts_fini(&counts);
	return result;
}

static int show_bolt(struct job *job, struct etm_follower *follower, struct error *err)
{
	struct etm_edges edges = { 0 };
	int result = etm_count_branches(follower, job->settings->binary, &edges, err);

	if (!result)
		etm_write_bolt(job->page.out, &edges);
	vec_fini(&edges);
	return result;
}

static int show_code(struct job *job, struct error *err)
{
	const struct settings *settings = job->settings;
	struct etm_follower follower = { job->sideband, job->library, .filter = &settings->filter };
	enum format format = job->page.format;
	bool lists_missing_code = settings->functions && format <= FORMAT_JSON;
	int result;

	if (load_kernel(job, err))
		return -1;
	if (settings->calls)
		result = etm_write_calls(&job->page, &follower, settings->depth, settings->last,
					 err);
	else if (format == FORMAT_BOLT)
		result = show_bolt(job, &follower, err);
	else
		result = (format == FORMAT_FOLDED ? show_folded : show_functions)(job, &follower,
										  err);
	if (!lists_missing_code && etm_most_missed(&follower))
		notes_add(&job->pass->warnings,
			  "%s: some traced code could not be read, most often %s; its instructions "
			  "are not counted",
			  job->pass->meta->name, etm_most_missed(&follower));
	etm_follower_fini(&follower);
	return result;
}

static int show_modules(struct job *job, struct error *err)
{
	struct etm_module_rows rows = { 0 };
	int result = etm_count_modules(job->sideband, &job->settings->filter, &rows, err);

	if (!result)
		etm_write_modules(&job->page, &rows, entries_or(job->settings, DEFAULT_FUNCTIONS));
	vec_fini(&rows);
	return result;
}

static int extract(struct job *job, struct error *err)
{
	const struct settings *settings = job->settings;

	if (etm_extract(job->sideband, settings->extract.tid, &settings->filter, job->page.out,
			&job->extracted, err))
		return -1;
	if (job->extracted.unit)
		return 0;
	return error_set(err,
			 "%s: no trace%s is of tid %" PRIu32 "; `plockan etm` lists the threads",
			 job->pass->meta->name,
			 filter_is_empty(&(struct filter){ .task = settings->filter })
				 ? ""
				 : " that the filter selects",
			 settings->extract.tid);
}

static int refuse_trace(const struct job *job, struct error *err)
{
	const struct reader_stats *stats = perf_reader_stats(job->pass->reader);
	const struct cs_trace *trace = &job->sideband->trace;
	const char *name = job->pass->meta->name;

	if (trace->kind)
		return error_set(err, "%s: %s%s", name, trace->problem.message,
				 context_facts(job->sideband->context)->switches
					 ? "; `plockan context` still says which threads ran"
					 : "");
	if (stats->damaged && stats->warnings.lines.count)
		return error_set(err, "%s; what is left has no hardware trace",
				 stats->warnings.lines.items[0]);
	if (aux_asked_for_coresight(job->pass->meta))
		return error_set(
			err,
			"%s: it was recorded with cs_etm, but its trace has been removed, as "
			"`perf inject --itrace` does; give the capture from before that",
			name);
	return error_set(err,
			 "%s: it has no hardware trace; record on an Arm machine with "
			 "`perf record -e cs_etm// -a`",
			 name);
}

static int read_sideband(struct job *job, struct error *err)
{
	const struct task_filter *filter = &job->settings->filter;

	job->sideband = pass_add(job->pass, &etm_sideband_module, NULL, err);
	if (!job->sideband || time_windows_resolve(&filter->time, job->pass->reader, err) ||
	    pass_run(job->pass, err))
		return -1;
	if (!job->sideband->trace.is_readable)
		return refuse_trace(job, err);
	return etm_check_filter(job->sideband, filter, err);
}

static int show(struct job *job, struct error *err)
{
	const struct settings *settings = job->settings;

	if (page_open(&job->page, &job->json, &settings->output, "etm", err))
		return -1;
	if (settings->extract.given && out_is_terminal(job->page.out))
		return error_set(err,
				 "--extract writes binary trace; give --output FILE, or a pipe");
	if (!settings->extract.given)
		page_name_filters(&job->page, settings->filter.as_typed);
	if (follows_code(settings) && !(job->library = cs_flow_library_open(err)))
		return error_context(err, "%s",
				     settings->calls	   ? "--calls"
				     : settings->functions ? "--functions"
							   : "--format bolt");
	if (read_sideband(job, err))
		return -1;
	if (!settings->packets && !settings->modules && !follows_code(settings) &&
	    !settings->extract.given)
		return show_summary(job, err);
	warn_of_missing_ids(job);
	if (settings->packets)
		return etm_write_packets(&job->page, job->sideband, &settings->filter, err);
	if (settings->modules)
		return show_modules(job, err);
	return follows_code(settings) ? show_code(job, err) : extract(job, err);
}

/* A raw stream has no header, so whoever decodes it must be told the registers. */
static void tell_registers(const struct etm_extracted *extracted)
{
	const struct cs_unit *unit = extracted->unit;
	const struct cs_etm3_registers *old = &unit->etm3;
	const struct cs_etm4_registers *new = &unit->etm4;
	char *registers;

	if (cs_unit_is_etm4(unit))
		registers = xasprintf(
			"TRCCONFIGR=0x%" PRIx32 " TRCIDR0=0x%" PRIx32 " TRCIDR1=0x%" PRIx32
			" TRCIDR2=0x%" PRIx32 " TRCIDR8=0x%" PRIx32 " TRCDEVARCH=0x%" PRIx32,
			new->config, new->id0, new->id1, new->id2, new->id8, new->architecture);
	else
		registers = xasprintf("ETMCR=0x%" PRIx32 " ETMCCER=0x%" PRIx32 " ETMIDR=0x%" PRIx32,
				      old->control, old->extension, old->id);
	fprintf(stderr, "plockan: wrote %s of raw %s trace in %s stretch%s; decode it with %s\n",
		as_bytes(extracted->bytes).text, cs_unit_name(unit).text,
		as_count(extracted->stretches).text, extracted->stretches == 1 ? "" : "es",
		registers);
	free(registers);
}

static bool names_symbols(const struct symbol_options *symbols)
{
	return symbols->kallsyms || symbols->vmlinux || symbols->btf || symbols->symfs ||
	       symbols->buildid_dir || symbols->debuginfod;
}

static int check_settings(const struct settings *settings, struct error *err)
{
	enum format format = settings->output.format;
	bool has_rows = !settings->packets && !settings->extract.given && !settings->calls &&
			format <= FORMAT_CSV && !(settings->list && format == FORMAT_CSV);
	int views = settings->list + settings->packets + settings->functions + settings->calls +
		    settings->modules + settings->extract.given;

	if (views > 1)
		return error_set(err, "choose one of --list, --packets, --functions, --calls, "
				      "--modules and --extract");
	if (settings->extract.given && format != FORMAT_TEXT)
		return error_set(err, "--extract writes raw trace, so --format does not apply");
	if (format == FORMAT_FOLDED && !settings->functions)
		return error_set(err, "--format folded goes with --functions");
	if (format == FORMAT_BOLT && views)
		return error_set(err, "--format bolt is a view of its own; leave the other out");
	if (settings->binary && format != FORMAT_BOLT)
		return error_set(err, "--binary goes with --format bolt");
	if (settings->depth && !settings->calls && format != FORMAT_FOLDED)
		return error_set(err, "--depth goes with --calls or --format folded");
	if (settings->last && !settings->calls)
		return error_set(err, "--last goes with --calls");
	if (settings->entries && !has_rows)
		return error_set(err,
				 "-E limits the threads or the functions, and neither is shown");
	if (names_symbols(&settings->symbols) && !follows_code(settings))
		return error_set(err, "only --functions, --calls and --format bolt use symbols and "
				      "binaries");
	return 0;
}

static int run(void *state, const struct string_list *operands, struct error *err)
{
	struct settings *settings = state;
	struct job job = { .settings = settings };
	int result;

	if (check_settings(settings, err) || input_choose(&settings->input, operands, err))
		return -1;
	settings->input.rewindable = true;
	job.pass = pass_open(&settings->input, &settings->symbols, err);
	if (!job.pass)
		return -1;
	result = page_finish(&job.page, show(&job, err), err);
	if (result >= 0 && job.extracted.unit && !settings->input.quiet)
		tell_registers(&job.extracted);
	if (result >= 0)
		result = pass_conclude(job.pass);
	cs_flow_library_free(job.library);
	pass_free(job.pass);
	return result;
}

const struct command command_etm = {
	.name = "etm",
	.operands = "[CAPTURE]",
	.summary = "Attribute CoreSight trace to threads and functions",
	.examples =
		(const struct example[]){
			{ "etm", "trace by CPU, thread and exception level" },
			{ "etm --list -C 2",
			  "each change of thread on CPU 2, checked against the switches" },
			{ "etm --functions --symfs rootfs", "instructions by function" },
			{ "etm --calls --tid 1234 --last 50", "what one thread did last" },
			{ "etm --format bolt --binary server", "a profile for BOLT" },
			{ "etm --extract 1234 --output thread.bin",
			  "one thread's raw trace, for another decoder" },
			{ 0 },
		},
	.groups =
		(const struct option_group[]){
			{ "View", options, .offset = 0 },
			{ "Output", output_options, .offset = FIELD(output) },
			TASK_FILTER_GROUP(FIELD(filter)),
			{ "Binaries", symbol_option_table, .offset = FIELD(symbols) },
			{ "Input", input_option_table, .offset = FIELD(input) },
			{ 0 },
		},
	.settings_size = sizeof(struct settings),
	.run = run,
};
