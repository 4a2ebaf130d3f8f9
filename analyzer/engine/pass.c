#include "analyzer/engine/pass.h"

#include <assert.h>
#include <sched.h>

#include "analyzer/engine/progress.h"
#include "analyzer/engine/streaks.h"
#include "decoders/lock_formats.h"
#include "formats/output/units.h"
#include "formats/perf/records/sideband.h"

#define JOBS_MAX 64

/* Record types from here up are of other recorders, and go only to those that ask for them. */
#define ROUTED_TYPES 128

struct instance {
	const struct module *module;
	void *state;
};

struct route {
	void (*feed_sample)(void *state, const struct perf_record *record, unsigned which);
	void (*feed_record)(void *state, const struct perf_record *record);
	void *state;
	unsigned which; /* the index among its events, or the type that it asked for */
};

struct routes {
	VEC(struct route) list;
};

struct routing {
	VEC(struct instance) instances;
	size_t first_active;	 /* those before it are of earlier runs */
	struct routes *by_event; /* for samples */
	struct routes by_type[ROUTED_TYPES + 1];
	struct streaks streaks;
	bool maps_saw_enough;
};

static unsigned thread_count(uint64_t jobs)
{
	cpu_set_t allowed;

	if (!jobs)
		jobs = sched_getaffinity(0, sizeof(allowed), &allowed) ? JOBS_MAX
								       : CPU_COUNT(&allowed);
	return MIN(jobs, JOBS_MAX);
}

struct pass *pass_open(const struct input_options *input, const struct symbol_options *symbols,
		       struct error *err)
{
	struct perf_reader_options options = { .file_order = input->file_order,
					       .rewindable = input->rewindable,
					       .threads = thread_count(input->jobs),
					       .formats_from = input->formats_from,
					       .guess_formats = infer_lock_formats };
	struct perf_reader *reader = perf_reader_open(input->path, &options, err);

	if (!reader)
		return NULL;

	struct pass *pass = pass_over(reader, input, symbols);

	if (!symbolizer_check(pass->symbolizer, err))
		return pass;
	pass_free(pass);
	return NULL;
}

struct pass *pass_over(struct perf_reader *reader, const struct input_options *input,
		       const struct symbol_options *symbols)
{
	struct pass *pass = xcalloc(1, sizeof(*pass));

	pass->input = *input;
	if (symbols)
		pass->symbol_options = *symbols;
	pass->symbol_options.spare_thread = thread_count(input->jobs) > 1;
	pass->reader = reader;
	pass->meta = perf_reader_meta(reader);
	pass->maps = maps_new(pass->meta);
	pass->symbolizer =
		symbolizer_new(pass->meta, pass->maps, &pass->symbol_options, input->path);
	threads_init(&pass->threads, &pass->strings, input->rewindable);
	stacks_init(&pass->stacks);
	pass->routing = xcalloc(1, sizeof(*pass->routing));
	pass->routing->by_event = xcalloc(pass->meta->events.count, sizeof(struct routes));
	return pass;
}

static void drop_routes(struct pass *pass)
{
	for (size_t i = 0; i < pass->meta->events.count; i++)
		vec_fini(&pass->routing->by_event[i].list);
	for (size_t i = 0; i <= ROUTED_TYPES; i++)
		vec_fini(&pass->routing->by_type[i].list);
}

void pass_free(struct pass *pass)
{
	if (!pass)
		return;

	struct routing *routing = pass->routing;

	while (routing->instances.count) {
		struct instance *last = &routing->instances.items[--routing->instances.count];

		last->module->destroy(last->state);
	}
	drop_routes(pass);
	streaks_fini(&routing->streaks);
	vec_fini(&routing->instances);
	free(routing->by_event);
	free(routing);
	notes_fini(&pass->warnings);
	table_fini(&pass->cgroups);
	stacks_fini(&pass->stacks);
	threads_fini(&pass->threads);
	interner_fini(&pass->strings);
	symbolizer_free(pass->symbolizer);
	maps_free(pass->maps);
	perf_reader_free(pass->reader);
	free(pass);
}

void *pass_state(const struct pass *pass, const struct module *module)
{
	const struct routing *routing = pass->routing;

	for (size_t i = routing->first_active; i < routing->instances.count; i++)
		if (routing->instances.items[i].module == module)
			return routing->instances.items[i].state;
	return NULL;
}

bool pass_has_events(const struct pass *pass, const struct module *module)
{
	for (size_t i = 0; module->events && module->events[i]; i++)
		if (perf_meta_event(pass->meta, module->events[i]))
			return true;
	return false;
}

static void add_routes(struct pass *pass, const struct module *module, void *state)
{
	struct routing *routing = pass->routing;

	for (unsigned which = 0; module->events && module->events[which]; which++)
		vec_each(event, &pass->meta->events)
			if (!strcmp((*event)->name, module->events[which]))
				vec_push(&routing->by_event[(*event)->index].list,
					 (struct route){ module->feed_sample, NULL, state, which });
	for (const uint32_t *type = module->record_types; type && *type; type++)
		vec_push(&routing->by_type[MIN(*type, ROUTED_TYPES)].list,
			 (struct route){ NULL, module->feed_record, state, *type });
}

void *pass_add(struct pass *pass, const struct module *module, const void *config,
	       struct error *err)
{
	void *state = pass_state(pass, module);

	if (state)
		return state;
	state = module->create(pass, config, err);
	if (state) {
		vec_push(&pass->routing->instances, (struct instance){ module, state });
		add_routes(pass, module, state);
	}
	return state;
}

uint32_t pass_cgroup_of(struct pass *pass, const struct perf_record *record)
{
	const struct perf_attr *attr = &pass->meta->events.items[record->event]->attr;
	struct perf_sample sample;
	struct error unused;

	if (!(attr->sample_type & PERF_SAMPLE_CGROUP) ||
	    perf_sample_parse(pass->meta, record, &sample, &unused) || !sample.cgroup)
		return NO_ID;
	return table_id(&pass->cgroups, &sample.cgroup);
}

/*
 * The mappings keep their history, so one reading of them serves every run. That of user space
 * grows with every process, and is of no use without user frames.
 */
static bool maps_want(const struct pass *pass, const struct perf_record *record)
{
	bool is_mmap = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	bool of_user_space = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_COMM ||
			     (is_mmap && (record->misc & PERF_CPUMODE_MASK) == PERF_CPUMODE_USER);

	return !pass->rewinds && !(of_user_space && pass->stacks.kernel_only);
}

static void follow_sideband(struct pass *pass, const struct perf_record *record)
{
	threads_feed(&pass->threads, pass->meta, record);
	if (maps_want(pass, record))
		maps_feed(pass->maps, record);
	if (record->type == PERF_RECORD_CGROUP) {
		struct perf_cgroup cgroup = perf_cgroup_of(pass->meta, record);

		table_get(&pass->cgroups, &cgroup.id)->path =
			intern_text(&pass->strings, cgroup.path.bytes, cgroup.path.length);
	}
}

static NOINLINE void feed_by_type(struct pass *pass, const struct perf_record *record)
{
	if (record->type != PERF_RECORD_SAMPLE)
		follow_sideband(pass, record);
	vec_each(route, &pass->routing->by_type[MIN(record->type, ROUTED_TYPES)].list)
		if (route->which == record->type)
			route->feed_record(route->state, record);
}

static void feed(struct pass *pass, struct perf_batch batch)
{
	const struct routes *by_event = pass->routing->by_event;
	struct streaks *streaks = &pass->routing->streaks;
	bool all_samples_wanted = pass->routing->by_type[PERF_RECORD_SAMPLE].list.count;

	for (size_t i = 0; i < batch.count; i++) {
		const struct perf_record *record = &batch.records[i];
		bool is_sample = record->type == PERF_RECORD_SAMPLE;

		if (record->type == PERF_RECORD_PAIRS) {
			streaks_add(streaks, record);
			continue;
		}
		if (streaks_are_due(streaks, record->time_ns))
			streaks_feed_until(streaks, record->time_ns);
		perf_batch_prefetch(batch, i);
		if (likely(is_sample && record->event != PERF_NO_EVENT)) {
			const struct route *route = by_event[record->event].list.items;

			for (size_t left = by_event[record->event].list.count; left;
			     left--, route++)
				route->feed_sample(route->state, record, route->which);
		}
		if (unlikely(!is_sample || all_samples_wanted))
			feed_by_type(pass, record);
	}
}

/* The first stacks are what a kernel's symbols are later checked against. */
static void show_samples_to_maps(struct pass *pass, struct perf_batch batch)
{
	bool *enough = &pass->routing->maps_saw_enough;

	for (size_t i = 0; i < batch.count && !*enough && !pass->rewinds; i++)
		if (batch.records[i].type == PERF_RECORD_SAMPLE)
			*enough = !maps_take_probes(pass->maps, &batch.records[i]);
}

/*
 * A pair has only the kernel's frames. It also counts its wait early, and so would give groups
 * other ids than a second run does.
 */
static void arrange_pairs(struct pass *pass)
{
	struct routing *routing = pass->routing;

	if (pass->input.rewindable || !pass->stacks.kernel_only ||
	    routing->by_type[PERF_RECORD_SAMPLE].list.count)
		return;
	vec_each(instance, &routing->instances) {
		struct pair_rule rule;

		if (!instance->module->offer_pairs ||
		    !instance->module->offer_pairs(instance->state, &rule) ||
		    routing->by_event[rule.first_event].list.count != 1 ||
		    routing->by_event[rule.second_event].list.count != 1)
			continue;
		rule.samples_left_whole = PROBE_SAMPLES;
		routing->streaks.feed = instance->module->feed_pairs;
		routing->streaks.state = instance->state;
		perf_reader_fold(pass->reader, &rule);
		return;
	}
}

static int read_all(struct pass *pass, struct error *err)
{
	struct progress progress;
	struct perf_batch batch;
	int more = 0;

	progress_init(&progress, !pass->input.quiet);
	while (!pass->stopped && (more = perf_reader_next(pass->reader, &batch, err)) > 0) {
		show_samples_to_maps(pass, batch);
		feed(pass, batch);
		progress_update(&progress, pass->reader);
	}
	streaks_feed_until(&pass->routing->streaks, TIME_NEVER);
	progress_fini(&progress);
	return MIN(more, 0);
}

int pass_run(struct pass *pass, struct error *err)
{
	const struct routing *routing = pass->routing;

	arrange_pairs(pass);
	if (read_all(pass, err))
		return -1;
	for (size_t i = routing->first_active; i < routing->instances.count; i++) {
		const struct instance *instance = &routing->instances.items[i];

		if (instance->module->finish && instance->module->finish(instance->state, err))
			return -1;
	}
	if (pass->unreadable && !pass->rewinds)
		notes_add(&pass->warnings, "%s: %s sample%s too short for the event's format",
			  pass->meta->name, as_count(pass->unreadable).text,
			  pass->unreadable == 1 ? " was" : "s were");
	return 0;
}

int pass_rewind(struct pass *pass, struct error *err)
{
	assert(pass->input.rewindable);
	notes_add_all(&pass->warnings, &perf_reader_stats(pass->reader)->warnings);
	drop_routes(pass);
	pass->routing->first_active = pass->routing->instances.count;
	pass->rewinds++;
	pass->stopped = false;
	threads_rewind(&pass->threads);
	return perf_reader_rewind(pass->reader, err);
}

const char *pass_first_damage(const struct pass *pass)
{
	const struct reader_stats *stats = perf_reader_stats(pass->reader);

	if (!stats->damaged || !stats->warnings.lines.count)
		return NULL;
	/* Missing formats are found first, but only follow from damage that has a place. */
	vec_each(line, &stats->warnings.lines)
		if (strstr(*line, ": offset 0x"))
			return *line;
	return stats->warnings.lines.items[0];
}

bool pass_is_flawed(const struct pass *pass)
{
	const struct reader_stats *stats = perf_reader_stats(pass->reader);

	return stats->damaged || stats->bad_records || stats->lost || stats->loss.count ||
	       pass->unreadable || pass->flawed;
}

const struct notes *pass_warnings(struct pass *pass)
{
	const struct reader_stats *stats = perf_reader_stats(pass->reader);

	notes_add_all(&pass->warnings, &stats->warnings);
	if (stats->lost)
		notes_add(&pass->warnings,
			  "%s: %s record%s lost while recording; `plockan info` says where, and a "
			  "larger `perf record -m` avoids it",
			  pass->meta->name, as_count(stats->lost).text,
			  stats->lost == 1 ? " was" : "s were");
	notes_add_all(&pass->warnings, symbolizer_warnings(pass->symbolizer));
	return &pass->warnings;
}
