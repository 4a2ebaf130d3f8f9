#include "analyzer/engine/pass.h"

#include <sched.h>

#include "analyzer/engine/progress.h"
#include "decoders/lock_formats.h"
#include "formats/base/thread_pool.h"
#include "formats/output/units.h"
#include "formats/perf/records/sideband.h"

#define JOBS_MAX 64

#define ITEMS_AHEAD 8
#define USUAL_RECORD_SIZE 320
#define SPILL_MEMORY (32 * MIB)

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

struct listener {
	event_handler *handler;
	void *state;
};

struct routing {
	VEC(struct instance) instances;
	VEC(struct listener) by_kind[EVENT_KINDS]; /* for the run, each is ended by a zeroed one */
	struct routes *by_event;		   /* for whole samples */
	struct routes by_type[KEPT_TYPES + 1];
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
					       .until_ns = input->until_ns,
					       .threads = thread_count(input->jobs),
					       .formats_from = input->formats_from,
					       .guess_formats = infer_lock_formats };

	out_of_memory_blames(input->path);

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
	threads_init(&pass->threads, &pass->strings);
	event_decoder_init(&pass->decoder, pass->meta);
	pass->decoder.user_frames = true;
	pass->spill.memory_left = SPILL_MEMORY;
	stacks_init(&pass->stacks);
	blind_spots_init(&pass->blind, pass->meta);
	pass->routing = xcalloc(1, sizeof(*pass->routing));
	pass->routing->by_event = xcalloc(pass->meta->events.count, sizeof(struct routes));
	return pass;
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
	for (size_t i = 0; i < pass->meta->events.count; i++)
		vec_fini(&routing->by_event[i].list);
	for (size_t i = 0; i <= KEPT_TYPES; i++)
		vec_fini(&routing->by_type[i].list);
	for (size_t i = 0; i < EVENT_KINDS; i++)
		vec_fini(&routing->by_kind[i]);
	spill_fini(&pass->spill);
	vec_fini(&routing->instances);
	free(routing->by_event);
	free(routing);
	notes_fini(&pass->warnings);
	table_fini(&pass->cgroups);
	stacks_fini(&pass->stacks);
	blind_spots_fini(&pass->blind);
	threads_fini(&pass->threads);
	interner_fini(&pass->strings);
	symbolizer_free(pass->symbolizer);
	maps_free(pass->maps);
	perf_reader_free(pass->reader);
	event_decoder_fini(&pass->decoder);
	free(pass);
}

int pass_listen(struct pass *pass, enum event_kind kind, event_handler *handler, void *state,
		struct error *err)
{
	if (event_tracepoint(kind) && !pass_has_kind(pass, kind))
		return 0;
	if (event_decoder_want(&pass->decoder, kind, err))
		return -1;
	vec_push(&pass->routing->by_kind[kind], (struct listener){ handler, state });
	return 0;
}

void pass_listen_to_samples(struct pass *pass, const struct perf_event *event,
			    void (*handler)(void *state, const struct perf_record *record,
					    unsigned which),
			    void *state, unsigned which)
{
	vec_push(&pass->routing->by_event[event->index].list,
		 (struct route){ handler, NULL, state, which });
}

bool pass_has_kind(const struct pass *pass, enum event_kind kind)
{
	const struct perf_event *event = perf_meta_event(pass->meta, event_tracepoint(kind));

	return event && !perf_event_is_sampled(event);
}

void *pass_state(const struct pass *pass, const struct module *module)
{
	vec_each(instance, &pass->routing->instances)
		if (instance->module == module)
			return instance->state;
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
				pass_listen_to_samples(pass, *event, module->feed_sample, state,
						       which);
	for (const uint32_t *type = module->record_types; type && *type; type++)
		vec_push(&routing->by_type[MIN(*type, KEPT_TYPES)].list,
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

/* The history of user mappings grows with every process, and is of no use without user frames. */
static bool maps_want(const struct pass *pass, const struct perf_record *record)
{
	bool is_mmap = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	bool of_user_space = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_COMM ||
			     (is_mmap && (record->misc & PERF_CPUMODE_MASK) == PERF_CPUMODE_USER);

	return !of_user_space || pass->decoder.user_frames || pass->follows_code;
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

/* Every command decodes these, so that all find the same silences. */
#define HEARD_KINDS (1u << EVENT_LOCK_BEGIN | 1u << EVENT_LOCK_END | 1u << EVENT_SCHED_SWITCH)

/* The listeners to one kind of event, and the handler of the first. */
struct handlers {
	const struct listener *listeners;
	event_handler *first;
};

static ALWAYS_INLINE struct handlers handlers_of(const struct routing *routing, uint8_t kind)
{
	const struct listener *listeners = routing->by_kind[kind].items;

	return (struct handlers){ listeners, listeners->handler };
}

static ALWAYS_INLINE void feed_event(struct pass *pass, struct handlers handlers,
				     const struct event *event)
{
	const struct listener *listener = handlers.listeners;

	/* Time 0 has no effect, and spares a branch that cannot be predicted. */
	blind_spots_hear(&pass->blind, event->time_ns * (HEARD_KINDS >> event->kind & 1));
	handlers.first(listener->state, event);
	while (unlikely((++listener)->handler))
		listener->handler(listener->state, event);
}

static void feed_record(void *state, const struct event *whole)
{
	struct pass *pass = state;
	const struct perf_item *item = (const struct perf_item *)whole;
	const struct perf_record *record = item->record;
	struct event event;

	/* The first stacks are what a kernel's symbols are later checked against. */
	if (item->is_early)
		maps_take_probes(pass->maps, record);
	if (record->type != PERF_RECORD_SAMPLE)
		follow_sideband(pass, record);
	pass->record = record;
	if (event_decode_whole(&pass->decoder, record, &event, &pass->lock_flags))
		feed_event(pass, handlers_of(pass->routing, event.kind), &event);
	if (record->type == PERF_RECORD_SAMPLE)
		vec_each(route, &pass->routing->by_event[record->event].list)
			route->feed_sample(route->state, record, route->which);
	vec_each(route, &pass->routing->by_type[MIN(record->type, KEPT_TYPES)].list)
		if (route->which == record->type)
			route->feed_record(route->state, record);
	pass->record = pass->stacks.last_read = NULL;
}

/*
 * Which handler comes next cannot be predicted. It is looked up one event ahead, so that the CPU
 * learns of a wrong guess sooner.
 */
static NOINLINE void feed(struct pass *pass, struct perf_batch batch)
{
	const struct routing *routing = pass->routing;
	const struct perf_item *at = batch.items, *end = at + batch.count;

	if (batch.count > ITEMS_AHEAD) {
		for (struct handlers next = handlers_of(routing, at->kind); at < end - ITEMS_AHEAD;
		     at++) {
			struct handlers present = next;

			next = handlers_of(routing, at[1].kind);
			/* Another core may have written the items and their records. */
			prefetch_ahead(at);
			if (unlikely(at[ITEMS_AHEAD].kind == PERF_ITEM_RECORD))
				prefetch_object(at[ITEMS_AHEAD].record, USUAL_RECORD_SIZE);
			feed_event(pass, present, (const struct event *)at);
		}
	}
	for (; at < end; at++)
		feed_event(pass, handlers_of(routing, at->kind), (const struct event *)at);
}

static void ignore(UNUSED void *state, UNUSED const struct event *event)
{
}

static void count_unreadable(void *pass, UNUSED const struct event *event)
{
	((struct pass *)pass)->unreadable++;
}

static void add_gap(void *blind, const struct event *event)
{
	blind_spots_add_gap(blind, (const struct perf_gap *)event);
}

static void ask_for_records(struct pass *pass)
{
	static const uint32_t sideband[] = { PERF_RECORD_COMM,	 PERF_RECORD_FORK,
					     PERF_RECORD_EXIT,	 PERF_RECORD_MMAP,
					     PERF_RECORD_MMAP2,	 PERF_RECORD_KSYMBOL,
					     PERF_RECORD_CGROUP, PERF_RECORD_HEADER_BUILD_ID };
	struct routing *routing = pass->routing;
	struct event_decoder *decoder = &pass->decoder;
	struct error unused; /* a module that needs the format has said what is wrong with it */

	for (size_t type = 0; type <= KEPT_TYPES; type++)
		decoder->kept_types[type] = routing->by_type[type].list.count;
	for (size_t i = 0; i < ARRAY_SIZE(sideband); i++)
		decoder->kept_types[sideband[i]] = true;
	for (size_t i = 0; i < pass->meta->events.count; i++)
		decoder->plans[i].kept_whole =
			routing->by_event[i].list.count || decoder->kept_types[PERF_RECORD_SAMPLE];
	vec_push(&routing->by_kind[EVENT_RECORD], (struct listener){ feed_record, pass });
	vec_push(&routing->by_kind[EVENT_UNREADABLE], (struct listener){ count_unreadable, pass });
	vec_push(&routing->by_kind[EVENT_GAP], (struct listener){ add_gap, &pass->blind });
	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
		if (HEARD_KINDS >> kind & 1 && pass_has_kind(pass, kind))
			event_decoder_want(decoder, kind, &unused);
		if (!routing->by_kind[kind].count)
			vec_push(&routing->by_kind[kind], (struct listener){ ignore, NULL });
		(void)vec_add(&routing->by_kind[kind]);
	}
	event_decoder_attach(decoder, pass->reader);
}

static int read_all(struct pass *pass, struct error *err)
{
	struct progress progress;
	struct perf_batch batch;
	int more = 0;

	progress_init(&progress, !pass->input.quiet);
	while (!pass->stopped && (more = perf_reader_next(pass->reader, &batch, err)) > 0) {
		feed(pass, batch);
		progress_update(&progress, pass->reader);
	}
	progress_fini(&progress);
	thread_pool_stop(perf_reader_pool(pass->reader));
	return MIN(more, 0);
}

int pass_run(struct pass *pass, struct error *err)
{
	const struct routing *routing = pass->routing;

	ask_for_records(pass);
	if (read_all(pass, err))
		return -1;
	blind_spots_finish(&pass->blind, perf_reader_stats(pass->reader));
	vec_each(instance, &routing->instances)
		if (instance->module->finish && instance->module->finish(instance->state, err))
			return -1;
	if (pass->spill.problem)
		notes_add(&pass->warnings, "%s: %s", pass->meta->name, pass->spill.problem);
	if (pass->unreadable)
		notes_add(&pass->warnings, "%s: %s sample%s too short for the event's format",
			  pass->meta->name, as_count(pass->unreadable).text,
			  pass->unreadable == 1 ? " was" : "s were");
	return 0;
}

int pass_annotate(struct pass *pass, struct profile *profile, struct error *err)
{
	vec_each(instance, &pass->routing->instances)
		if (instance->module->annotate &&
		    instance->module->annotate(instance->state, profile, err))
			return -1;
	return 0;
}

bool pass_found_anything(const struct pass *pass)
{
	vec_each(instance, &pass->routing->instances)
		if (instance->module->found && instance->module->found(instance->state))
			return true;
	return false;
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
	       pass->unreadable || pass->flawed || blind_totals_any(&pass->blind.totals);
}

/* Lost records and a cut have warnings of their own, with counts and places. */
static void warn_of_blind_spots(struct pass *pass)
{
	for (enum blind_cause cause = 0; cause < BLIND_CAUSES; cause++) {
		if (!pass->blind.totals.count[cause] || cause == BLIND_LOST || cause == BLIND_CUT)
			continue;

		char *label = blind_cause_label(&pass->blind.totals, cause);

		notes_add(&pass->warnings, "%s: %s; %s", pass->meta->name, label,
			  blind_cause_remedy(cause));
		free(label);
	}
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
	warn_of_blind_spots(pass);
	notes_add_all(&pass->warnings, symbolizer_warnings(pass->symbolizer));
	return &pass->warnings;
}
