#include "analyzer/analysis/replay.h"

#include "analyzer/analysis/ordered_waits.h"
#include "analyzer/model/hold_interval.h"
#include "analyzer/modules/plugins/plugin.h"
#include "decoders/tracepoint.h"

struct replay {
	struct plugin *plugin;
	const struct profile *profile;
	const struct plockan_stack **stacks; /* by id; each is made when it is first needed */
	struct ordered_waits waits;
	struct detail_scan slices;
	struct row_scan samples;
};

/* Each of these two starts with what the reducer sees, so that its functions can find the rest. */
struct sample {
	struct plockan_sample outside;
	const struct perf_meta *meta;
	struct perf_record record; /* only its event and its payload */
};

struct wait_with_holds {
	struct plockan_wait outside;
	struct replay *replay;
	struct plockan_hold *hold;
};

void query_for_replay(struct query *query)
{
	if (!query->plugins.count)
		return;
	query_for_details(query, DETAIL_HOLDS);
	query->user_frames = true;
}

static bool takes_waits(const struct plockan_reducer *reducer)
{
	return reducer->wait || reducer->incomplete_wait;
}

unsigned replay_details(const struct analysis *analysis)
{
	const struct plugins *plugins = analysis_state(analysis, &plugins_module);
	unsigned kinds = 0;

	for (size_t i = 0; plugins && i < plugins->all.count; i++) {
		const struct plockan_reducer *reducer = &plugins->all.items[i]->outside;

		kinds |= (takes_waits(reducer) && reducer->version > 1 ? DETAIL_HOLDS : 0) |
			 (reducer->slice ? DETAIL_SLICES : 0) |
			 (reducer->context ? DETAIL_CONTEXTS : 0);
	}
	return kinds;
}

static struct plockan_task task_of(const struct replay *replay, uint32_t id, int32_t cpu)
{
	const struct thread *thread = &replay->profile->threads.items[id];

	return (struct plockan_task){ thread->pid, thread->tid, cpu, thread->comm };
}

static const char *cgroup_of(const struct replay *replay, uint32_t id)
{
	return id == NO_ID ? NULL : replay->profile->cgroups.items[id];
}

static const struct plockan_stack *stack_of(struct replay *replay, uint32_t id)
{
	if (replay->stacks[id])
		return replay->stacks[id];

	const struct stack *stack = &replay->profile->stacks.items[id];
	struct pool *pool = &replay->plugin->pool;
	const struct plockan_frame **frames =
		pool_alloc(pool, stack->depth * sizeof(const struct plockan_frame *));
	struct plockan_stack outside = { id, stack->depth, frames, stack->caller };

	for (size_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = stack_frame(replay->profile, stack, i);
		struct plockan_frame copy = { frame->address, frame->function, frame->module,
					      frame->file,    frame->line,     frame->user,
					      frame->inlined };

		frames[i] = pool_copy(pool, &copy, sizeof(copy));
	}
	return replay->stacks[id] = pool_copy(pool, &outside, sizeof(outside));
}

static const struct trace_field *field_of(const struct sample *sample, const char *name)
{
	const struct perf_event *event = sample->meta->events.items[sample->record.event];
	const struct trace_field *field = trace_format_field(event->format, name);

	return field && (uint64_t)field->offset + field->size <= sample->record.raw_size ? field
											 : NULL;
}

static bool read_number(const struct plockan_sample *outside, const char *name, int64_t *value)
{
	const struct sample *sample = (const struct sample *)outside;
	const struct trace_field *field = field_of(sample, name);

	if (!field || field->kind != TRACE_FIELD_NUMBER)
		return false;
	*value = field->is_signed
			 ? tracepoint_int(&sample->record, field, sample->meta->swap)
			 : (int64_t)tracepoint_uint(&sample->record, field, sample->meta->swap);
	return true;
}

static bool read_text(const struct plockan_sample *outside, const char *name, const char **text,
		      size_t *length)
{
	const struct sample *sample = (const struct sample *)outside;
	const struct trace_field *field = field_of(sample, name);

	if (!field || field->kind == TRACE_FIELD_NUMBER)
		return false;

	struct perf_text found =
		payload_text(payload_of(&sample->record, sample->meta->swap), field);

	*text = found.bytes;
	*length = found.length;
	return true;
}

/* The row is a copy, since reading its payload may turn the page that it was on. */
static void give_sample(struct replay *replay, struct sample_row row)
{
	const struct plugin *plugin = replay->plugin;
	const uint8_t *payload = row.payload_size
					 ? row_scan_next(&replay->samples, payload_row_size(&row))
					 : (const uint8_t *)"";

	if (!filter_allows_site(plugin->filter, replay->profile, row.stack, row.cgroup))
		return;

	struct sample sample = {
		{ row.time_ns, task_of(replay, row.thread, row.cpu), row.which, read_number,
		  read_text, stack_of(replay, row.stack), cgroup_of(replay, row.cgroup) },
		plugin->pass->meta,
		{ .bytes = payload, .event = row.event, .raw_size = row.payload_size },
	};

	plugin->outside.sample(plugin->state, &sample.outside);
}

static const struct plockan_hold *next_hold(const struct plockan_wait *outside)
{
	const struct wait_with_holds *wait = (const struct wait_with_holds *)outside;
	struct hold_row row;

	if (!ordered_next_hold(&wait->replay->waits, &row))
		return NULL;
	*wait->hold = (struct plockan_hold){ row.begin_ns,
					     row.end_ns,
					     task_of(wait->replay, row.thread, CPU_UNKNOWN),
					     stack_of(wait->replay, row.stack),
					     holder_evidence_name(row.evidence),
					     activity_name(row.activity),
					     row.shared };
	return wait->hold;
}

static void give_wait(struct replay *replay, const struct wait *wait)
{
	const struct plugin *plugin = replay->plugin;
	const struct lock_name *lock = &replay->profile->locks.items[wait->lock].name;
	void (*take)(void *, const struct plockan_wait *) =
		wait->state == WAIT_COMPLETED ? plugin->outside.wait
					      : plugin->outside.incomplete_wait;

	if (!take)
		return;

	struct plockan_hold hold;
	struct wait_with_holds given = {
		{ .begin_ns = wait->begin_ns,
		  .end_ns = wait->end_ns,
		  .task = task_of(replay, wait->thread, wait->cpu),
		  .address = wait->address,
		  .type = lock_type_name(wait->type),
		  .mode = lock_mode_name(wait->mode),
		  .ret = wait->ret,
		  .state = wait_state_name(wait->state),
		  .lock_name = lock->name,
		  .lock_class = lock->class,
		  .stack = stack_of(replay, wait->stack),
		  .cgroup = cgroup_of(replay, wait->cgroup),
		  .spin_ns = wait->spin_ns,
		  .end_maybe_lost = wait->end_maybe_lost,
		  .next_hold = next_hold },
		replay,
		&hold,
	};

	take(plugin->state, &given.outside);
}

static void give_slice(const struct replay *replay, const struct slice_row *slice)
{
	struct plockan_slice outside = { slice->start_ns, slice->end_ns,
					 task_of(replay, slice->thread, slice->cpu) };

	replay->plugin->outside.slice(replay->plugin->state, &outside);
}

static void give_context(void *context, int32_t cpu, const struct etm_change *change)
{
	const struct plugin *plugin = context;
	const struct etm_who *who = &change->who;
	struct plockan_context outside = {
		change->time_ns,
		{ who->pid, who->tid <= INT32_MAX ? (int32_t)who->tid : -1, cpu, who->comm },
		etm_verdict_name(change->verdict),
	};

	plugin->outside.context(plugin->state, &outside);
}

static void give_recording(const struct plugin *plugin, const struct recording *recording)
{
	struct plockan_recording outside = { recording->name, recording->host, recording->kernel,
					     recording->first_ns, recording->last_ns };

	if (plugin->outside.recording)
		plugin->outside.recording(plugin->state, &outside);
}

/* Some causes hide events at all times, and so have no place in the list of spots. */
static void give_blind_spots(const struct plugin *plugin, const struct profile *profile)
{
	const struct recording *recording = profile->recordings.items;
	void (*take)(void *, const struct plockan_blind_spot *) = plugin->outside.blind_spot;

	if (!take)
		return;
	for (enum blind_cause cause = BLIND_TIMED_CAUSES; cause < BLIND_CAUSES; cause++)
		if (recording->blind_spots.count[cause])
			take(plugin->state, &(struct plockan_blind_spot){
						    blind_cause_name(cause), CPU_UNKNOWN,
						    recording->first_ns, recording->last_ns });
	vec_each(spot, &profile->blind_spots)
		take(plugin->state,
		     &(struct plockan_blind_spot){ blind_cause_name(spot->cause),
						   MAX(spot->cpu, CPU_UNKNOWN),
						   MAX(spot->start_ns, recording->first_ns),
						   MIN(spot->end_ns, recording->last_ns) });
}

/* Merges the three tables, in which a wait or a slice has its place at its end. */
static void give_in_time_order(struct replay *replay)
{
	const struct plockan_reducer *reducer = &replay->plugin->outside;
	const struct sample_row *sample = row_scan_next(&replay->samples, sizeof(*sample));
	const struct slice_row *slice = reducer->slice ? detail_next_slice(&replay->slices) : NULL;
	const struct wait *wait = takes_waits(reducer) ? ordered_next_wait(&replay->waits) : NULL;

	while (wait || sample || slice) {
		if (wait && (!sample || wait->end_ns <= sample->time_ns) &&
		    (!slice || wait->end_ns <= slice->end_ns)) {
			give_wait(replay, wait);
			wait = ordered_next_wait(&replay->waits);
		} else if (sample && (!slice || sample->time_ns <= slice->end_ns)) {
			give_sample(replay, *sample);
			sample = row_scan_next(&replay->samples, sizeof(*sample));
		} else if (slice) {
			give_slice(replay, slice);
			slice = detail_next_slice(&replay->slices);
		}
	}
}

static int replay_to(struct plugin *plugin, const struct details *details, struct error *err)
{
	const struct profile *profile = &details->analysis->profile;
	struct replay replay = {
		.plugin = plugin,
		.profile = profile,
		.stacks = xcalloc(profile->stacks.count, sizeof(const struct plockan_stack *)),
		.slices = details_scan(details),
		.samples.table = &plugin->samples,
	};

	if (takes_waits(&plugin->outside))
		ordered_waits_init(&replay.waits, details);
	give_recording(plugin, profile->recordings.items);
	give_blind_spots(plugin, profile);
	give_in_time_order(&replay);
	if (plugin->outside.context)
		details_visit_contexts(details, give_context, plugin);
	ordered_waits_fini(&replay.waits);
	detail_scan_fini(&replay.slices);
	row_scan_fini(&replay.samples);
	free(replay.stacks);
	return plugin_finish(plugin, err);
}

int replay_to_plugins(const struct details *details, struct error *err)
{
	const struct plugins *plugins = analysis_state(details->analysis, &plugins_module);

	for (size_t i = 0; plugins && i < plugins->all.count; i++)
		if (replay_to(plugins->all.items[i], details, err))
			return -1;
	return 0;
}
