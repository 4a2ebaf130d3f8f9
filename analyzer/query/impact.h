/*
 * Measures how much the waiting matters. Time spent spinning is given as a share of the CPUs' time.
 * Time spent asleep is given as a share of the lifetimes of the threads that slept.
 */
#ifndef ANALYZER_QUERY_IMPACT_H
#define ANALYZER_QUERY_IMPACT_H

#include "analyzer/query/rows.h"

/* Whether waiting for it is contention, and not idling. */
bool lock_is_contended_for(const struct lock *lock);

struct impact {
	uint64_t spin_ns, blocked_ns; /* neither counts a wait inside another twice */
	uint64_t threads;	      /* that slept; 0 if unknown */

	/* Fractions, or NAN where the recordings do not say. */
	double spin_share;    /* of recording.cpu_ns */
	double blocked_share; /* of the lives of those threads */
};

/* Measures many sets of groups of one profile, each in time proportional to its size. */
struct impact_meter {
	const struct profile *profile;
	uint64_t cpu_ns;	/* of all recordings; 0 if any is unknown */
	uint32_t *first_waiter; /* by group, and one more: indexes in `instances` */
	uint32_t *instances;
	uint32_t *thread_stamps, *group_stamps, stamp;

	struct impact sum;
	uint64_t lives_ns;
};

void impact_meter_init(struct impact_meter *meter, const struct profile *profile);
void impact_meter_fini(struct impact_meter *meter);

/* Adds a group to the present set. The second function ends the set, and gives its impact. */
void impact_add(struct impact_meter *meter, uint32_t id);
struct impact impact_take(struct impact_meter *meter);

/* Of one row, which is not by holder; and of all the waits that count. */
struct impact impact_of_row(struct impact_meter *meter, const struct rows *rows,
			    const struct row *row);
struct impact impact_of_all(struct impact_meter *meter);

#endif
