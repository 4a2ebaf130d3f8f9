/*
 * Adds up, by function, what lock holders were doing while other tasks waited. It uses the CPU
 * samples and sleep stacks that `record --deep` adds.
 */
#ifndef ANALYZER_QUERY_HOLD_PROFILE_H
#define ANALYZER_QUERY_HOLD_PROFILE_H

#include "analyzer/engine/time_windows.h"
#include "analyzer/query/selection.h"

struct hold_function {
	struct hold_function_key {
		const char *name; /* NULL if unknown */
		uint64_t asleep;
	} key;
	uint64_t ns;
	uint32_t stack; /* that of its longest sample */
	uint64_t longest_ns;
};

/* Zeroed is empty. */
struct hold_profile {
	TABLE(struct hold_function) functions; /* most time first */
	TABLE(struct hold_site) sites;	       /* private */
	uint64_t total_ns;
};

/* For any other set of samples: add `ns` of each, and then sort once. */
void hold_profile_add(struct hold_profile *holds, const struct profile *profile,
		      const struct hold_sample *sample, uint64_t ns);
void hold_profile_sort(struct hold_profile *holds);

/* For each lock, whether any of its waits count; for free(). */
bool *selected_locks(const struct profile *profile);

static inline bool hold_sample_is_selected(const struct hold_sample *sample, const bool *locks,
					   const struct time_windows *windows)
{
	return locks[sample->lock] &&
	       time_windows_overlap(windows, sample->time_ns, sample->time_ns + sample->ns);
}

/* Of the selected locks, within the windows. */
void hold_profile_of_selection(struct hold_profile *holds, const struct profile *profile,
			       const struct time_windows *windows);

/* Of one holder, during one wait. */
void hold_profile_of_wait(struct hold_profile *holds, const struct profile *profile,
			  const struct wait *wait, uint32_t holder);
void hold_profile_fini(struct hold_profile *holds);

#endif
