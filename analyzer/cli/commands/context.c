/* plockan context: which thread ran on which CPU, and when. */
#include "analyzer/render/context.h"

#include "analyzer/cli/commands/common.h"
#include "formats/base/numbers.h"

#define DEFAULT_THREADS 20

struct moments {
	struct moment *items;
	size_t count;
};

struct settings {
	struct query query;
	struct output_options output;
	enum context_source source;
	bool list;
	struct moments moments;
	uint64_t entries;
};

static int option_source(void *field, const struct option_use *use, struct error *err)
{
	static const enum context_source sources[] = { CONTEXT_ANY, CONTEXT_SWITCH_RECORDS,
						       CONTEXT_SCHED_SWITCH };
	const char *name = use->text;
	int index;

	/* The other names that the two go by. */
	if (!strcmp(name, "switch"))
		name = "records";
	if (!strcmp(name, "sched") || !strcmp(name, "sched:sched_switch"))
		name = "sched_switch";
	index = choice_find(use->option->choices, name, err);
	if (index < 0)
		return -1;
	*(enum context_source *)field = sources[index];
	return 0;
}

static int option_moment(void *field, const struct option_use *use, struct error *err)
{
	struct moments *moments = field, old = *moments;
	size_t length = strcspn(use->text, "@");
	uint64_t cpu, time_ns;

	if (!use->text[length] ||
	    !parse_unsigned(pool_copy(use->pool, use->text, length), 10, &cpu) ||
	    cpu >= PERF_MAX_CPUS || !parse_seconds(use->text + length + 1, &time_ns))
		return error_set(err, "'%s' is not a CPU and a time in seconds, such as 2@25.4101",
				 use->text);
	moments->items = pool_alloc(use->pool, (old.count + 1) * sizeof(*old.items));
	if (old.count)
		memcpy(moments->items, old.items, old.count * sizeof(*old.items));
	moments->items[moments->count++] =
		(struct moment){ .cpu = (int32_t)cpu, .time_ns = time_ns, .thread = NO_ID };
	return 0;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct cli_option options[] = {
	{ 0, "list", NULL, "list each turn of a thread on a CPU, instead of the totals",
	  option_flag, .offset = FIELD(list) },
	{ 0, "at", "CPU@TIME", "show only the thread that ran on CPU at TIME, in seconds",
	  option_moment, FIELD(moments), .repeats = true },
	{ 0, "source", "SOURCE", "where to read context switches from", option_source,
	  FIELD(source),
	  .choices = (const char *const[]){ "auto", "records", "sched_switch", NULL } },
	{ 'E', "entries", "N", "show N threads (default: 20 in text, else all)", option_count,
	  .offset = FIELD(entries) },
	{ 0 },
};

struct job {
	struct settings *settings;
	struct pass *pass;
	struct context *context;
	struct page page;
	struct jw json;
	struct sheet *slices;
};

static int check_switches(const struct job *job, struct error *err)
{
	const struct context_facts *facts = context_facts(job->context);
	const struct reader_stats *stats = perf_reader_stats(job->pass->reader);
	const char *name = job->pass->meta->name;
	bool needs_cpus =
		job->settings->moments.count || job->settings->query.filter.task.cpus.count;

	if (facts->switches && !facts->has_cpus && needs_cpus)
		return error_set(err,
				 "%s: its switches do not say which CPU; record with --sample-cpu",
				 name);
	if (facts->switches > facts->unplaced)
		return 0;
	if (stats->damaged && stats->warnings.lines.count)
		return error_set(err, "%s; what is left has no context switches",
				 stats->warnings.lines.items[0]);
	if (facts->unplaced)
		return error_set(err,
				 "%s: its switches have no time or no CPU; record with "
				 "-T --sample-cpu",
				 name);
	if (job->settings->source == CONTEXT_SCHED_SWITCH)
		return error_set(err,
				 "%s: it has no sched:sched_switch samples; record with "
				 "`perf record -a -e sched:sched_switch`",
				 name);
	return error_set(
		err, "%s: it has no %s; record with `perf record -a --switch-events`", name,
		job->settings->source == CONTEXT_ANY ? "context switches" : "switch records");
}

static int read_switches(struct job *job, struct error *err)
{
	return pass_run(job->pass, err) ? -1 : check_switches(job, err);
}

static void write_source(const struct job *job)
{
	if (job->page.format == FORMAT_JSON)
		jw_string(job->page.json, "source",
			  context_source_name(context_facts(job->context)->source));
}

static int open_page(struct job *job, struct error *err)
{
	if (page_open(&job->page, &job->json, &job->settings->output, "context", err))
		return -1;
	page_name_filters(&job->page, job->settings->query.filter.task.as_typed);
	return 0;
}

static int show_totals(struct job *job, struct error *err)
{
	const struct settings *settings = job->settings;
	const struct cpu_usage *usage =
		pass_add(job->pass, &cpu_usage_module, &settings->query, err);
	uint64_t most = settings->output.format == FORMAT_TEXT ? DEFAULT_THREADS : SIZE_MAX;

	if (!usage || read_switches(job, err))
		return -1;
	context_write_totals(&job->page, usage, &job->pass->threads,
			     settings->entries ? MIN(settings->entries, SIZE_MAX) : most);
	return 0;
}

static void list_slice(void *state, const struct cpu_slice *slice)
{
	struct job *job = state;

	if (!task_filter_allows_slice(&job->settings->query.filter.task, &job->pass->threads,
				      slice))
		return;
	context_write_slice(job->slices, &job->pass->threads, slice);
	job->pass->stopped = out_stopped(job->page.out);
}

static int show_slices(struct job *job, struct error *err)
{
	int result;

	job->slices = context_open_slices(&job->page);
	context_listen(job->context,
		       (struct context_listener){ .slice = list_slice, .context = job });
	result = read_switches(job, err);
	sheet_end(job->slices);
	write_source(job);
	return result;
}

/* A later slice that starts at the very moment replaces the one that ends there. */
static void match_moments(void *state, const struct cpu_slice *slice)
{
	const struct job *job = state;
	const struct moments *moments = &job->settings->moments;
	bool ends_unseen = slice->end == SLICE_OPEN || slice->end == SLICE_CUT;

	for (struct moment *at = moments->items; at < moments->items + moments->count; at++) {
		if (at->cpu != slice->cpu || at->time_ns < slice->start_ns ||
		    at->time_ns > slice->end_ns || (at->time_ns == slice->end_ns && !ends_unseen))
			continue;
		at->slice = *slice;
		at->thread = slice->became != NO_ID && at->time_ns >= slice->became_ns
				     ? slice->became
				     : slice->thread;
	}
}

static void name_as_of_then(const struct threads *threads, struct moment *at)
{
	const struct thread *thread = threads_get(threads, at->thread);
	uint32_t then = threads_at(threads, thread->tid, at->cpu, at->time_ns);

	if (then != NO_ID && threads_get(threads, then)->instance == thread->instance)
		at->thread = then;
}

static int show_moments(struct job *job, struct error *err)
{
	const struct moments *moments = &job->settings->moments;

	threads_keep_history(&job->pass->threads);
	context_listen(job->context,
		       (struct context_listener){ .slice = match_moments, .context = job });
	if (read_switches(job, err))
		return -1;
	for (size_t i = 0; i < moments->count; i++)
		if (moments->items[i].thread != NO_ID)
			name_as_of_then(&job->pass->threads, &moments->items[i]);
	context_write_moments(&job->page, &job->pass->threads, moments->items, moments->count);
	write_source(job);
	return 0;
}

static int check_settings(const struct settings *settings, struct error *err)
{
	if (settings->moments.count &&
	    (settings->list || !filter_is_empty(&settings->query.filter)))
		return error_set(err,
				 "--at names its own CPU and time, so it goes with neither --list "
				 "nor a filter");
	if (settings->entries && (settings->list || settings->moments.count))
		return error_set(err,
				 "-E limits the table of threads, which --list and --at replace");
	return 0;
}

static int show(struct job *job, struct error *err)
{
	const struct settings *settings = job->settings;

	job->context = pass_add(job->pass, &context_module, &settings->source, err);
	if (!job->context || open_page(job, err) ||
	    time_windows_resolve(&settings->query.filter.task.time, job->pass->reader, err))
		return -1;
	if (settings->moments.count)
		return show_moments(job, err);
	return settings->list ? show_slices(job, err) : show_totals(job, err);
}

static int run(void *state, const struct string_list *operands, struct error *err)
{
	struct settings *settings = state;
	struct job job = { .settings = settings };
	int result;

	if (check_settings(settings, err) || input_choose(&settings->query.input, operands, err))
		return -1;
	settings->query.input.rewindable = settings->query.filter.task.time.relative;
	job.pass = pass_open(&settings->query.input, NULL, err);
	if (!job.pass)
		return -1;
	result = page_finish(&job.page, show(&job, err), err);
	if (result >= 0)
		result = pass_conclude(job.pass);
	pass_free(job.pass);
	return result;
}

const struct command command_context = {
	.name = "context",
	.operands = "[CAPTURE]",
	.summary = "Show which thread ran on each CPU, and when",
	.examples =
		(const struct example[]){
			{ "context", "run time, switches and migrations by CPU and by thread" },
			{ "context --list -C 2", "every thread that ran on CPU 2, in order" },
			{ "context --at 2@25.4101", "who ran on CPU 2 at that second" },
			{ 0 },
		},
	.groups =
		(const struct option_group[]){
			{ "View", options, .offset = 0 },
			{ "Output", output_option_table, .offset = FIELD(output) },
			TASK_FILTER_GROUP(FIELD(query.filter.task)),
			{ "Input", input_option_table, .offset = FIELD(query.input) },
			{ 0 },
		},
	.settings_size = sizeof(struct settings),
	.run = run,
};
