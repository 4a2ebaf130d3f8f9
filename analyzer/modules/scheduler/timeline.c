#include "analyzer/modules/scheduler/timeline.h"

/* More threads than this cannot be running at once, so a search among them is not worth making. */
#define SLICES_SEARCHED 4096

struct exited_leader {
	uint32_t key; /* its process */
};

void timeline_fini(struct timeline *timeline)
{
	thread_states_fini(&timeline->states);
	vec_fini(&timeline->on_slice);
	vec_fini(&timeline->on_other_slice);
	vec_fini(&timeline->on_departure);
	vec_fini(&timeline->by_cpu);
	table_fini(&timeline->by_tid);
	table_fini(&timeline->exited_leaders);
}

void timeline_listen(struct timeline *timeline, struct context_listener listener)
{
	if (listener.departure)
		vec_push(&timeline->on_departure, listener);
	if (listener.slice && listener.departure)
		vec_push(&timeline->on_other_slice, listener);
	else if (listener.slice)
		vec_push(&timeline->on_slice, listener);
}

static const struct thread *thread_of(const struct timeline *timeline, uint32_t id)
{
	return threads_get(timeline->threads, id);
}

static struct open_slice *find_by_tid(const struct timeline *timeline, uint32_t thread)
{
	int32_t tid = MAX(thread_of(timeline, thread)->tid, 0);

	return table_find(&timeline->by_tid, &tid);
}

/* The open slice on the sighting's CPU, or without one that of its tid; or NULL. */
static struct open_slice *slice_at(const struct timeline *timeline, struct sighting seen)
{
	if (unlikely(seen.cpu < 0))
		return find_by_tid(timeline, seen.thread);
	return timeline_holder(timeline, seen.cpu) != NO_ID ? &timeline->by_cpu.items[seen.cpu]
							    : NULL;
}

static struct instance_state *instance_of(struct timeline *timeline, uint32_t thread)
{
	return instance_state_of(&timeline->states, thread_of(timeline, thread)->instance);
}

static const struct thread_clock *state_of(struct timeline *timeline, uint32_t thread)
{
	return thread_states_read(&timeline->states, thread_of(timeline, thread)->instance, 0);
}

/* All dead tasks share one id, which therefore has no state. */
static void set_state(struct timeline *timeline, struct sighting seen, bool was_running,
		      enum thread_state state)
{
	if (thread_of(timeline, seen.thread)->tid != TID_UNKNOWN)
		instance_set_state(instance_of(timeline, seen.thread), seen.time_ns, was_running,
				   state, seen.cpu);
}

/* Returns the slice, since `open` may be gone. */
static struct cpu_slice close_slice(struct timeline *timeline, struct open_slice *open,
				    uint64_t end_ns, enum slice_end end)
{
	timeline_end_slice(timeline, open, end_ns, end);

	struct cpu_slice slice = open->slice;

	if (slice.cpu < 0)
		table_remove(&timeline->by_tid, open);
	return slice;
}

static void publish_other_slice(const struct timeline *timeline, struct cpu_slice slice)
{
	vec_each_const(listener, &timeline->on_other_slice)
		listener->slice(listener->context, &slice);
}

static void cut_slice(struct timeline *timeline, struct open_slice *open)
{
	struct thread_clock clock = *state_of(timeline, open->holder);

	if (clock.state == THREAD_RUNNING && clock.cpu == open->slice.cpu)
		set_state(timeline, (struct sighting){ open->holder, clock.cpu, 0 }, false,
			  THREAD_UNKNOWN);
	publish_other_slice(timeline, close_slice(timeline, open, 0, SLICE_CUT));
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
	if (leader->tid != leader->pid || timeline->by_tid.count > SLICES_SEARCHED ||
	    !table_find(&timeline->exited_leaders, &leader->process))
		return NULL;
	vec_each(open, &timeline->by_tid)
		if (thread_of(timeline, open->holder)->process == leader->process)
			return open;
	return NULL;
}

static struct open_slice *open_slice_of(const struct timeline *timeline, struct sighting seen)
{
	struct open_slice *open = slice_at(timeline, seen);

	if (unlikely(!open))
		return seen.cpu < 0 ? slice_before_exec(timeline, thread_of(timeline, seen.thread))
				    : NULL;
	return likely(open->holder == seen.thread) ||
			       could_be_same(thread_of(timeline, open->holder),
					     thread_of(timeline, seen.thread))
		       ? open
		       : NULL;
}

uint32_t timeline_continues(const struct timeline *timeline, struct sighting seen)
{
	const struct open_slice *open = open_slice_of(timeline, seen);

	return open ? open->holder : NO_ID;
}

static void rename_holder(struct timeline *timeline, struct open_slice *open, struct sighting seen)
{
	const struct thread *thread = thread_of(timeline, seen.thread);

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

static void update_slice(struct timeline *timeline, struct open_slice *open, struct sighting seen)
{
	open->slice.end_ns = MAX(open->slice.end_ns, seen.time_ns);
	if (unlikely(open->holder != seen.thread))
		rename_holder(timeline, open, seen);
}

bool timeline_confirm(struct timeline *timeline, struct sighting seen)
{
	struct open_slice *open = open_slice_of(timeline, seen);

	if (open)
		update_slice(timeline, open, seen);
	return open;
}

static void cut_slice_at(struct timeline *timeline, struct sighting seen)
{
	struct open_slice *open = slice_at(timeline, seen);

	if (open) {
		timeline->gaps++;
		cut_slice(timeline, open);
	}
}

static struct open_slice *room_at(struct timeline *timeline, struct sighting seen)
{
	if (unlikely(seen.cpu < 0)) {
		int32_t tid = MAX(thread_of(timeline, seen.thread)->tid, 0);

		return table_get(&timeline->by_tid, &tid);
	}
	return vec_get(&timeline->by_cpu, seen.cpu);
}

static void note_switch(struct timeline *timeline, struct sighting seen, bool was_running,
			enum thread_state next)
{
	struct instance_state *state = instance_of(timeline, seen.thread);

	if (thread_of(timeline, seen.thread)->tid == TID_UNKNOWN)
		advance_clock(state, seen.time_ns);
	else
		instance_switch(state, seen.time_ns, was_running, next, seen.cpu);
}

void timeline_arrive(struct timeline *timeline, struct sighting seen)
{
	cut_slice_at(timeline, seen);

	struct open_slice *open = room_at(timeline, seen);

	timeline_start_slice(timeline, open, seen, instance_of(timeline, seen.thread));
	note_switch(timeline, seen, false, THREAD_RUNNING);
	if (seen.time_ns < timeline->states.any_gap_ns &&
	    seen.time_ns < thread_states_gap_ns(&timeline->states, seen.cpu))
		cut_slice(timeline, open);
}

void timeline_depart(struct timeline *timeline, struct sighting seen, enum slice_end end,
		     bool is_switch)
{
	struct open_slice *open = open_slice_of(timeline, seen);
	struct cpu_slice slice = { 0 };

	if (open) {
		update_slice(timeline, open, seen);
		seen.thread = open->holder;
		slice = close_slice(timeline, open, seen.time_ns, end);
	} else {
		cut_slice_at(timeline, seen);
	}
	note_switch(timeline, seen, true, state_after_slice(end));
	if (is_switch)
		timeline_publish(timeline,
				 &(struct departure){ seen.time_ns, seen.cpu, seen.thread,
						      thread_of(timeline, seen.thread)->instance,
						      end == SLICE_PREEMPTED, open ? &slice : NULL,
						      &instance_of(timeline, seen.thread)->clock });
	else if (open)
		publish_other_slice(timeline, slice);
}

void timeline_exit(struct timeline *timeline, uint32_t id)
{
	const struct thread *thread = thread_of(timeline, id);

	if (thread->tid == thread->pid)
		(void)table_get(&timeline->exited_leaders, &thread->process);
}

void timeline_lose(struct timeline *timeline, const struct perf_gap *gap)
{
	thread_states_lose(&timeline->states, gap);
	if (timeline_holder(timeline, gap->cpu) != NO_ID)
		cut_slice(timeline, &timeline->by_cpu.items[gap->cpu]);
	if (gap->cpu == CPU_UNKNOWN || timeline->by_tid.count)
		timeline_finish(timeline, 0);
}

static void finish_slice(struct timeline *timeline, struct open_slice *open, uint64_t end_ns)
{
	if (end_ns)
		publish_other_slice(timeline, close_slice(timeline, open, end_ns, SLICE_OPEN));
	else
		cut_slice(timeline, open);
}

void timeline_finish(struct timeline *timeline, uint64_t end_ns)
{
	vec_each(open, &timeline->by_cpu)
		if (open->is_open)
			finish_slice(timeline, open, end_ns);
	while (timeline->by_tid.count)
		finish_slice(timeline, timeline->by_tid.items, end_ns);
}
