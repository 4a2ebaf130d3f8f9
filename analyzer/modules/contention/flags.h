/*
 * Reads a lock's type, and whether it was wanted for reading or writing, from the flags of
 * lock:contention_begin.
 */
#ifndef ANALYZER_MODULES_CONTENTION_FLAGS_H
#define ANALYZER_MODULES_CONTENTION_FLAGS_H

#include "analyzer/engine/waits.h"
#include "decoders/lock_events.h"

/* On RT an rwlock has an rwsem's flags too; its stack tells them apart after the pass. */
static inline enum lock_type contention_type(uint32_t flags)
{
	bool two_sided = flags & (CONTENTION_READ | CONTENTION_WRITE);

	if (flags & CONTENTION_MUTEX)
		return LOCK_MUTEX;
	if (flags & CONTENTION_SPIN)
		return two_sided ? LOCK_RWLOCK : LOCK_SPINLOCK;
	if (flags & CONTENTION_PERCPU)
		return LOCK_PERCPU_RWSEM;
	if (two_sided)
		return LOCK_RWSEM;
	return flags & CONTENTION_RT ? LOCK_RT_MUTEX : flags ? LOCK_UNKNOWN : LOCK_SEMAPHORE;
}

static inline enum lock_mode contention_mode(uint32_t flags)
{
	static const enum lock_mode by_read_and_write[2][2] = { { MODE_NONE, MODE_WRITE },
								{ MODE_READ, MODE_READ } };

	return by_read_and_write[!!(flags & CONTENTION_READ)][!!(flags & CONTENTION_WRITE)];
}

static inline struct lock_request contention_request(uint32_t flags)
{
	return (struct lock_request){ flags, contention_type(flags), contention_mode(flags),
				      contention_is_spinning(flags) };
}

#endif
