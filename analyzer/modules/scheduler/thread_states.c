#include "analyzer/modules/scheduler/thread_states.h"

struct instance_state {
	struct thread_clock clock;
	uint64_t since_ns;
	uint64_t losses; /* that could have hidden a change, when the state was last sure */
};

void thread_states_fini(struct thread_states *states)
{
	vec_fini(&states->instances);
	vec_fini(&states->losses_by_cpu);
}

void thread_states_lose(struct thread_states *states, int32_t cpu)
{
	states->losses++;
	if (cpu < 0) {
		states->losses_anywhere++;
		return;
	}
	vec_extend(&states->losses_by_cpu, (size_t)cpu + 1);
	states->losses_by_cpu.items[cpu]++;
}

/* A running thread's next switch is on its own CPU. Any other thread's can be on any. */
static uint64_t losses_for(const struct thread_states *states, const struct thread_clock *clock)
{
	if (clock->state != THREAD_RUNNING || clock->cpu < 0)
		return states->losses;
	if ((size_t)clock->cpu >= states->losses_by_cpu.count)
		return states->losses_anywhere;
	return states->losses_anywhere + states->losses_by_cpu.items[clock->cpu];
}

/* Losses are applied here, when a thread is next looked at, so that one costs nothing. */
static struct instance_state *instance_of(struct thread_states *states, uint32_t index)
{
	struct instance_state *instance;

	while (states->instances.count <= index)
		vec_add(&states->instances)->clock.cpu = -1;
	instance = &states->instances.items[index];
	if (instance->losses != losses_for(states, &instance->clock))
		instance->clock.state = THREAD_UNKNOWN;
	return instance;
}

static void advance(struct instance_state *instance, uint64_t now_ns)
{
	instance->clock.ns[instance->clock.state] += elapsed(instance->since_ns, now_ns);
	instance->since_ns = MAX(instance->since_ns, now_ns);
}

static void enter(const struct thread_states *states, struct instance_state *instance,
		  uint64_t now_ns, enum thread_state state)
{
	advance(instance, now_ns);
	instance->clock.state = state;
	instance->losses = losses_for(states, &instance->clock);
}

struct thread_clock thread_states_read(struct thread_states *states, uint32_t instance,
				       uint64_t now_ns)
{
	struct instance_state *state = instance_of(states, instance);

	advance(state, now_ns);
	return state->clock;
}

void thread_states_set(struct thread_states *states, uint32_t instance, uint64_t now_ns,
		       bool was_running, enum thread_state state, int32_t cpu)
{
	struct instance_state *old = instance_of(states, instance);

	if (was_running != (old->clock.state == THREAD_RUNNING) ||
	    (was_running && cpu >= 0 && old->clock.cpu >= 0 && old->clock.cpu != cpu))
		old->clock.state = THREAD_UNKNOWN;
	old->clock.cpu = cpu;
	enter(states, old, now_ns, state);
}

void thread_states_wake(struct thread_states *states, uint32_t instance, uint64_t now_ns,
			bool is_new)
{
	struct instance_state *old = instance_of(states, instance);

	if (old->clock.state == THREAD_ASLEEP || (is_new && old->clock.state == THREAD_UNKNOWN))
		enter(states, old, now_ns, THREAD_RUNNABLE);
}
