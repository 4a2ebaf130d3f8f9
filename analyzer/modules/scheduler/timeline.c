#include "analyzer/modules/scheduler/timeline.h"

/* More threads than this cannot be running at once, so a search among them is not worth making. */
#define TURNS_SEARCHED 4096

/* A slice that has not ended. */
struct turn {
	int32_t key;		/* see seat_of */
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
	table_fini(&timeline->turns);
	table_fini(&timeline->exited_leaders);
}

static const struct thread *thread_of(const struct timeline *timeline, uint32_t id)
{
	return threads_get(timeline->threads, id);
}

/* The CPU, or else a negative number that stands for the tid. */
static int32_t seat_of(const struct timeline *timeline, struct sighting seen)
{
	return seen.cpu >= 0 ? seen.cpu : -1 - MAX(thread_of(timeline, seen.thread)->tid, 0);
}

static struct thread_clock state_of(struct timeline *timeline, uint32_t thread)
{
	return thread_states_read(&timeline->states, thread_of(timeline, thread)->life, 0);
}

/* All dead tasks share one id, which therefore has no state. */
static void set_state(struct timeline *timeline, struct sighting seen, bool was_running,
		      enum thread_state state)
{
	const struct thread *thread = thread_of(timeline, seen.thread);

	if (thread->tid != TID_UNKNOWN)
		thread_states_set(&timeline->states, thread->life, seen.time_ns, was_running, state,
				  seen.cpu);
}

void timeline_mark_running(struct timeline *timeline, struct sighting seen)
{
	struct thread_clock clock = state_of(timeline, seen.thread);

	/* Samples may have a CPU where the switch records have none. */
	if (clock.state == THREAD_RUNNING && (clock.cpu < 0 || seen.cpu < 0))
		seen.cpu = clock.cpu;
	set_state(timeline, seen, true, THREAD_RUNNING);
}

static void end_turn(struct timeline *timeline, struct turn *turn, uint64_t end_ns,
		     enum slice_end end)
{
	struct cpu_slice slice = turn->slice;

	slice.end_ns = MAX(slice.end_ns, end_ns);
	slice.end = end;
	table_remove(&timeline->turns, turn);
	vec_each(listener, &timeline->listeners)
		if (listener->slice)
			listener->slice(listener->context, &slice);
}

static void cut_turn(struct timeline *timeline, struct turn *turn)
{
	struct thread_clock clock = state_of(timeline, turn->holder);

	if (clock.state == THREAD_RUNNING && clock.cpu == turn->slice.cpu)
		set_state(timeline, (struct sighting){ turn->holder, clock.cpu, 0 }, false,
			  THREAD_UNKNOWN);
	end_turn(timeline, turn, 0, SLICE_CUT);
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
static struct turn *turn_before_exec(const struct timeline *timeline, const struct thread *leader)
{
	if (leader->tid != leader->pid || timeline->turns.count > TURNS_SEARCHED ||
	    !table_find(&timeline->exited_leaders, &leader->process))
		return NULL;
	vec_each(turn, &timeline->turns)
		if (turn->key < 0 && thread_of(timeline, turn->holder)->process == leader->process)
			return turn;
	return NULL;
}

static struct turn *turn_of(const struct timeline *timeline, struct sighting seen)
{
	const struct thread *thread = thread_of(timeline, seen.thread);
	int32_t seat = seat_of(timeline, seen);
	struct turn *turn = table_find(&timeline->turns, &seat);

	if (!turn)
		return seat < 0 ? turn_before_exec(timeline, thread) : NULL;
	return could_be_same(thread_of(timeline, turn->holder), thread) ? turn : NULL;
}

uint32_t timeline_holder(const struct timeline *timeline, int32_t cpu)
{
	const struct turn *turn = cpu >= 0 ? table_find(&timeline->turns, &cpu) : NULL;

	return turn ? turn->holder : NO_ID;
}

uint32_t timeline_continues(const struct timeline *timeline, struct sighting seen)
{
	const struct turn *turn = turn_of(timeline, seen);

	return turn ? turn->holder : NO_ID;
}

static void update_turn(struct timeline *timeline, struct turn *turn, struct sighting seen)
{
	const struct thread *thread = thread_of(timeline, seen.thread);

	turn->slice.end_ns = MAX(turn->slice.end_ns, seen.time_ns);
	if (thread->tid == TID_UNKNOWN)
		return;
	if (thread_of(timeline, turn->holder)->life != thread->life) {
		set_state(timeline, (struct sighting){ turn->holder, seen.cpu, seen.time_ns }, true,
			  THREAD_UNKNOWN);
		set_state(timeline, seen, false, THREAD_RUNNING);
		turn->slice.became_ns = seen.time_ns;
	}
	if (thread_of(timeline, turn->slice.thread)->life == thread->life)
		turn->slice.thread = seen.thread;
	else
		turn->slice.became = seen.thread;
	turn->holder = seen.thread;
}

void timeline_confirm(struct timeline *timeline, struct sighting seen)
{
	struct turn *turn = turn_of(timeline, seen);

	if (turn)
		update_turn(timeline, turn, seen);
}

static void clear_seat(struct timeline *timeline, int32_t seat)
{
	struct turn *turn = table_find(&timeline->turns, &seat);

	if (turn) {
		timeline->gaps++;
		cut_turn(timeline, turn);
	}
}

void timeline_arrive(struct timeline *timeline, struct sighting seen)
{
	int32_t seat = seat_of(timeline, seen), last_cpu = state_of(timeline, seen.thread).cpu;
	struct turn *turn;

	clear_seat(timeline, seat);
	turn = table_get(&timeline->turns, &seat);
	turn->holder = seen.thread;
	turn->slice = (struct cpu_slice){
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
	struct turn *turn = turn_of(timeline, seen);

	if (turn) {
		update_turn(timeline, turn, seen);
		seen.thread = turn->holder;
		end_turn(timeline, turn, seen.time_ns, end);
	} else {
		clear_seat(timeline, seat_of(timeline, seen));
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
	struct turn *turn = cpu >= 0 ? table_find(&timeline->turns, &cpu) : NULL;

	thread_states_lose(&timeline->states, cpu);
	if (turn)
		cut_turn(timeline, turn);
	/* Turns with no CPU are all there are or none, so the first says which. */
	if (cpu < 0 || (timeline->turns.count && timeline->turns.items[0].key < 0))
		timeline_finish(timeline, 0);
}

void timeline_finish(struct timeline *timeline, uint64_t end_ns)
{
	while (timeline->turns.count) {
		if (end_ns)
			end_turn(timeline, timeline->turns.items, end_ns, SLICE_OPEN);
		else
			cut_turn(timeline, timeline->turns.items);
	}
}
