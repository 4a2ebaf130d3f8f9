/*
 * A summary is a profile of any number of recordings, plus the totals and time slices that `diff`
 * needs to compare them. Each recording came from a capture or from a summary file. Both kinds pass
 * through the same encoding, so later code cannot tell them apart. A zeroed summary is empty.
 */
#ifndef ANALYZER_SUMMARY_SUMMARY_H
#define ANALYZER_SUMMARY_SUMMARY_H

#include "analyzer/model/profile.h"

/* A recording is cut into this many equal slices of time. */
#define SLICES 32

/* The things that a recording counts apart from waits. */
enum recording_activity {
	ACTIVITY_SWITCHES,
	ACTIVITY_PREEMPTIONS,
	ACTIVITY_MIGRATIONS,
	ACTIVITY_TRACE_PACKETS,
	ACTIVITY_UNMATCHED_PACKETS,
	ACTIVITY_CONFLICTS, /* threads in the trace that the switch records contradict */
	ACTIVITY_KINDS,
};

struct recording_totals {
	uint64_t span_ns;  /* its duration, or from the start of --time to its stop */
	uint64_t blind_ns; /* the part of that in which some CPU had a blind spot */
	uint64_t activity[ACTIVITY_KINDS];
	bool has_waits, has_context, has_trace; /* it was recorded with the events for each */
};

/* The slices in which a group waited. */
struct group_slices {
	uint32_t occupied; /* a bit for each */
	uint32_t first;	   /* in summary.slice_ns, which has a time for each bit, earliest first */
};

struct summary {
	struct profile profile;
	VEC(struct recording_totals) totals; /* numbered like profile.recordings */
	VEC(struct group_slices) slices;     /* numbered like profile.groups */
	VEC(uint64_t) slice_ns;
	VEC(const char *) warnings; /* that reading the captures gave */
};

void summary_fini(struct summary *summary);

/* Gives the next group its slices. */
void summary_push_slices(struct summary *summary, const uint64_t ns[SLICES]);

/* Adds a group's time in each slice of its recording to `ns`. */
void summary_add_slices(const struct summary *summary, uint32_t group, double ns[SLICES]);

bool recording_has_activity(const struct recording_totals *totals,
			    enum recording_activity activity);

static inline uint32_t recording_of_group(const struct profile *profile,
					  const struct wait_group *group)
{
	return profile->locks.items[group->key.lock].recording;
}

#endif
