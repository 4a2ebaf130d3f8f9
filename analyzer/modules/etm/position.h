/*
 * Tracks which process one CPU's trace is in, and at what time. Both are needed to look up an
 * address from the trace in the right mappings.
 */
#ifndef ANALYZER_MODULES_ETM_POSITION_H
#define ANALYZER_MODULES_ETM_POSITION_H

#include "analyzer/modules/etm/walk.h"

struct etm_position {
	struct place place; /* but for its address */
	bool in_guest;
};

/* Whether a packet can change the position, or the thread. */
static inline bool etm_may_move(const struct cs_packet *packet)
{
	return packet->has_context || packet->is_gap || packet->is_loss ||
	       packet->kind == CS_ASYNC || packet->kind == CS_TIMESTAMP;
}

void etm_position_update(struct etm_position *position, struct etm_track *track);

struct place etm_place_at(const struct etm_position *position, const struct maps *maps,
			  uint64_t address);

/* The path of the file, or a few words in brackets. It lasts as long as the maps. */
const char *etm_module_at(const struct etm_position *position, const struct maps *maps,
			  uint64_t address);

#endif
