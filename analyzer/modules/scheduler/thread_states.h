/*
 * Adds up each thread's time in each scheduler state. Threads are indexed by their instance (see
 * model/threads.h), so a rename does not split a thread's time.
 */
#ifndef ANALYZER_MODULES_SCHEDULER_THREAD_STATES_H
#define ANALYZER_MODULES_SCHEDULER_THREAD_STATES_H

#include "formats/base/vec.h"
#include "formats/perf/records/record.h"

enum thread_state {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_PREEMPTED,
	THREAD_ASLEEP,
	THREAD_RUNNABLE, /* woken, and not yet on a CPU */
	THREAD_STATE_COUNT
};

struct thread_clock {
	enum thread_state state;
	int32_t cpu; /* where it runs or last ran; negative if unknown */
	uint64_t ns[THREAD_STATE_COUNT];
};

/*
 * Copies a clock's known times one by one. One of them was mostly just written, and the CPU would
 * have to wait for that before it could copy two at once.
 */
static ALWAYS_INLINE void clock_copy_times(uint64_t to[THREAD_STATE_COUNT],
					   const struct thread_clock *clock)
{
#pragma GCC unroll 4
	for (enum thread_state known = THREAD_RUNNING; known < THREAD_STATE_COUNT; known++)
		to[known] = ((const volatile uint64_t *)clock->ns)[known];
}

struct instance_state {
	struct thread_clock clock;
	uint64_t since_ns;
	int32_t switched_cpu; /* of its latest switch, plus one */
	uint64_t sure_ns;     /* when a record last gave its state */
};

/* A zeroed one knows nothing. */
struct thread_states {
	VEC(struct instance_state) instances;

	/* When the latest gaps end: on each CPU, on every one, and on any. */
	VEC(uint64_t) cpu_gap_ns;
	uint64_t common_gap_ns, any_gap_ns;
};

void thread_states_fini(struct thread_states *states);

/* Records are missing from now until the gap's end. */
void thread_states_lose(struct thread_states *states, const struct perf_gap *gap);

/* When the latest gap ends that can hide a CPU's records, or any CPU's if it is negative. */
uint64_t thread_states_gap_ns(const struct thread_states *states, int32_t cpu);

/* The rest is inline, as every switch goes through it. */
void thread_states_grow(struct thread_states *states, uint32_t index);

/*
 * Gaps are applied here, when a thread is next looked at, so that one costs nothing. A running
 * thread's next switch is on its own CPU. Any other thread's can be on any.
 */
static ALWAYS_INLINE struct instance_state *instance_state_of(struct thread_states *states,
							      uint32_t index)
{
	struct instance_state *instance;

	if (unlikely(index >= states->instances.count))
		thread_states_grow(states, index);
	instance = &states->instances.items[index];
	if (unlikely(instance->sure_ns < states->any_gap_ns) &&
	    (instance->clock.state != THREAD_RUNNING ||
	     instance->sure_ns < thread_states_gap_ns(states, instance->clock.cpu)))
		instance->clock.state = THREAD_UNKNOWN;
	return instance;
}

/* The same, but NULL if it has no state yet, or a gap may have hidden something since. */
static ALWAYS_INLINE struct instance_state *instance_state_if_sure(struct thread_states *states,
								   uint32_t index)
{
	return likely(index < states->instances.count) &&
			       likely(states->instances.items[index].sure_ns >= states->any_gap_ns)
		       ? &states->instances.items[index]
		       : NULL;
}

static ALWAYS_INLINE void advance_clock(struct instance_state *instance, uint64_t now_ns)
{
	now_ns = MAX(instance->since_ns, now_ns);
	instance->clock.ns[instance->clock.state] += now_ns - instance->since_ns;
	instance->since_ns = now_ns;
}

static ALWAYS_INLINE void enter_state(struct instance_state *instance, uint64_t now_ns,
				      enum thread_state state)
{
	advance_clock(instance, now_ns);
	instance->clock.state = state;
	instance->sure_ns = instance->since_ns;
}

/* The clock is valid until the next call. */
static ALWAYS_INLINE const struct thread_clock *
thread_states_read(struct thread_states *states, uint32_t instance, uint64_t now_ns)
{
	struct instance_state *state = instance_state_of(states, instance);

	advance_clock(state, now_ns);
	return &state->clock;
}

/*
 * Changes a thread's state. `was_running` says what the record proves of the time just before. If
 * that contradicts the state so far, records are missing, and the time since the last change or
 * reading is unknown.
 */
static ALWAYS_INLINE void instance_set_state(struct instance_state *old, uint64_t now_ns,
					     bool was_running, enum thread_state state, int32_t cpu)
{
	if (unlikely(was_running != (old->clock.state == THREAD_RUNNING)))
		old->clock.state = THREAD_UNKNOWN;
	if (was_running && unlikely(old->clock.cpu != cpu))
		old->clock.state = (cpu | old->clock.cpu) < 0 ? old->clock.state : THREAD_UNKNOWN;
	old->clock.cpu = cpu;
	enter_state(old, now_ns, state);
}

/* The same for a switch. */
static ALWAYS_INLINE void instance_switch(struct instance_state *old, uint64_t now_ns,
					  bool was_running, enum thread_state state, int32_t cpu)
{
	old->switched_cpu = cpu + 1;
	instance_set_state(old, now_ns, was_running, state, cpu);
}

/* For a sample that the thread wrote. Samples may have a CPU where the switch records have none. */
static ALWAYS_INLINE void instance_mark_running(struct instance_state *old, uint64_t now_ns,
						int32_t cpu)
{
	if (unlikely(old->clock.cpu != cpu) && old->clock.state == THREAD_RUNNING &&
	    (old->clock.cpu < 0 || cpu < 0))
		cpu = old->clock.cpu;
	instance_set_state(old, now_ns, true, THREAD_RUNNING, cpu);
}

/* Only a sleeping or new thread becomes runnable: any other may still be on its CPU. */
static ALWAYS_INLINE void instance_wake(struct instance_state *old, uint64_t now_ns, bool is_new)
{
	if (old->clock.state == THREAD_ASLEEP || (is_new && old->clock.state == THREAD_UNKNOWN))
		enter_state(old, now_ns, THREAD_RUNNABLE);
}

#endif
