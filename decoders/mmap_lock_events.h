/* The kernel's mmap_lock:* events, which say whose address space a task is locking. */
#ifndef DECODERS_MMAP_LOCK_EVENTS_H
#define DECODERS_MMAP_LOCK_EVENTS_H

#include "decoders/tracepoint.h"

#define EVENT_MMAP_LOCK_START "mmap_lock:mmap_lock_start_locking"
#define EVENT_MMAP_LOCK_RETURNED "mmap_lock:mmap_lock_acquire_returned"

struct mmap_lock_layout {
	struct trace_field mm;
	uint32_t payload_size;
	bool swap;
};

static inline int mmap_lock_event_bind(struct mmap_lock_layout *layout,
				       const struct perf_meta *meta, const char *event,
				       struct error *err)
{
	static const char *const names[] = { "?mm", NULL };

	layout->swap = meta->swap;
	return tracepoint_bind(meta, event, names, &layout->mm, &layout->payload_size, err);
}

/* The address of the mm_struct; 0 if the payload is too short for it. */
static inline uint64_t mmap_lock_event_mm(const struct mmap_lock_layout *layout,
					  const struct perf_record *record)
{
	if (unlikely(record->raw_size < layout->payload_size))
		return 0;
	return tracepoint_uint(record, &layout->mm, layout->swap);
}

#endif
