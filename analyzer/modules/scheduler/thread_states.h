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

/* A zeroed one knows nothing. */
struct thread_states {
	VEC(struct instance_state) instances;
	VEC(uint64_t) losses_by_cpu;
	uint64_t losses, losses_anywhere;
};

void thread_states_fini(struct thread_states *states);

struct thread_clock thread_states_read(struct thread_states *states, uint32_t instance,
				       uint64_t now_ns);

/*
 * Changes a thread's state. `was_running` says what the record proves of the time just before. If
 * that contradicts the state so far, records are missing, and the time since the last change or
 * reading is unknown.
 */
void thread_states_set(struct thread_states *states, uint32_t instance, uint64_t now_ns,
		       bool was_running, enum thread_state state, int32_t cpu);

/* Only a sleeping or new thread becomes runnable: any other may still be on its CPU. */
void thread_states_wake(struct thread_states *states, uint32_t instance, uint64_t now_ns,
			bool is_new);

/* Records were lost on a CPU, or on any if it is negative. */
void thread_states_lose(struct thread_states *states, int32_t cpu);

#endif
