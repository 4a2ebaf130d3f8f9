#include "analyzer/modules/scheduler/timeline.h"

/* More threads than this cannot be running at once, so a search among them is not worth making. */
#define SLICES_SEARCHED 4096

/* A slice that has not ended. */
struct open_slice {
	int32_t key;		/* see cpu_key_of */
	struct cpu_slice slice; /* end_ns is the last sign of it */
	uint32_t holder;	/* slice.thread, or what that became */
};

struct exited_leader {
	uint32_t key; /* its process */
};

void timeline_fini(struct timeline *timeline)
{
	thread_states_fini(&timeline->states);
	vec_fini(&timeline->listeners);
	table_fini(&timeline->open_slices);
	table_fini(&timeline->exited_leaders);
}

static const struct thread *thread_of(const struct timeline *timeline, uint32_t id)
{
	return threads_get(timeline->threads, id);
}

/* The CPU, or else a negative number that stands for the tid. */
static int32_t cpu_key_of(const struct timeline *timeline, struct sighting seen)
{
	return seen.cpu >= 0 ? seen.cpu : -1 - MAX(thread_of(timeline, seen.thread)->tid, 0);
}

static struct thread_clock state_of(struct timeline *timeline, uint32_t thread)
{
	return thread_states_read(&timeline->states, thread_of(timeline, thread)->instance, 0);
}

/* All dead tasks share one id, which therefore has no state. */
static void set_state(struct timeline *timeline, struct sighting seen, bool was_running,
		      enum thread_state state)
{
	const struct thread *thread = thread_of(timeline, seen.thread);

	if (thread->tid != TID_UNKNOWN)
		thread_states_set(&timeline->states, thread->instance, seen.time_ns, was_running,
				  state, seen.cpu);
}

void timeline_mark_running(struct timeline *timeline, struct sighting seen)
{
	struct thread_clock clock = state_of(timeline, seen.thread);

	/* Samples may have a CPU where the switch records have none. */
	if (clock.state == THREAD_RUNNING && (clock.cpu < 0 || seen.cpu < 0))
		seen.cpu = clock.cpu;
	set_state(timeline, seen, true, THREAD_RUNNING);
}

static void end_slice(struct timeline *timeline, struct open_slice *open, uint64_t end_ns,
		      enum slice_end end)
{
	struct cpu_slice slice = open->slice;

	slice.end_ns = MAX(slice.end_ns, end_ns);
	slice.end = end;
	table_remove(&timeline->open_slices, open);
	vec_each(listener, &timeline->listeners)
		if (listener->slice)
			listener->slice(listener->context, &slice);
}

static void cut_slice(struct timeline *timeline, struct open_slice *open)
{
	struct thread_clock clock = state_of(timeline, open->holder);

	if (clock.state == THREAD_RUNNING && clock.cpu == open->slice.cpu)
		set_state(timeline, (struct sighting){ open->holder, clock.cpu, 0 }, false,
			  THREAD_UNKNOWN);
	end_slice(timeline, open, 0, SLICE_CUT);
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

/* With no CPU to go by, only a leader that is seen after its exit shows that tids were swapped. */
static struct open_slice *slice_before_exec(const struct timeline *timeline,
					    const struct thread *leader)
{
	if (leader->tid != leader->pid || timeline->open_slices.count > SLICES_SEARCHED ||
	    !table_find(&timeline->exited_leaders, &leader->process))
		return NULL;
	vec_each(open, &timeline->open_slices)
		if (open->key < 0 && thread_of(timeline, open->holder)->process == leader->process)
			return open;
	return NULL;
}

static struct open_slice *open_slice_of(const struct timeline *timeline, struct sighting seen)
{
	const struct thread *thread = thread_of(timeline, seen.thread);
	int32_t cpu_key = cpu_key_of(timeline, seen);
	struct open_slice *open = table_find(&timeline->open_slices, &cpu_key);

	if (!open)
		return cpu_key < 0 ? slice_before_exec(timeline, thread) : NULL;
	return could_be_same(thread_of(timeline, open->holder), thread) ? open : NULL;
}

uint32_t timeline_holder(const struct timeline *timeline, int32_t cpu)
{
	const struct open_slice *open = cpu >= 0 ? table_find(&timeline->open_slices, &cpu) : NULL;

	return open ? open->holder : NO_ID;
}

uint32_t timeline_continues(const struct timeline *timeline, struct sighting seen)
{
	const struct open_slice *open = open_slice_of(timeline, seen);

	return open ? open->holder : NO_ID;
}

static void update_slice(struct timeline *timeline, struct open_slice *open, struct sighting seen)
{
	const struct thread *thread = thread_of(timeline, seen.thread);

	open->slice.end_ns = MAX(open->slice.end_ns, seen.time_ns);
	if (thread->tid == TID_UNKNOWN)
		return;
	if (thread_of(timeline, open->holder)->instance != thread->instance) {
		set_state(timeline, (struct sighting){ open->holder, seen.cpu, seen.time_ns }, true,
			  THREAD_UNKNOWN);
		set_state(timeline, seen, false, THREAD_RUNNING);
		open->slice.became_ns = seen.time_ns;
	}
	if (thread_of(timeline, open->slice.thread)->instance == thread->instance)
		open->slice.thread = seen.thread;
	else
		open->slice.became = seen.thread;
	open->holder = seen.thread;
}

void timeline_confirm(struct timeline *timeline, struct sighting seen)
{
	struct open_slice *open = open_slice_of(timeline, seen);

	if (open)
		update_slice(timeline, open, seen);
}

static void cut_slice_at(struct timeline *timeline, int32_t cpu_key)
{
	struct open_slice *open = table_find(&timeline->open_slices, &cpu_key);

	if (open) {
		timeline->gaps++;
		cut_slice(timeline, open);
	}
}

void timeline_arrive(struct timeline *timeline, struct sighting seen)
{
	int32_t cpu_key = cpu_key_of(timeline, seen),
		last_cpu = state_of(timeline, seen.thread).cpu;
	struct open_slice *open;

	cut_slice_at(timeline, cpu_key);
	open = table_get(&timeline->open_slices, &cpu_key);
	open->holder = seen.thread;
	open->slice = (struct cpu_slice){
		.start_ns = seen.time_ns,
		.end_ns = seen.time_ns,
		.cpu = seen.cpu,
		.thread = seen.thread,
		.migrated = last_cpu >= 0 && seen.cpu >= 0 && last_cpu != seen.cpu,
		.became = NO_ID,
	};
	set_state(timeline, seen, false, THREAD_RUNNING);
}

void timeline_depart(struct timeline *timeline, struct sighting seen, enum slice_end end,
		     bool is_switch)
{
	static const enum thread_state states[] = { [SLICE_SLEPT] = THREAD_ASLEEP,
						    [SLICE_PREEMPTED] = THREAD_PREEMPTED,
						    [SLICE_LEFT] = THREAD_UNKNOWN };
	struct open_slice *open = open_slice_of(timeline, seen);

	if (open) {
		update_slice(timeline, open, seen);
		seen.thread = open->holder;
		end_slice(timeline, open, seen.time_ns, end);
	} else {
		cut_slice_at(timeline, cpu_key_of(timeline, seen));
	}
	set_state(timeline, seen, true, states[end]);
	vec_each(listener, &timeline->listeners)
		if (listener->departure && is_switch)
			listener->departure(listener->context, seen.cpu, seen.time_ns, seen.thread,
					    end == SLICE_PREEMPTED);
}

void timeline_exit(struct timeline *timeline, uint32_t id)
{
	const struct thread *thread = thread_of(timeline, id);

	if (thread->tid == thread->pid)
		(void)table_get(&timeline->exited_leaders, &thread->process);
}

void timeline_lose(struct timeline *timeline, int32_t cpu)
{
	struct open_slice *open = cpu >= 0 ? table_find(&timeline->open_slices, &cpu) : NULL;

	thread_states_lose(&timeline->states, cpu);
	if (open)
		cut_slice(timeline, open);
	/* Slices with no CPU are all there are or none, so the first says which. */
	if (cpu < 0 || (timeline->open_slices.count && timeline->open_slices.items[0].key < 0))
		timeline_finish(timeline, 0);
}

void timeline_finish(struct timeline *timeline, uint64_t end_ns)
{
	while (timeline->open_slices.count) {
		if (end_ns)
			end_slice(timeline, timeline->open_slices.items, end_ns, SLICE_OPEN);
		else
			cut_slice(timeline, timeline->open_slices.items);
	}
}
