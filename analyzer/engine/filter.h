/*
 * Selects waits after they are paired. Time, CPU and length act on each wait during the pass; the
 * others act on cells afterwards, when names are known. A zeroed filter selects everything.
 */
#ifndef ANALYZER_ENGINE_FILTER_H
#define ANALYZER_ENGINE_FILTER_H

#include "analyzer/cli/options.h"
#include "analyzer/engine/time_windows.h"
#include "analyzer/model/profile.h"

struct id_ranges {
	struct id_range {
		int32_t first, last;
	} * items;
	size_t count;
};

/* Which tasks, where and when: what also applies to things other than waits. */
struct task_filter {
	struct id_ranges pids, tids, cpus;
	struct string_list comms;
	struct time_windows time; /* see time_windows_resolve */
};

struct filter {
	struct task_filter task;
	uint64_t types; /* a bit for each type and mode; 0 for all */
	struct string_list locks, functions, cgroups;
	uint64_t min_wait_ns;
};

/* The bits of `types` from here up also ask for a flag: RT, or for a mutex, SPIN. */
#define FLAGGED_TYPES_SHIFT 32

extern const struct cli_option task_filter_option_table[]; /* struct task_filter */
extern const struct cli_option lock_filter_option_table[]; /* struct filter */

/* Setters for commands that spell the options differently. */
option_setter option_id_ranges;	 /* struct id_ranges, from "0,4-7" */
option_setter option_lock_types; /* filter.types, from "mutex,rwsem:W" */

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

/* By address in hex, name, class, or the symbol that holds it. */
bool lock_answers_to(const struct lock *lock, const char *word);

/*
 * Sets `selected` on each cell of a classified profile. Fails if the profile lacks what a filter
 * goes by, and warns of a lock or function that is nowhere in it.
 */
int filter_select_cells(const struct filter *filter, struct profile *profile,
			struct notes *warnings, struct error *err);

#endif
