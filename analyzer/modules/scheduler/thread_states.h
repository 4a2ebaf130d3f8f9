/* Adds up each thread's time in each scheduler state. Threads are numbered by their instances. */
#ifndef ANALYZER_MODULES_SCHEDULER_THREAD_STATES_H
#define ANALYZER_MODULES_SCHEDULER_THREAD_STATES_H

#include "formats/base/vec.h"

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

struct instance_state {
	struct thread_clock clock;
	uint64_t since_ns;
	uint64_t losses; /* that could have hidden a change, when the state was last sure */
};

/* A zeroed one knows nothing. */
struct thread_states {
	VEC(struct instance_state) instances;
	VEC(uint64_t) losses_by_cpu;
	uint64_t losses, losses_anywhere;
};

void thread_states_fini(struct thread_states *states);

/* Records were lost on a CPU, or on any if it is negative. */
void thread_states_lose(struct thread_states *states, int32_t cpu);

/* The rest is inline, as every switch goes through it. The first five are private. */
void thread_states_grow(struct thread_states *states, uint32_t index);

/* A running thread's next switch is on its own CPU. Any other thread's can be on any. */
static inline uint64_t losses_for(const struct thread_states *states,
				  const struct thread_clock *clock)
{
	if (clock->state != THREAD_RUNNING || clock->cpu < 0)
		return states->losses;
	if ((size_t)clock->cpu >= states->losses_by_cpu.count)
		return states->losses_anywhere;
	return states->losses_anywhere + states->losses_by_cpu.items[clock->cpu];
}

/* Losses are applied here, when a thread is next looked at, so that one costs nothing. */
static ALWAYS_INLINE struct instance_state *instance_state_of(struct thread_states *states,
							      uint32_t index)
{
	struct instance_state *instance;

	if (unlikely(index >= states->instances.count))
		thread_states_grow(states, index);
	instance = &states->instances.items[index];
	if (unlikely(states->losses) && instance->losses != losses_for(states, &instance->clock))
		instance->clock.state = THREAD_UNKNOWN;
	return instance;
}

static ALWAYS_INLINE void advance_clock(struct instance_state *instance, uint64_t now_ns)
{
	instance->clock.ns[instance->clock.state] += elapsed(instance->since_ns, now_ns);
	instance->since_ns = MAX(instance->since_ns, now_ns);
}

static ALWAYS_INLINE void enter_state(const struct thread_states *states,
				      struct instance_state *instance, uint64_t now_ns,
				      enum thread_state state)
{
	advance_clock(instance, now_ns);
	instance->clock.state = state;
	if (unlikely(states->losses))
		instance->losses = losses_for(states, &instance->clock);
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
static ALWAYS_INLINE void thread_states_set(struct thread_states *states, uint32_t instance,
					    uint64_t now_ns, bool was_running,
					    enum thread_state state, int32_t cpu)
{
	struct instance_state *old = instance_state_of(states, instance);

	if (was_running != (old->clock.state == THREAD_RUNNING) ||
	    (was_running && cpu >= 0 && old->clock.cpu >= 0 && old->clock.cpu != cpu))
		old->clock.state = THREAD_UNKNOWN;
	old->clock.cpu = cpu;
	enter_state(states, old, now_ns, state);
}

/* Only a sleeping or new thread becomes runnable: any other may still be on its CPU. */
static inline void thread_states_wake(struct thread_states *states, uint32_t instance,
				      uint64_t now_ns, bool is_new)
{
	struct instance_state *old = instance_state_of(states, instance);

	if (old->clock.state == THREAD_ASLEEP || (is_new && old->clock.state == THREAD_UNKNOWN))
		enter_state(states, old, now_ns, THREAD_RUNNABLE);
}

#endif
