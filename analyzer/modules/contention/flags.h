/*
 * Makes the start of a wait from a lock:contention_begin. Its flags give the lock's type, and
 * whether that was wanted for reading or writing.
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

/* It has no outer lock. */
static ALWAYS_INLINE struct wait_start
contention_start(struct pass *pass, const struct event *event, uint32_t flags, struct site site)
{
	return (struct wait_start){ .time_ns = event->time_ns,
				    .address = event->address,
				    .site = site,
				    .process = NO_ID,
				    .thread = pass_thread_of(pass, event),
				    .outer_lock = NO_ID,
				    .cpu = event->cpu,
				    .flags = flags,
				    .type = contention_type(flags),
				    .mode = contention_mode(flags),
				    .holds_cpu = contention_is_spinning(flags) };
}

#endif
