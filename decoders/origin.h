/* Reads the call chain and the cgroup of a sample. */
#ifndef DECODERS_ORIGIN_H
#define DECODERS_ORIGIN_H

#include "decoders/event.h"

/* Room for any call chain, since a sample has less than 64 KiB. */
#define ORIGIN_SIZE_MAX (sizeof(struct origin) + 64 * KIB)

static inline size_t origin_size(const struct origin *origin)
{
	return sizeof(*origin) + origin->depth * sizeof(*origin->addresses);
}

/*
 * Fills in all but the lock flags, and returns a hash of the addresses. Frames of a hypervisor or a
 * guest are left out: the capture's symbols are not theirs. If the user frames come in a later
 * record, `*cookie` identifies them, and otherwise it is 0.
 */
uint64_t origin_read(struct origin *origin, const struct perf_meta *meta,
		     const struct perf_record *record, bool user_frames, uint64_t *cookie);

#endif
