/* Decodes a capture's trace, and tracks which thread each CPU's packets belong to. */
#ifndef ANALYZER_MODULES_ETM_WALK_H
#define ANALYZER_MODULES_ETM_WALK_H

#include "analyzer/modules/etm/runs.h"
#include "analyzer/modules/etm/who.h"

/* One CPU's trace, as of the packet at hand. */
struct etm_track {
	const struct cs_source *source;
	struct cs_slice slice;
	uint64_t slice_ordinal; /* as in cs_decoder */
	struct etm_window window;
	struct etm_owner owner;
	uint8_t level;
	struct etm_runs runs; /* with the last timestamp */

	/* Private. */
	struct etm_walk *walk;
	struct etm_owner slice_owner; /* at a sync */
	bool is_broken, knows_who;
	struct etm_who who;
};

/* Each function may be NULL. The walk is many times faster without `packet`. */
struct etm_listener {
	void (*run)(void *context, struct etm_track *track, const struct etm_run *run);

	/* The track includes the packet; its source's tally and history do not. */
	void (*packet)(void *context, struct etm_track *track, const struct cs_packet *packet);

	/* The track's next packet, if there is one, will be a sync that continues nothing. */
	void (*broken)(void *context, struct etm_track *track);

	void *context;
	bool short_runs; /* also end a run at every timestamp */
};

struct etm_walk {
	const struct etm_sideband *sideband;
	struct etm_listener listener;
	struct cs_decoder *decoder;
	VEC(struct etm_track *) tracks; /* by the index of the source; NULL if it has no packets */
	bool stopped;			/* a listener sets it when there is no point in going on */
};

/* Borrows the sideband, whose trace is readable. The walk must stay where it is. */
void etm_walk_init(struct etm_walk *walk, const struct etm_sideband *sideband,
		   const struct etm_listener *listener);
void etm_walk_fini(struct etm_walk *walk);

int etm_walk_run(struct etm_walk *walk, struct error *err);

/* The owner as a thread, and the time of the last timestamp, or 0. */
const struct etm_who *etm_track_who(struct etm_track *track);
uint64_t etm_track_ns(const struct etm_track *track);

/* Whether a filter selects the packet at hand. */
bool task_filter_allows_track(const struct task_filter *filter, struct etm_track *track);

#endif
