/* Counts the bytes of trace that could not be decoded into packets, by cause. */
#ifndef ANALYZER_MODULES_ETM_LOSSES_H
#define ANALYZER_MODULES_ETM_LOSSES_H

#include "analyzer/modules/etm/sideband.h"

enum etm_loss {
	ETM_LOSS_UNSYNCED,
	ETM_LOSS_DAMAGED,
	ETM_LOSS_CUT,
	ETM_LOSS_NO_TRACE_ID,
	ETM_LOSS_FOREIGN,
	ETM_LOSS_UNREADABLE,
	ETM_LOSS_MISSING,
	ETM_LOSS_COUNT
};

struct etm_losses {
	uint64_t read_bytes; /* of all slices, frames and all */
	uint64_t bytes[ETM_LOSS_COUNT];
	uint64_t damages;   /* places where a byte was not a packet */
	uint64_t truncated; /* slices before which the sink lost trace, of unknown size */
	uint64_t collided;  /* slices after which it paused, and may have lost some */
};

/* After a decoder has run. Also gives the pass its warnings, and marks it flawed if it is. */
struct etm_losses etm_count_losses(const struct etm_sideband *sideband,
				   const struct cs_decoder *decoder);

#endif
