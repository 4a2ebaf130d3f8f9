#include "decoders/lock_events.h"

static bool lies_at(const struct trace_field *field, uint32_t offset, uint32_t size)
{
	return field->offset == offset && field->size == size;
}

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
	if (tracepoint_bind(meta, formats[kind].event, formats[kind].fields, layout->fields,
			    &layout->payload_size, err))
		return -1;
	layout->is_usual = !meta->swap && lies_at(&layout->fields[0], USUAL_TID_AT, 4) &&
			   lies_at(&layout->fields[1], USUAL_ADDRESS_AT, 8) &&
			   lies_at(&layout->fields[2], USUAL_VALUE_AT, 4);
	return 0;
}
