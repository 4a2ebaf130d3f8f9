#include "analyzer/modules/scheduler/context.h"

#include "analyzer/modules/scheduler/mutex_sleepers.h"
#include "decoders/aux_target.h"

struct context {
	struct pass *pass;
	enum context_source wanted;
	struct context_facts facts;
	bool trace_follows_tasks;
	int usual_flags; /* EVENT_HAS_OTHER of the last switch record with a CPU, or -1 */
	uint64_t last_switch_ns;
	struct timeline timeline;
	struct row_table slices;
	struct mutex_sleepers sleepers;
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
	return has_switch_records(pass->meta) || pass_has_kind(pass, EVENT_SCHED_SWITCH);
}

void context_listen(struct context *context, struct context_listener listener)
{
	timeline_listen(&context->timeline, listener);
}

static void keep_slice(void *table, const struct cpu_slice *slice)
{
	*(struct slice_row *)row_table_add(table, sizeof(struct slice_row)) =
		(struct slice_row){ slice->start_ns, slice->end_ns, slice->cpu, slice->thread };
}

void context_keep_slices(struct context *context)
{
	context->slices.spill = &context->pass->spill;
	context_listen(context, (struct context_listener){ .slice = keep_slice,
							   .context = &context->slices });
}

const struct row_table *context_slices(const struct context *context)
{
	return &context->slices;
}

uint64_t context_run_ns(const struct context *context)
{
	return context->timeline.run_ns;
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

bool context_sees_every_cpu(const struct context *context)
{
	const struct perf_meta *meta = context->pass->meta;

	return meta->cpus_online && !meta->target.omits_cpus &&
	       context->timeline.running >= meta->cpus_online;
}

struct thread_states *context_states(struct context *context)
{
	return &context->timeline.states;
}

const struct thread_clock *context_thread_clock(struct context *context, uint32_t thread,
						uint64_t now_ns)
{
	return thread_states_read(&context->timeline.states, thread_of(context, thread)->instance,
				  now_ns);
}

/* Whether a switch would show the thread leave its CPU. */
static bool sees_departure(const struct context *context, const struct thread *thread)
{
	return (context->facts.source == CONTEXT_SWITCH_RECORDS ||
		context->facts.source == CONTEXT_SCHED_SWITCH) &&
	       !context->facts.unplaced && thread->tid != TID_UNKNOWN;
}

const struct thread_clock *context_saw_running(struct context *context, uint32_t thread,
					       int32_t cpu, uint64_t now_ns)
{
	const struct thread *writer = thread_of(context, thread);
	struct instance_state *state =
		instance_state_of(&context->timeline.states, writer->instance);

	if (likely(sees_departure(context, writer)))
		instance_mark_running(state, now_ns, cpu);
	else
		advance_clock(state, now_ns);
	return &state->clock;
}

bool context_check_running(struct context *context, uint32_t thread, int32_t cpu, uint64_t now_ns)
{
	const struct thread *writer = thread_of(context, thread);
	struct instance_state *state =
		instance_state_of(&context->timeline.states, writer->instance);

	if (likely(state->clock.state == THREAD_RUNNING))
		return likely(state->clock.cpu == cpu) || (state->clock.cpu | cpu) < 0;
	if (state->clock.state != THREAD_UNKNOWN)
		return false;
	if (sees_departure(context, writer))
		instance_mark_running(state, now_ns, cpu);
	return true;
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

static NOINLINE void offer_name(struct context *context, uint32_t thread, uint32_t name)
{
	struct interned text = shared_interner_get(&context->pass->decoder.names, name);

	threads_offer_name(&context->pass->threads, thread, text.bytes, text.size);
}

/* `name` is the one that a tracepoint gave the task, or NO_ID. */
static ALWAYS_INLINE uint32_t identify(struct context *context, int32_t pid, int32_t tid,
				       int32_t cpu, uint32_t name)
{
	uint32_t id = threads_current(&context->pass->threads, pid, tid, cpu);

	if (name != NO_ID && unlikely(!thread_of(context, id)->comm))
		offer_name(context, id, name);
	return id;
}

static struct sighting sighting_of(struct context *context, const struct perf_record *record,
				   int32_t pid, int32_t tid)
{
	return (struct sighting){ identify(context, pid, tid, record->cpu, NO_ID), record->cpu,
				  record->time_ns };
}

static uint32_t identify_leaver(struct context *context, const struct event *event)
{
	uint32_t id = identify(context, event->pid, event->tid, event->cpu, NO_ID);

	if (event->kind != EVENT_SCHED_SWITCH || likely(thread_of(context, id)->comm))
		return id;
	return identify(context, event->pid, event->tid, event->cpu,
			leaver_name_of(context->pass, event));
}

/* A tracepoint gives no pids, so the other task has one only if it is the writer itself. */
static ALWAYS_INLINE uint32_t identify_other(struct context *context, const struct event *event,
					     int32_t cpu)
{
	return identify(context, event->other_tid == event->tid ? event->pid : TID_UNKNOWN,
			event->other_tid, cpu, event->other_name);
}

/* The idle task is always ready to run, but nobody would call it preempted. */
static ALWAYS_INLINE enum slice_end slice_end_of(const struct context *context,
						 const struct event *event)
{
	static const enum slice_end by_idle_and_preempted[2][2] = {
		{ SLICE_SLEPT, SLICE_PREEMPTED },
		{ SLICE_LEFT, SLICE_LEFT },
	};
	bool preempted = event->flags & EVENT_PREEMPTED;
	bool could_run = !sleeps_on_mutex(&context->sleepers, event->tid);

	return by_idle_and_preempted[!event->tid][preempted & could_run];
}

/* These two take the short way, if they can; see timeline_usual_cpu. */
static ALWAYS_INLINE bool try_arrive(struct context *context, struct open_slice *open,
				     const struct event *event, int32_t pid, int32_t tid)
{
	const struct recent_tid *who =
		threads_recent(&context->pass->threads, pid, tid, event->cpu);

	return likely(who) &&
	       timeline_try_arrive(&context->timeline, open, who, event->cpu, event->time_ns);
}

static ALWAYS_INLINE bool try_depart(struct context *context, struct open_slice *open,
				     const struct event *event)
{
	const struct recent_tid *who =
		threads_recent(&context->pass->threads, event->pid, event->tid, event->cpu);

	return likely(who) && timeline_try_depart(&context->timeline, open, who, event->cpu,
						  event->time_ns, slice_end_of(context, event));
}

/* For a departure that says who is next. */
static NOINLINE void start_other(struct context *context, const struct event *event)
{
	struct open_slice *open =
		timeline_usual_cpu(&context->timeline, event->cpu, event->time_ns);
	uint32_t thread =
		event->kind == EVENT_SCHED_SWITCH
			? identify_other(context, event, event->cpu)
			: identify(context, event->other_pid, event->other_tid, event->cpu, NO_ID);

	if (!open || !try_arrive(context, open, event, TID_UNKNOWN, event->other_tid))
		timeline_arrive(&context->timeline,
				(struct sighting){ thread, event->cpu, event->time_ns });
}

static void on_departure(struct context *context, const struct event *event)
{
	struct open_slice *open =
		timeline_usual_cpu(&context->timeline, event->cpu, event->time_ns);
	struct sighting seen = { identify_leaver(context, event), event->cpu, event->time_ns };

	if (!open || !try_depart(context, open, event))
		timeline_depart(&context->timeline, seen, slice_end_of(context, event), true);
	if (event->flags & EVENT_HAS_OTHER)
		start_other(context, event);
}

/* The record of the departure may have said already who arrives, perhaps under another name. */
static void on_arrival(struct context *context, const struct event *event)
{
	struct timeline *timeline = &context->timeline;
	struct sighting seen = { identify(context, event->pid, event->tid, event->cpu, NO_ID),
				 event->cpu, event->time_ns };
	uint32_t holder = timeline_holder(timeline, event->cpu);

	if (holder != NO_ID) {
		int32_t tid = thread_of(context, holder)->tid;
		bool has_prev = event->flags & EVENT_HAS_OTHER;

		if (tid != event->tid && has_prev && tid == event->other_tid)
			timeline_depart(timeline,
					(struct sighting){ holder, seen.cpu, seen.time_ns },
					SLICE_LEFT, true);
		else if ((has_prev || tid == event->tid) && timeline_confirm(timeline, seen))
			return;
	}
	timeline_arrive(timeline, seen);
}

static void on_switch(struct context *context, const struct event *event)
{
	bool per_task = !(event->flags & EVENT_HAS_OTHER);

	/* Slices that ITRACE_START began on CPUs cannot be ended by records that have none. */
	if (unlikely(!context->facts.switches++) && event->cpu < 0)
		timeline_finish(&context->timeline, 0);
	context->facts.per_task |= per_task;
	context->facts.has_cpus |= event->cpu >= 0;
	if (unlikely(!event->time_ns || (event->cpu < 0 && !(per_task && event->tid > 0))))
		context->facts.unplaced++;
	else if (event->kind == EVENT_SWITCH_IN)
		on_arrival(context, event);
	else
		on_departure(context, event);
}

static NOINLINE void on_any_switch_record(struct context *context, const struct event *event)
{
	if (!follows(context, CONTEXT_SWITCH_RECORDS))
		return;
	on_switch(context, event);
	if (event->cpu >= 0)
		context->usual_flags = event->flags & EVENT_HAS_OTHER;
}

/* The slice of its CPU if a switch record adds nothing to the facts but its count, or NULL. */
static ALWAYS_INLINE struct open_slice *usual_cpu(const struct context *context,
						  const struct event *event)
{
	return likely((event->flags & EVENT_HAS_OTHER) == context->usual_flags)
		       ? timeline_usual_cpu(&context->timeline, event->cpu, event->time_ns)
		       : NULL;
}

static void on_switch_in(void *state, const struct event *event)
{
	struct context *context = state;
	struct open_slice *open = usual_cpu(context, event);

	if (likely(open) && likely(try_arrive(context, open, event, event->pid, event->tid)))
		context->facts.switches++;
	else
		on_any_switch_record(context, event);
}

static void on_switch_out(void *state, const struct event *event)
{
	struct context *context = state;
	struct open_slice *open = usual_cpu(context, event);

	if (unlikely(!open) || unlikely(!try_depart(context, open, event))) {
		on_any_switch_record(context, event);
		return;
	}
	context->facts.switches++;
	if (event->flags & EVENT_HAS_OTHER &&
	    unlikely(!try_arrive(context, open, event, event->other_pid, event->other_tid)))
		start_other(context, event);
}

static void on_sched_switch(void *state, const struct event *event)
{
	struct context *context = state;

	if (!follows(context, CONTEXT_SCHED_SWITCH)) {
		/* It still names threads, which switch records do not. */
		if (!(event->flags & EVENT_OTHER_TID))
			identify_leaver(context, event);
		return;
	}
	if (event->flags & EVENT_OTHER_NAMESPACE)
		notes_add(&context->pass->warnings,
			  "%s: sched_switch numbers threads differently from the other records, as "
			  "in a PID namespace, so its threads may be misnamed",
			  context->pass->meta->name);
	if (unlikely(context->last_switch_ns < context->pass->blind.pause_until_ns))
		timeline_lose(&context->timeline,
			      &(struct perf_gap){ .cpu = CPU_UNKNOWN,
						  .end_ns = context->pass->blind.pause_until_ns });
	context->last_switch_ns = MAX(context->last_switch_ns, event->time_ns);
	on_switch(context, event);
}

static NOINLINE void on_any_wake(struct context *context, const struct event *event)
{
	bool is_new = event->kind == EVENT_WAKEUP_NEW;

	context->facts.has_wakeups |= !is_new;
	if (event->other_tid > 0) {
		uint32_t thread = identify_other(context, event, CPU_UNKNOWN);

		instance_wake(instance_state_of(&context->timeline.states,
						thread_of(context, thread)->instance),
			      event->time_ns, is_new && context->facts.source != CONTEXT_ANY);
	}
}

/* Nearly every wake-up is of another thread that is known, by name too. */
static void on_wake(void *state, const struct event *event)
{
	struct context *context = state;
	const struct recent_tid *who =
		event->other_tid > 0 && event->other_tid != event->tid
			? threads_recent(&context->pass->threads, TID_UNKNOWN, event->other_tid, 0)
			: NULL;
	struct instance_state *old =
		who && thread_of(context, who->id)->comm
			? instance_state_if_sure(&context->timeline.states, who->instance)
			: NULL;

	if (unlikely(!old || event->kind == EVENT_WAKEUP_NEW)) {
		on_any_wake(context, event);
		return;
	}
	context->facts.has_wakeups = true;
	instance_wake(old, event->time_ns, false);
}

/* With switch records this names a thread that was running already. Alone, each is an arrival. */
static void on_trace_start(struct context *context, const struct perf_record *record)
{
	struct perf_itrace_start start = perf_itrace_start_of(context->pass->meta, record);
	struct sighting seen = sighting_of(context, record, start.pid, start.tid);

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
	seen = sighting_of(context, record, record->pid, record->tid);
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

static void feed_record(void *context, const struct perf_record *record)
{
	if (record->type == PERF_RECORD_ITRACE_START)
		on_trace_start(context, record);
	else
		on_sign_of_life(context, record);
}

static void on_gap(void *context, const struct event *event)
{
	timeline_lose(&((struct context *)context)->timeline, (const struct perf_gap *)event);
}

static void *create(struct pass *pass, const void *config, struct error *err)
{
	struct context *context = xcalloc(1, sizeof(*context));

	context->pass = pass;
	context->usual_flags = -1;
	context->timeline.threads = &pass->threads;
	context->wanted = config ? *(const enum context_source *)config : CONTEXT_ANY;
	context->trace_follows_tasks = aux_follows_tasks(pass->meta);
	pass_listen(pass, EVENT_SWITCH_IN, on_switch_in, context, err);
	pass_listen(pass, EVENT_SWITCH_OUT, on_switch_out, context, err);
	for (enum event_kind kind = EVENT_SCHED_SWITCH; kind <= EVENT_WAKEUP_NEW; kind++)
		if (pass_listen(pass, kind, kind == EVENT_SCHED_SWITCH ? on_sched_switch : on_wake,
				context, err))
			notes_add(&pass->warnings, "%s", err->message);
	pass_listen(pass, EVENT_GAP, on_gap, context, err);
	if (has_switch_records(pass->meta)) {
		mutex_sleepers_listen(&context->sleepers, pass);
		follows(context, CONTEXT_SWITCH_RECORDS);
	}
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

	row_table_fini(&context->slices);
	mutex_sleepers_fini(&context->sleepers);
	timeline_fini(&context->timeline);
	free(context);
}

const struct module context_module = {
	.name = "context",
	.record_types = (const uint32_t[]){ PERF_RECORD_ITRACE_START, PERF_RECORD_COMM,
					    PERF_RECORD_EXIT, PERF_RECORD_AUX, 0 },
	.create = create,
	.feed_record = feed_record,
	.finish = finish,
	.destroy = destroy,
};
