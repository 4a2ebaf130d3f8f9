#include "analyzer/modules/scheduler/thread_states.h"

void thread_states_fini(struct thread_states *states)
{
	vec_fini(&states->instances);
	vec_fini(&states->cpu_gap_ns);
}

void thread_states_lose(struct thread_states *states, const struct perf_gap *gap)
{
	states->any_gap_ns = MAX(states->any_gap_ns, gap->end_ns);
	if (gap->cpu == CPU_UNKNOWN)
		states->common_gap_ns = MAX(states->common_gap_ns, gap->end_ns);
	if (gap->cpu < 0)
		return;

	uint64_t *until_ns = vec_get(&states->cpu_gap_ns, gap->cpu);

	*until_ns = MAX(*until_ns, gap->end_ns);
}

uint64_t thread_states_gap_ns(const struct thread_states *states, int32_t cpu)
{
	if (cpu < 0)
		return states->any_gap_ns;
	return MAX(states->common_gap_ns,
		   (size_t)cpu < states->cpu_gap_ns.count ? states->cpu_gap_ns.items[cpu] : 0);
}

void thread_states_grow(struct thread_states *states, uint32_t index)
{
	while (states->instances.count <= index)
		vec_add(&states->instances)->clock.cpu = -1;
}
