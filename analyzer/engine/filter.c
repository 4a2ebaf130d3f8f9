#include "analyzer/engine/filter.h"

_Static_assert((LOCK_TYPE_COUNT * MODE_COUNT) <= FLAGGED_TYPES_SHIFT,
	       "filter.types has a bit for each");

bool id_ranges_allow(const struct id_ranges *ranges, int32_t id)
{
	for (size_t i = 0; i < ranges->count; i++)
		if (id >= ranges->items[i].first && id <= ranges->items[i].last)
			return true;
	return !ranges->count;
}

bool task_filter_allows_thread(const struct task_filter *filter, const struct thread *thread)
{
	return id_ranges_allow(&filter->pids, thread->pid) &&
	       id_ranges_allow(&filter->tids, thread->tid) &&
	       (!filter->comms.count || string_list_has(&filter->comms, thread->comm));
}

bool task_filter_allows_sample(const struct task_filter *filter, struct threads *threads,
			       const struct perf_record *record)
{
	uint32_t thread = threads_current(threads, record->pid, record->tid, record->cpu);

	return task_filter_allows_thread(filter, threads_get(threads, thread)) &&
	       id_ranges_allow(&filter->cpus, record->cpu) &&
	       time_windows_overlap(&filter->time, record->time_ns, record->time_ns);
}

bool filter_is_empty(const struct filter *filter)
{
	const struct task_filter *task = &filter->task;

	return !filter_acts_in_pass(filter) && !task->pids.count && !task->tids.count &&
	       !task->comms.count && !filter->types && !filter->locks.count &&
	       !filter->functions.count && !filter->cgroups.count;
}

bool filter_passes_wait(const struct filter *filter, const struct wait *wait)
{
	return wait_length_ns(wait) >= filter->min_wait_ns &&
	       id_ranges_allow(&filter->task.cpus, wait->cpu) &&
	       time_windows_overlap(&filter->task.time, wait->begin_ns, wait->end_ns);
}
