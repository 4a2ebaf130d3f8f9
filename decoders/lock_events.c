#include "decoders/lock_events.h"

int lock_event_bind(struct lock_event_layout *layout, const struct perf_meta *meta,
		    enum lock_event_kind kind, struct error *err)
{
	static const struct {
		const char *event;
		const char *fields[4];
	} formats[LOCK_EVENT_KINDS] = {
		{ EVENT_CONTENTION_BEGIN, { "?common_pid", "lock_addr", "flags" } },
		{ EVENT_CONTENTION_END, { "?common_pid", "lock_addr", "ret" } },
		{ EVENT_CONTENDED_RELEASE, { "?common_pid", "lock_addr" } },
	};

	*layout = (struct lock_event_layout){ .swap = meta->swap };
	return tracepoint_bind(meta, formats[kind].event, formats[kind].fields, layout->fields,
			       &layout->payload_size, err);
}
