#include "analyzer/modules/scheduler/context.h"

#include "decoders/aux_target.h"
#include "decoders/sched.h"

struct context {
	struct pass *pass;
	struct sched_decoder decoder;
	enum context_source wanted;
	struct context_facts facts;
	bool trace_follows_tasks;
	uint64_t last_switch_ns;
	struct timeline timeline;
};

static bool has_switch_records(const struct perf_meta *meta)
{
	vec_each(event, &meta->events)
		if ((*event)->attr.flags & PERF_ATTR_CONTEXT_SWITCH)
			return true;
	return false;
}

bool context_is_recorded(const struct pass *pass)
{
	return has_switch_records(pass->meta) ||
	       perf_meta_event(pass->meta, sched_tracepoint_names[SCHED_SWITCH]);
}

void context_listen(struct context *context, struct context_listener listener)
{
	vec_push(&context->timeline.listeners, listener);
}

const struct context_facts *context_facts(const struct context *context)
{
	return &context->facts;
}

static const struct thread *thread_of(const struct context *context, uint32_t id)
{
	return threads_get(&context->pass->threads, id);
}

uint32_t context_running(const struct context *context, int32_t cpu)
{
	return timeline_holder(&context->timeline, cpu);
}

struct thread_clock context_thread_clock(struct context *context, uint32_t thread, uint64_t now_ns)
{
	return thread_states_read(&context->timeline.states, thread_of(context, thread)->instance,
				  now_ns);
}

void context_saw_running(struct context *context, uint32_t thread, int32_t cpu, uint64_t now_ns)
{
	if ((context->facts.source == CONTEXT_SWITCH_RECORDS ||
	     context->facts.source == CONTEXT_SCHED_SWITCH) &&
	    !context->facts.unplaced)
		timeline_mark_running(&context->timeline, (struct sighting){ thread, cpu, now_ns });
}

/* Whether a record from `source` counts. One from a better source than any so far takes over. */
static bool follows(struct context *context, enum context_source source)
{
	enum context_source *present = &context->facts.source;

	if (context->wanted == CONTEXT_ANY ? *present == CONTEXT_ANY || source < *present
					   : source == context->wanted)
		*present = source;
	return *present == source;
}

static uint32_t identify(struct context *context, const struct sched_task *task, int32_t cpu)
{
	uint32_t id = threads_current(&context->pass->threads, task->pid, task->tid, cpu);

	if (task->comm.length)
		threads_offer_name(&context->pass->threads, id, task->comm.bytes,
				   task->comm.length);
	return id;
}

static struct sighting sighting_of(struct context *context, const struct perf_record *record,
				   const struct sched_task *task)
{
	return (struct sighting){ identify(context, task, record->cpu), record->cpu,
				  record->time_ns };
}

static void on_departure(struct context *context, const struct perf_record *record,
			 const struct sched_switch *event)
{
	enum slice_end end = event->preempted ? SLICE_PREEMPTED : SLICE_SLEPT;

	/* The idle task is always ready to run, but nobody would call it preempted. */
	timeline_depart(&context->timeline, sighting_of(context, record, &event->prev),
			event->prev.tid ? end : SLICE_LEFT, true);
	if (event->has_next)
		timeline_arrive(&context->timeline, sighting_of(context, record, &event->next));
}

/* Usually the record of the departure has already said who arrives. */
static void on_arrival(struct context *context, const struct perf_record *record,
		       const struct sched_switch *event)
{
	struct timeline *timeline = &context->timeline;
	struct sighting seen = sighting_of(context, record, &event->next);
	uint32_t holder = timeline_holder(timeline, record->cpu);
	int32_t tid = holder != NO_ID ? thread_of(context, holder)->tid : TID_UNKNOWN;

	if (holder != NO_ID && tid != event->next.tid && event->has_prev &&
	    tid == event->prev.tid) {
		timeline_depart(timeline, (struct sighting){ holder, seen.cpu, seen.time_ns },
				SLICE_LEFT, true);
	} else if (holder != NO_ID && timeline_continues(timeline, seen) != NO_ID &&
		   (event->has_prev || tid == event->next.tid)) {
		timeline_confirm(timeline, seen);
		return;
	}
	timeline_arrive(timeline, seen);
}

static void on_switch(struct context *context, const struct perf_record *record,
		      const struct sched_switch *event)
{
	bool per_task = !event->has_prev || !event->has_next;

	/* Slices that ITRACE_START began on CPUs cannot be ended by records that have none. */
	if (!context->facts.switches++ && record->cpu < 0)
		timeline_finish(&context->timeline, 0);
	context->facts.per_task |= per_task;
	context->last_switch_ns = MAX(context->last_switch_ns, record->time_ns);
	if (!record->time_ns || (record->cpu < 0 && !(per_task && record->tid > 0)))
		context->facts.unplaced++;
	else if (event->is_arrival)
		on_arrival(context, record, event);
	else
		on_departure(context, record, event);
	context->facts.has_cpus |= record->cpu >= 0;
}

/* With switch records this names a thread that was running already. Alone, each is an arrival. */
static void on_trace_start(struct context *context, const struct perf_record *record)
{
	struct perf_itrace_start start = perf_itrace_start_of(context->pass->meta, record);
	struct sighting seen = sighting_of(
		context, record, &(struct sched_task){ .pid = start.pid, .tid = start.tid });

	if (record->cpu < 0 || !record->time_ns)
		return;
	if (context->trace_follows_tasks && follows(context, CONTEXT_TRACE_STARTS)) {
		context->facts.switches++;
		context->facts.per_task = context->facts.has_cpus = true;
		timeline_arrive(&context->timeline, seen);
	} else if (context->facts.source == CONTEXT_SWITCH_RECORDS &&
		   (context->facts.has_cpus || !context->facts.switches) &&
		   context_running(context, record->cpu) == NO_ID) {
		timeline_arrive(&context->timeline, seen);
	}
}

/* COMM, EXIT and AUX, which a task writes while it runs. */
static void on_sign_of_life(struct context *context, const struct perf_record *record)
{
	struct timeline *timeline = &context->timeline;
	struct sighting seen;

	if (!record->time_ns || record->tid <= 0 || context->facts.source == CONTEXT_ANY)
		return;
	seen = sighting_of(context, record,
			   &(struct sched_task){ .pid = record->pid, .tid = record->tid });
	if (timeline_continues(timeline, seen) != NO_ID) {
		if (record->type == PERF_RECORD_COMM)
			timeline_confirm(timeline, seen);
		/* A task's own events are closed as it exits, so no record shows it leave. */
		else if (record->type == PERF_RECORD_EXIT && context->facts.per_task)
			timeline_depart(timeline, seen, SLICE_SLEPT, false);
		else if (context->facts.source == CONTEXT_TRACE_STARTS)
			timeline_depart(timeline, seen, SLICE_LEFT, false);
	}
	if (record->type == PERF_RECORD_EXIT && record->cpu < 0)
		timeline_exit(timeline, seen.thread);
}

static void feed_record(void *state, const struct perf_record *record)
{
	struct context *context = state;
	struct sched_switch event;

	switch (record->type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		event = sched_switch_of_record(context->pass->meta, record);
		if (follows(context, CONTEXT_SWITCH_RECORDS))
			on_switch(context, record, &event);
		break;
	case PERF_RECORD_ITRACE_START:
		on_trace_start(context, record);
		break;
	case PERF_RECORD_LOST:
		timeline_lose(&context->timeline, record->cpu);
		break;
	default:
		on_sign_of_life(context, record);
	}
}

static void on_sched_switch(struct context *context, const struct perf_record *record,
			    const struct sched_switch *event)
{
	if (!follows(context, CONTEXT_SCHED_SWITCH)) {
		/* It still names threads, which switch records do not. */
		if (record->tid == event->prev.tid)
			identify(context, &event->prev, record->cpu);
		return;
	}
	if (record->tid > 0 && record->tid != event->prev.tid)
		notes_add(&context->pass->warnings,
			  "%s: sched_switch numbers threads differently from the other records, as "
			  "in a PID namespace, so its threads may be misnamed",
			  context->pass->meta->name);
	on_switch(context, record, event);
}

static void on_wake(struct context *context, const struct perf_record *record,
		    const struct sched_task *woken, bool is_new)
{
	context->facts.has_wakeups |= !is_new;
	if (woken->tid > 0) {
		uint32_t thread = identify(context, woken, CPU_UNKNOWN);

		thread_states_wake(&context->timeline.states, thread_of(context, thread)->instance,
				   record->time_ns, is_new && context->facts.source != CONTEXT_ANY);
	}
}

static void feed_sample(void *state, const struct perf_record *record, unsigned which)
{
	struct context *context = state;
	struct sched_switch event;
	struct sched_task woken;

	if (which == SCHED_SWITCH && sched_decode_switch(&context->decoder, record, &event))
		on_sched_switch(context, record, &event);
	else if (which != SCHED_SWITCH &&
		 sched_decode_wake(&context->decoder, which, record, &woken))
		on_wake(context, record, &woken, which == SCHED_WAKEUP_NEW);
	else if (context->decoder.formats[which].is_bound)
		context->pass->unreadable++;
}

static void *create(struct pass *pass, const void *config, struct error *err)
{
	struct context *context = xcalloc(1, sizeof(*context));

	context->pass = pass;
	context->timeline.threads = &pass->threads;
	context->wanted = config ? *(const enum context_source *)config : CONTEXT_ANY;
	context->trace_follows_tasks = aux_follows_tasks(pass->meta);
	if (sched_decoder_init(&context->decoder, pass->meta, err))
		notes_add(&pass->warnings, "%s", err->message);
	if (has_switch_records(pass->meta))
		follows(context, CONTEXT_SWITCH_RECORDS);
	return context;
}

static int finish(void *state, UNUSED struct error *err)
{
	struct context *context = state;
	uint64_t end_ns = perf_reader_stats(context->pass->reader)->last_ns;

	/* Tracepoints are turned off before the records stop. */
	if (context->facts.source == CONTEXT_SCHED_SWITCH)
		end_ns = context->last_switch_ns;
	/* Where switches have gone unrecorded before, one may have at the end too. */
	if (context->timeline.gaps || context->facts.source == CONTEXT_TRACE_STARTS)
		end_ns = 0;
	timeline_finish(&context->timeline, end_ns);
	if (context->facts.source != CONTEXT_TRACE_STARTS)
		context->facts.gaps = context->timeline.gaps;
	return 0;
}

static void destroy(void *state)
{
	struct context *context = state;

	timeline_fini(&context->timeline);
	free(context);
}

const struct module context_module = {
	.name = "context",
	.events = sched_tracepoint_names,
	.record_types =
		(const uint32_t[]){ PERF_RECORD_SWITCH, PERF_RECORD_SWITCH_CPU_WIDE,
				    PERF_RECORD_ITRACE_START, PERF_RECORD_LOST, PERF_RECORD_COMM,
				    PERF_RECORD_EXIT, PERF_RECORD_AUX, 0 },
	.create = create,
	.feed_sample = feed_sample,
	.feed_record = feed_record,
	.finish = finish,
	.destroy = destroy,
};
