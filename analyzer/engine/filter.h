/*
 * The filter options, which select waits after their begins and ends have been paired. Filters on
 * time, CPU and length test each wait during the pass. The others test wait groups after the pass,
 * when names are known. A zeroed filter selects everything.
 */
#ifndef ANALYZER_ENGINE_FILTER_H
#define ANALYZER_ENGINE_FILTER_H

#include "analyzer/engine/time_windows.h"
#include "analyzer/model/profile.h"
#include "formats/base/string_list.h"

struct id_ranges {
	struct id_range {
		int32_t first, last;
	} * items;
	size_t count;
};

/* Which tasks, where and when: what also applies to things other than waits. */
struct task_filter {
	const char *as_typed; /* all the filter options, for outputs to name them; or NULL */
	struct id_ranges pids, tids, cpus;
	struct string_list comms;
	struct time_windows time; /* see time_windows_resolve */
};

struct filter {
	struct task_filter task;
	uint64_t types; /* a bit for each type and mode; 0 for all */
	struct string_list locks, functions, cgroups;
	uint64_t min_wait_ns;
	uint32_t roles; /* a bit for each futex role that -Y names, and ANY_ROLE for plain futex */
	bool ranks_contention; /* see struct profile; not if `roles` or `locks` ask for idle ones */
};

#define ANY_ROLE (1U << ROLE_COUNT)

/* The bits of `types` from here up also ask for a flag: RT, or for a mutex, SPIN. */
#define FLAGGED_TYPES_SHIFT 32

/* True for an empty list. */
bool id_ranges_allow(const struct id_ranges *ranges, int32_t id);
bool task_filter_allows_thread(const struct task_filter *filter, const struct thread *thread);
bool task_filter_allows_sample(const struct task_filter *filter, struct threads *threads,
			       const struct perf_record *record);

bool filter_is_empty(const struct filter *filter);

/* Whether it has a part that acts in the pass, and so cannot apply to a summary. */
static inline bool filter_acts_in_pass(const struct filter *filter)
{
	return filter->task.time.count || filter->task.cpus.count || filter->min_wait_ns;
}

bool filter_passes_wait(const struct filter *filter, const struct wait *wait);

#endif
