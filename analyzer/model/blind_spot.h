/*
 * Describes what a recording could not see. A blind spot is a CPU and a stretch of time for which
 * events may be missing, for example because records were lost. Some causes, such as recording only
 * some CPUs, hide events for the whole capture instead. plockan-waits(7) has the rules.
 */
#ifndef ANALYZER_MODEL_BLIND_SPOT_H
#define ANALYZER_MODEL_BLIND_SPOT_H

#include "formats/base/vec.h"

enum blind_cause {
	BLIND_LOST,
	BLIND_OVERWRITTEN,
	BLIND_CUT,
	BLIND_PAUSED,
	BLIND_TIMED_CAUSES, /* those above have a start and an end */
	BLIND_CPUS = BLIND_TIMED_CAUSES,
	BLIND_SAMPLED,
	BLIND_EXCLUDED,
	BLIND_TASKS,
	BLIND_CAUSES
};

/* "lost", and so on; and how to record without it. */
const char *blind_cause_name(enum blind_cause cause);
const char *blind_cause_remedy(enum blind_cause cause);

struct blind_spot {
	uint64_t start_ns, end_ns;
	int32_t cpu; /* negative if it may be any */
	enum blind_cause cause;
};

/* By rising start. */
struct blind_spot_list {
	struct blind_spot *items;
	size_t count, capacity;
};

/* For how much of a span some CPU was hidden by `cause`, or by any if that is BLIND_CAUSES. */
uint64_t blind_spots_cover_ns(const struct blind_spot_list *spots, enum blind_cause cause,
			      uint64_t start_ns, uint64_t end_ns);

/* A recording's blind spots, added up. */
struct blind_totals {
	uint64_t count[BLIND_CAUSES]; /* 1 for a cause that is not timed */
	uint64_t hidden_ns[BLIND_TIMED_CAUSES];
	uint64_t cut_ns;	/* from when the rest is incomplete; or 0 */
	uint32_t recorded_cpus; /* with BLIND_CPUS */
	bool tasks_roam;	/* and unpaired events show that waiters ran on the other CPUs */
};

bool blind_totals_any(const struct blind_totals *totals);

/* What a cause hides, as a clause for free(): "only 2 CPUs were recorded". */
char *blind_cause_label(const struct blind_totals *totals, enum blind_cause cause);

#endif
