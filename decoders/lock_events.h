/*
 * The names and flags of the kernel's lock tracepoints: lock:contention_begin, lock:contention_end
 * and lock:contended_release.
 */
#ifndef DECODERS_LOCK_EVENTS_H
#define DECODERS_LOCK_EVENTS_H

#include "formats/base/util.h"

#define EVENT_CONTENTION_BEGIN "lock:contention_begin"
#define EVENT_CONTENTION_END "lock:contention_end"
#define EVENT_CONTENDED_RELEASE "lock:contended_release"

/* The flags of a begin. With none, the lock is a semaphore. */
enum {
	CONTENTION_SPIN = 1 << 0,
	CONTENTION_READ = 1 << 1,
	CONTENTION_WRITE = 1 << 2,
	CONTENTION_RT = 1 << 3,
	CONTENTION_PERCPU = 1 << 4,
	CONTENTION_MUTEX = 1 << 5,
};

/* A mutex's waiter may spin too, but can go on to sleep. */
static inline bool contention_is_spinning(uint32_t flags)
{
	return (flags & (CONTENTION_SPIN | CONTENTION_MUTEX)) == CONTENTION_SPIN;
}

#endif
