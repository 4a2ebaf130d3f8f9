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
	vec_fini(&timeline->on_departure);
	vec_fini(&timeline->by_cpu);
	table_fini(&timeline->by_tid);
	table_fini(&timeline->exited_leaders);
}

static const struct thread *thread_of(const struct timeline *timeline, uint32_t id)
{
	return threads_get(timeline->threads, id);
}

static NOINLINE struct open_slice *find_by_tid(const struct timeline *timeline, uint32_t thread)
{
	int32_t tid = MAX(thread_of(timeline, thread)->tid, 0);

	return table_find(&timeline->by_tid, &tid);
}

/* The open slice on the sighting's CPU, or without one that of its tid; or NULL. */
static ALWAYS_INLINE struct open_slice *slice_at(const struct timeline *timeline,
						 struct sighting seen)
{
	if (unlikely(seen.cpu < 0))
		return find_by_tid(timeline, seen.thread);
	return timeline_holder(timeline, seen.cpu) != NO_ID ? &timeline->by_cpu.items[seen.cpu]
							    : NULL;
}

static ALWAYS_INLINE struct instance_state *instance_of(struct timeline *timeline, uint32_t thread)
{
	return instance_state_of(&timeline->states, thread_of(timeline, thread)->instance);
}

static ALWAYS_INLINE const struct thread_clock *state_of(struct timeline *timeline, uint32_t thread)
{
	return thread_states_read(&timeline->states, thread_of(timeline, thread)->instance, 0);
}

/* All dead tasks share one id, which therefore has no state. */
static ALWAYS_INLINE void set_state(struct timeline *timeline, struct sighting seen,
				    bool was_running, enum thread_state state)
{
	if (thread_of(timeline, seen.thread)->tid != TID_UNKNOWN)
		instance_set_state(instance_of(timeline, seen.thread), seen.time_ns, was_running,
				   state, seen.cpu);
}

void timeline_mark_running(struct timeline *timeline, struct sighting seen)
{
	const struct thread *thread = thread_of(timeline, seen.thread);
	struct instance_state *state = instance_of(timeline, seen.thread);

	/* Samples may have a CPU where the switch records have none. */
	if (state->clock.state == THREAD_RUNNING && (state->clock.cpu < 0 || seen.cpu < 0))
		seen.cpu = state->clock.cpu;
	if (thread->tid != TID_UNKNOWN)
		instance_set_state(state, seen.time_ns, true, THREAD_RUNNING, seen.cpu);
}

static ALWAYS_INLINE void end_slice(struct timeline *timeline, struct open_slice *open,
				    uint64_t end_ns, enum slice_end end)
{
	open->slice.end_ns = MAX(open->slice.end_ns, end_ns);
	open->slice.end = end;
	open->is_open = false;
	timeline->running--;
	timeline->run_ns += open->slice.end_ns - open->slice.start_ns;
	vec_each_const(listener, &timeline->on_slice)
		listener->slice(listener->context, &open->slice);
	if (unlikely(open->slice.cpu < 0))
		table_remove(&timeline->by_tid, open);
}

static void cut_slice(struct timeline *timeline, struct open_slice *open)
{
	struct thread_clock clock = *state_of(timeline, open->holder);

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
	if (leader->tid != leader->pid || timeline->by_tid.count > SLICES_SEARCHED ||
	    !table_find(&timeline->exited_leaders, &leader->process))
		return NULL;
	vec_each(open, &timeline->by_tid)
		if (thread_of(timeline, open->holder)->process == leader->process)
			return open;
	return NULL;
}

static ALWAYS_INLINE struct open_slice *open_slice_of(const struct timeline *timeline,
						      struct sighting seen)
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

static NOINLINE void rename_holder(struct timeline *timeline, struct open_slice *open,
				   struct sighting seen)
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

static ALWAYS_INLINE void update_slice(struct timeline *timeline, struct open_slice *open,
				       struct sighting seen)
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
	vec_extend(&timeline->by_cpu, (size_t)seen.cpu + 1);
	return &timeline->by_cpu.items[seen.cpu];
}

/* A thread's state, or NULL if it has none, or a gap may have hidden something since it was set. */
static ALWAYS_INLINE struct instance_state *sure_state(const struct timeline *timeline,
						       struct sighting seen)
{
	const struct thread *thread = thread_of(timeline, seen.thread);

	if (unlikely(thread->tid == TID_UNKNOWN) ||
	    unlikely(thread->instance >= timeline->states.instances.count))
		return NULL;

	struct instance_state *state = &timeline->states.instances.items[thread->instance];

	return likely(state->sure_ns >= timeline->states.any_gap_ns) ? state : NULL;
}

static ALWAYS_INLINE void switch_state(struct instance_state *state, struct sighting seen,
				       bool was_running, enum thread_state next)
{
	state->switched_cpu = seen.cpu + 1;
	instance_set_state(state, seen.time_ns, was_running, next, seen.cpu);
}

static void note_switch(struct timeline *timeline, struct sighting seen, bool was_running,
			enum thread_state next)
{
	if (thread_of(timeline, seen.thread)->tid == TID_UNKNOWN)
		advance_clock(instance_of(timeline, seen.thread), seen.time_ns);
	else
		switch_state(instance_of(timeline, seen.thread), seen, was_running, next);
}

/* It goes by the thread's switch before this one, as its samples may already be from here. */
static ALWAYS_INLINE void start_slice(struct timeline *timeline, struct open_slice *open,
				      struct sighting seen, const struct instance_state *state)
{
	open->is_open = true;
	timeline->running++;
	open->holder = seen.thread;
	open->slice = (struct cpu_slice){
		.start_ns = seen.time_ns,
		.end_ns = seen.time_ns,
		.cpu = seen.cpu,
		.thread = seen.thread,
		.migrated = (state->switched_cpu > 0) & (seen.cpu >= 0) &
			    (state->switched_cpu != seen.cpu + 1),
		.became = NO_ID,
	};
}

static NOINLINE void arrive_anywhere(struct timeline *timeline, struct sighting seen)
{
	cut_slice_at(timeline, seen);

	struct open_slice *open = room_at(timeline, seen);

	start_slice(timeline, open, seen, instance_of(timeline, seen.thread));
	note_switch(timeline, seen, false, THREAD_RUNNING);
	if (seen.time_ns < timeline->states.any_gap_ns &&
	    seen.time_ns < thread_states_gap_ns(&timeline->states, seen.cpu))
		cut_slice(timeline, open);
}

/* Nearly every arrival is of a known thread on a free CPU, and that takes no call. */
void timeline_arrive(struct timeline *timeline, struct sighting seen)
{
	struct instance_state *state = sure_state(timeline, seen);

	if (unlikely(!state || (uint32_t)seen.cpu >= timeline->by_cpu.count ||
		     timeline->by_cpu.items[seen.cpu].is_open ||
		     seen.time_ns < timeline->states.any_gap_ns)) {
		arrive_anywhere(timeline, seen);
		return;
	}
	start_slice(timeline, &timeline->by_cpu.items[seen.cpu], seen, state);
	switch_state(state, seen, false, THREAD_RUNNING);
}

static const enum thread_state state_after[] = { [SLICE_SLEPT] = THREAD_ASLEEP,
						 [SLICE_PREEMPTED] = THREAD_PREEMPTED,
						 [SLICE_LEFT] = THREAD_UNKNOWN };

static ALWAYS_INLINE void publish_departure(const struct timeline *timeline,
					    const struct departure *left)
{
	vec_each_const(listener, &timeline->on_departure)
		listener->departure(listener->context, left);
}

static NOINLINE void depart_anywhere(struct timeline *timeline, struct sighting seen,
				     enum slice_end end, bool is_switch)
{
	struct open_slice *open = open_slice_of(timeline, seen);

	if (open) {
		update_slice(timeline, open, seen);
		seen.thread = open->holder;
		end_slice(timeline, open, seen.time_ns, end);
	} else {
		cut_slice_at(timeline, seen);
	}
	note_switch(timeline, seen, true, state_after[end]);
	if (is_switch)
		publish_departure(timeline, &(struct departure){
						    seen.time_ns, seen.cpu, seen.thread,
						    end == SLICE_PREEMPTED,
						    &instance_of(timeline, seen.thread)->clock });
}

void timeline_depart(struct timeline *timeline, struct sighting seen, enum slice_end end,
		     bool is_switch)
{
	struct instance_state *state = sure_state(timeline, seen);

	if (unlikely(!state || !is_switch || timeline_holder(timeline, seen.cpu) != seen.thread)) {
		depart_anywhere(timeline, seen, end, is_switch);
		return;
	}

	struct departure left = { seen.time_ns, seen.cpu, seen.thread, end == SLICE_PREEMPTED,
				  &state->clock };

	switch_state(state, seen, true, state_after[end]);
	end_slice(timeline, &timeline->by_cpu.items[seen.cpu], seen.time_ns, end);
	publish_departure(timeline, &left);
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
		end_slice(timeline, open, end_ns, SLICE_OPEN);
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
