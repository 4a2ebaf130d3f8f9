/* The kernel's lock:contention_begin, lock:contention_end and lock:contended_release events. */
#ifndef DECODERS_LOCK_EVENTS_H
#define DECODERS_LOCK_EVENTS_H

#include "decoders/tracepoint.h"

#define EVENT_CONTENTION_BEGIN "lock:contention_begin"
#define EVENT_CONTENTION_END "lock:contention_end"
#define EVENT_CONTENDED_RELEASE "lock:contended_release"

enum lock_event_kind {
	LOCK_EVENT_BEGIN,
	LOCK_EVENT_END,
	LOCK_EVENT_RELEASE,
	LOCK_EVENT_KINDS
};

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

struct lock_event {
	uint64_t address;
	uint32_t flags;	    /* of a begin */
	int32_t ret;	    /* of an end */
	int32_t kernel_tid; /* in the root PID namespace, whatever the recorder's was */
};

enum {
	USUAL_TID_AT = 4,
	USUAL_ADDRESS_AT = 8,
	USUAL_VALUE_AT = 16
};

struct lock_event_layout {
	struct trace_field fields[3]; /* the task, the address, and flags or ret */
	uint32_t payload_size;
	bool swap;
	bool is_usual; /* a 64-bit kernel's, in our byte order */
};

int lock_event_bind(struct lock_event_layout *layout, const struct perf_meta *meta,
		    enum lock_event_kind kind, struct error *err);

/* False if the payload is too short. */
static inline bool lock_event_decode(const struct lock_event_layout *layout,
				     const struct perf_record *record, struct lock_event *event)
{
	if (unlikely(record->raw_size < layout->payload_size))
		return false;
	if (likely(layout->is_usual)) {
		const uint8_t *payload = record->bytes + record->raw_offset;

		event->kernel_tid = load_u32(payload + USUAL_TID_AT, false);
		event->address = load_u64(payload + USUAL_ADDRESS_AT, false);
		event->flags = event->ret = load_u32(payload + USUAL_VALUE_AT, false);
		return true;
	}
	event->kernel_tid = tracepoint_int(record, &layout->fields[0], layout->swap);
	event->address = tracepoint_uint(record, &layout->fields[1], layout->swap);
	event->flags = event->ret = tracepoint_int(record, &layout->fields[2], layout->swap);
	return true;
}

#endif
