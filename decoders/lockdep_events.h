/*
 * Decodes the tracepoints of lockdep, the kernel's lock validator. lock_acquire and lock_release
 * need CONFIG_LOCKDEP. lock_contended and lock_acquired, which fire between those two, also need
 * CONFIG_LOCK_STAT.
 */
#ifndef DECODERS_LOCKDEP_EVENTS_H
#define DECODERS_LOCKDEP_EVENTS_H

#include "decoders/tracepoint.h"

enum lockdep_kind {
	LOCKDEP_ACQUIRE,
	LOCKDEP_CONTENDED,
	LOCKDEP_ACQUIRED,
	LOCKDEP_RELEASE,
	LOCKDEP_KINDS
};

/* By kind, and NULL-ended. */
extern const char *const lockdep_event_names[];

struct lockdep_event {
	uint64_t address; /* of the lockdep_map inside the lock */
	struct perf_text name;
	int32_t kernel_tid;
	bool trylock, reader; /* of an acquire. A trylock is traced only once it has succeeded. */
};

struct lockdep_layout {
	struct trace_field fields[4];
	uint32_t payload_size;
	bool swap;
};

int lockdep_event_bind(struct lockdep_layout *layout, const struct perf_meta *meta,
		       enum lockdep_kind kind, struct error *err);

/* False if the payload is too short. */
bool lockdep_event_decode(const struct lockdep_layout *layout, const struct perf_record *record,
			  struct lockdep_event *event);

#endif
