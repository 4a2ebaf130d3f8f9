#include "analyzer/modules/scheduler/thread_states.h"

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

void thread_states_grow(struct thread_states *states, uint32_t index)
{
	while (states->instances.count <= index)
		vec_add(&states->instances)->clock.cpu = -1;
}
