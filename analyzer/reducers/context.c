#include "analyzer/reducers/context.h"

#include "decoders/aux_target.h"
#include "decoders/sched.h"

struct cpu_state {
	bool is_known;
	struct cpu_slice slice; /* so far; end_ns is the last sign of it */
	uint32_t holder;	/* slice.thread, or what that became */
};

struct context {
	struct pass *pass;
	struct sched_decoder decoder;
	enum context_source wanted;
	struct context_facts facts;
	bool trace_follows_tasks;
	VEC(struct cpu_state) cpus;
	size_t known_cpus;
	struct thread_states states;
	VEC(struct context_listener) listeners;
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
	vec_push(&context->listeners, listener);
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
	if (cpu < 0 || (size_t)cpu >= context->cpus.count || !context->cpus.items[cpu].is_known)
		return NO_ID;
	return context->cpus.items[cpu].holder;
}

struct thread_clock context_thread_clock(struct context *context, uint32_t thread, uint64_t now_ns)
{
	return thread_states_read(&context->states, thread_of(context, thread)->life, now_ns);
}

/* All dead tasks share one id, which therefore has no state. */
static void set_state(struct context *context, uint32_t id, uint64_t now_ns, bool was_running,
		      enum thread_state state, int32_t cpu)
{
	const struct thread *thread = thread_of(context, id);

	if (thread->tid != TID_UNKNOWN)
		thread_states_set(&context->states, thread->life, now_ns, was_running, state, cpu);
}

void context_saw_running(struct context *context, uint32_t thread, int32_t cpu, uint64_t now_ns)
{
	if (context->facts.source == CONTEXT_SWITCH_RECORDS ||
	    context->facts.source == CONTEXT_SCHED_SWITCH)
		set_state(context, thread, now_ns, true, THREAD_RUNNING, cpu);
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

static struct cpu_state *cpu_of(struct context *context, int32_t cpu)
{
	vec_extend(&context->cpus, (size_t)cpu + 1);
	return &context->cpus.items[cpu];
}

static uint32_t identify(struct context *context, const struct sched_task *task, int32_t cpu)
{
	uint32_t id = threads_current(&context->pass->threads, task->pid, task->tid, cpu);

	if (task->comm.length)
		threads_offer_name(&context->pass->threads, id, task->comm.bytes,
				   task->comm.length);
	return id;
}

static void begin_slice(struct context *context, int32_t cpu, uint64_t now_ns, uint32_t thread)
{
	int32_t last_cpu = context_thread_clock(context, thread, 0).cpu;

	*cpu_of(context, cpu) = (struct cpu_state){
		.is_known = true,
		.slice = { .start_ns = now_ns,
			   .end_ns = now_ns,
			   .cpu = cpu,
			   .thread = thread,
			   .migrated = last_cpu >= 0 && last_cpu != cpu,
			   .became = NO_ID },
		.holder = thread,
	};
	context->known_cpus++;
	set_state(context, thread, now_ns, false, THREAD_RUNNING, cpu);
}

static void end_slice(struct context *context, struct cpu_state *state, uint64_t end_ns,
		      enum slice_end end)
{
	state->is_known = false;
	context->known_cpus--;
	state->slice.end_ns = MAX(state->slice.end_ns, end_ns);
	state->slice.end = end;
	vec_each(listener, &context->listeners)
		if (listener->slice)
			listener->slice(listener->context, &state->slice);
}

/* Ends the slice on a CPU, if there is one, where it was last seen. */
static void cut_slice(struct context *context, struct cpu_state *state)
{
	struct thread_clock clock;

	if (!state->is_known)
		return;
	clock = context_thread_clock(context, state->holder, 0);
	if (clock.state == THREAD_RUNNING && clock.cpu == state->slice.cpu)
		set_state(context, state->holder, 0, false, THREAD_UNKNOWN, clock.cpu);
	end_slice(context, state, 0, SLICE_CUT);
}

/*
 * A task loses its tid when it is reaped. And a secondary thread that calls exec swaps tids with
 * its leader (de_thread), so either may leave under the other's.
 */
static bool could_be_same(const struct thread *a, const struct thread *b)
{
	if (a->tid == b->tid)
		return true;
	if (!a->tid || !b->tid)
		return false;
	return a->tid == TID_UNKNOWN || b->tid == TID_UNKNOWN ||
	       (a->pid == b->pid && (a->tid == a->pid || b->tid == b->pid));
}

static bool could_hold(const struct context *context, const struct cpu_state *state, uint32_t id)
{
	return state->is_known &&
	       could_be_same(thread_of(context, state->holder), thread_of(context, id));
}

/* The running thread has shown itself, perhaps under a new name or tid. */
static void update_holder(struct context *context, struct cpu_state *state, uint64_t now_ns,
			  uint32_t id)
{
	const struct thread *old = thread_of(context, state->holder), *new = thread_of(context, id);

	state->slice.end_ns = MAX(state->slice.end_ns, now_ns);
	if (new->tid == TID_UNKNOWN)
		return;
	if (old->life != new->life) {
		set_state(context, state->holder, now_ns, true, THREAD_UNKNOWN, state->slice.cpu);
		set_state(context, id, now_ns, false, THREAD_RUNNING, state->slice.cpu);
		state->slice.became_ns = now_ns;
	}
	if (thread_of(context, state->slice.thread)->life == new->life)
		state->slice.thread = id;
	else
		state->slice.became = id;
	state->holder = id;
}

static void depart(struct context *context, int32_t cpu, uint64_t now_ns, uint32_t thread,
		   enum slice_end end)
{
	static const enum thread_state states[] = { [SLICE_SLEPT] = THREAD_ASLEEP,
						    [SLICE_PREEMPTED] = THREAD_PREEMPTED,
						    [SLICE_LEFT] = THREAD_UNKNOWN };
	struct cpu_state *state = cpu_of(context, cpu);

	if (could_hold(context, state, thread)) {
		update_holder(context, state, now_ns, thread);
		thread = state->holder;
		end_slice(context, state, now_ns, end);
	} else if (state->is_known) {
		context->facts.gaps++;
		cut_slice(context, state);
	}
	set_state(context, thread, now_ns, true, states[end], cpu);
}

static void announce_departure(const struct context *context, const struct perf_record *record,
			       uint32_t thread, bool preempted)
{
	vec_each(listener, &context->listeners)
		if (listener->departure)
			listener->departure(listener->context, record->cpu, record->time_ns, thread,
					    preempted);
}

static void on_departure(struct context *context, const struct perf_record *record,
			 const struct sched_switch *event)
{
	uint32_t thread = identify(context, &event->prev, record->cpu);
	const struct cpu_state *state = cpu_of(context, record->cpu);
	/* The idle task is always ready to run, but nobody would call it preempted. */
	bool preempted = event->preempted && event->prev.tid;

	announce_departure(context, record,
			   could_hold(context, state, thread) &&
					   thread_of(context, thread)->tid == TID_UNKNOWN
				   ? state->holder
				   : thread,
			   preempted);
	depart(context, record->cpu, record->time_ns, thread,
	       preempted ? SLICE_PREEMPTED : SLICE_SLEPT);
	if (event->has_next)
		begin_slice(context, record->cpu, record->time_ns,
			    identify(context, &event->next, record->cpu));
}

/* Usually the record of the departure has already said who arrives. */
static void on_arrival(struct context *context, const struct perf_record *record,
		       const struct sched_switch *event)
{
	uint32_t thread = identify(context, &event->next, record->cpu);
	struct cpu_state *state = cpu_of(context, record->cpu);
	const struct thread *holder = state->is_known ? thread_of(context, state->holder) : NULL;
	bool holder_left = holder && event->has_prev && holder->tid == event->prev.tid &&
			   holder->tid != event->next.tid;

	if (holder_left) {
		announce_departure(context, record, state->holder, false);
		depart(context, record->cpu, record->time_ns, state->holder, SLICE_LEFT);
	} else if (holder && (event->has_prev ? could_hold(context, state, thread)
					      : holder->tid == event->next.tid)) {
		update_holder(context, state, record->time_ns, thread);
		return;
	}
	context->facts.gaps += state->is_known;
	cut_slice(context, state);
	begin_slice(context, record->cpu, record->time_ns, thread);
}

static bool is_placed(const struct perf_record *record)
{
	return record->cpu >= 0 && record->time_ns;
}

static void on_switch(struct context *context, const struct perf_record *record,
		      const struct sched_switch *event)
{
	context->facts.per_task |= !event->has_prev || !event->has_next;
	if (!is_placed(record))
		context->facts.unplaced++;
	else if (event->is_arrival)
		on_arrival(context, record, event);
	else
		on_departure(context, record, event);
}

/* With switch records this names a thread that was running already. Alone, each is an arrival. */
static void on_trace_start(struct context *context, const struct perf_record *record)
{
	struct perf_itrace_start start = perf_itrace_start_of(context->pass->meta, record);
	uint32_t thread =
		threads_current(&context->pass->threads, start.pid, start.tid, record->cpu);

	if (!is_placed(record))
		return;
	if (context->trace_follows_tasks && follows(context, CONTEXT_TRACE_STARTS)) {
		context->facts.per_task = true;
		cut_slice(context, cpu_of(context, record->cpu));
	} else if (context->facts.source != CONTEXT_SWITCH_RECORDS ||
		   context_running(context, record->cpu) != NO_ID) {
		return;
	}
	begin_slice(context, record->cpu, record->time_ns, thread);
}

/* The state of the CPU that wrote a record, if the record's task is the one known to run there. */
static struct cpu_state *cpu_of_writer(struct context *context, const struct perf_record *record,
				       uint32_t *thread)
{
	if (context_running(context, record->cpu) == NO_ID || !record->time_ns || record->tid <= 0)
		return NULL;
	*thread = threads_current(&context->pass->threads, record->pid, record->tid, record->cpu);
	return could_hold(context, cpu_of(context, record->cpu), *thread)
		       ? cpu_of(context, record->cpu)
		       : NULL;
}

/* A task's own events are closed as it exits, so no record shows it leave after that. */
static void on_sign_of_life(struct context *context, const struct perf_record *record)
{
	uint32_t thread;
	struct cpu_state *state = cpu_of_writer(context, record, &thread);

	if (!state)
		return;
	if (record->type == PERF_RECORD_COMM)
		update_holder(context, state, record->time_ns, thread);
	else if (record->type == PERF_RECORD_EXIT && context->facts.per_task)
		depart(context, record->cpu, record->time_ns, thread, SLICE_SLEPT);
	else if (record->type == PERF_RECORD_AUX && context->facts.source == CONTEXT_TRACE_STARTS)
		depart(context, record->cpu, record->time_ns, thread, SLICE_LEFT);
}

static void on_loss(struct context *context, int32_t cpu)
{
	thread_states_lose(&context->states, cpu);
	if (cpu >= 0)
		cut_slice(context, cpu_of(context, cpu));
	for (size_t i = 0; cpu < 0 && context->known_cpus; i++)
		cut_slice(context, &context->cpus.items[i]);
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
		on_loss(context, record->cpu);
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

		thread_states_wake(&context->states, thread_of(context, thread)->life,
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
	context->wanted = config ? *(const enum context_source *)config : CONTEXT_ANY;
	context->trace_follows_tasks = aux_follows_tasks(pass->meta);
	if (sched_decoder_init(&context->decoder, pass->meta, err))
		notes_add(&pass->warnings, "%s", err->message);
	if (has_switch_records(pass->meta))
		follows(context, CONTEXT_SWITCH_RECORDS);
	return context;
}

/* Where switches have gone unrecorded before, one may have at the end too. */
static int finish(void *state, UNUSED struct error *err)
{
	struct context *context = state;
	bool is_complete = !context->facts.gaps && context->facts.source != CONTEXT_TRACE_STARTS;

	vec_each(cpu, &context->cpus) {
		if (cpu->is_known && is_complete)
			end_slice(context, cpu, perf_reader_tally(context->pass->reader)->last_ns,
				  SLICE_OPEN);
		cut_slice(context, cpu);
	}
	return 0;
}

static void destroy(void *state)
{
	struct context *context = state;

	vec_fini(&context->cpus);
	vec_fini(&context->listeners);
	thread_states_fini(&context->states);
	free(context);
}

const struct reducer context_reducer = {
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
