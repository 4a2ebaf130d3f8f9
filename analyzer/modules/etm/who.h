/*
 * Finds the thread that a tid in the trace stands for. The kernel reuses tids, so the answer
 * depends on the time. If the trace gives no time, the start and end times of its slice are used.
 */
#ifndef ANALYZER_MODULES_ETM_WHO_H
#define ANALYZER_MODULES_ETM_WHO_H

#include "analyzer/engine/filter.h"
#include "analyzer/modules/etm/sideband.h"

/* A thread as it is shown. An ID that nothing names has only its tid. */
struct etm_who {
	int64_t tid; /* negative if unknown */
	int32_t pid;
	uint32_t instance; /* or NO_ID */
	const char *comm;
};

extern const struct etm_who etm_nobody;

struct etm_who etm_who_of_thread(const struct threads *threads, uint32_t id);
bool task_filter_allows_who(const struct task_filter *filter, const struct etm_who *who);

/* When one CPU wrote its part of a slice. */
struct etm_window {
	int32_t cpu;
	uint64_t begin_ns, end_ns;

	/* Which instance of each tid ran then. It is filled in only when a tid had several. */
	TABLE(struct instance_in_window) instances;
	bool has_instances;
};

void etm_window_init(struct etm_window *window, const struct etm_sideband *sideband, int32_t cpu);

/* Moves on to the CPU's next slice, which ends at `end_ns`; 0 if that is unknown. */
void etm_window_advance(struct etm_window *window, uint64_t end_ns);
void etm_window_fini(struct etm_window *window);

/* `time_ns` is 0 if it is unknown. */
struct etm_who etm_identify(const struct etm_sideband *sideband, struct etm_window *window,
			    uint32_t tid, uint64_t time_ns);

/* The tid of the one thread that can have written the window's trace, or TID_UNKNOWN. */
int32_t etm_only_tid(const struct etm_sideband *sideband, const struct etm_window *window);

#endif
