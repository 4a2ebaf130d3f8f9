/*
 * Cuts one CPU's trace into runs, and gives each a start and an end time. A run is the trace of one
 * thread, its owner, at one exception level.
 *
 * The trace says only that a cut between two runs lies between two timestamps. If no branch comes
 * between the cut and one of them, the cut gets that timestamp. Otherwise its time is interpolated
 * by the number of branches on either side. Time in which the unit was not tracing belongs to no
 * run. Times here are the trace's own timestamps, and 0 means unknown.
 */
#ifndef ANALYZER_MODULES_ETM_RUNS_H
#define ANALYZER_MODULES_ETM_RUNS_H

#include "decoders/coresight/skim.h"
#include "formats/base/vec.h"

/* Why the thread of some packets is not known. */
enum etm_doubt {
	ETM_DOUBT_BEFORE_ID,   /* after a sync, no ID has come yet */
	ETM_DOUBT_OVERFLOW,    /* the unit dropped trace, which may have held a switch */
	ETM_DOUBT_NO_EVIDENCE, /* there are no IDs, and the other records do not say */
	ETM_DOUBT_COUNT,
	ETM_DOUBT_NONE = ETM_DOUBT_COUNT
};

struct etm_owner {
	enum etm_doubt doubt;
	uint32_t tid; /* 0 if there is a doubt */
};

/* How a run follows the one before it. */
enum etm_join {
	ETM_JOIN_DIRECT,
	ETM_JOIN_GAP,  /* the unit was off for a time */
	ETM_JOIN_LOSS, /* any amount of trace may be missing */
};

struct etm_moment {
	uint64_t best, earliest, latest;
};

struct etm_run {
	struct etm_owner owner;
	uint8_t level;
	enum etm_join join;
	struct etm_moment start;
	uint64_t end;
	uint64_t bytes, packets, branches;
};

/* Where a run starts. */
struct etm_cut {
	struct etm_owner owner;
	uint8_t level;
	enum etm_join join;
	struct cs_tally at;
};

struct etm_runs {
	void (*emit)(void *context, const struct etm_run *run);
	void *context;

	/* The last timestamp since a loss, and the branches that came before it. */
	uint64_t timestamp, stamped_branches;

	struct etm_run open; /* dated, and waiting for its end */
	struct cs_tally opened_at;
	VEC(struct etm_cut) undated; /* waiting for the next timestamp */
};

void etm_runs_fini(struct etm_runs *runs);

/* Private. With no timestamp for this many cuts, they are dated by the one before. */
#define ETM_UNDATED_MAX 1024
void etm_runs_date_cuts(struct etm_runs *runs, uint64_t timestamp, uint64_t branches);

/* Starts a new run at the stream's present tally. */
static ALWAYS_INLINE void etm_runs_cut(struct etm_runs *runs, const struct cs_tally *at,
				       struct etm_owner owner, uint8_t level, enum etm_join join)
{
	if (unlikely(runs->undated.count == ETM_UNDATED_MAX)) {
		etm_runs_date_cuts(runs, 0, 0);
		runs->timestamp = 0;
	}
	vec_push(&runs->undated, (struct etm_cut){ owner, level, join, *at });
}

/* Takes a timestamp. Only the first after a cut must be told, and the last before one. */
static ALWAYS_INLINE void etm_runs_stamp(struct etm_runs *runs, uint64_t timestamp,
					 uint64_t branches)
{
	if (!timestamp)
		return;
	if (runs->undated.count)
		etm_runs_date_cuts(runs, timestamp, branches);
	runs->timestamp = timestamp;
	runs->stamped_branches = branches;
}

/* Ends and emits every run. */
void etm_runs_break(struct etm_runs *runs, const struct cs_tally *at);

#endif
