#include "decoders/lockdep_events.h"

enum {
	FIELD_TID,
	FIELD_ADDRESS,
	FIELD_NAME,
	FIELD_FLAGS
};
enum {
	FLAG_TRY = 1,
	FLAG_READ = 2
};

const char *const lockdep_event_names[] = {
	"lock:lock_acquire", "lock:lock_contended", "lock:lock_acquired", "lock:lock_release", NULL,
};

int lockdep_event_bind(struct lockdep_layout *layout, const struct perf_meta *meta,
		       enum lockdep_kind kind, struct error *err)
{
	static const char *const names[] = { "common_pid", "lockdep_addr", "name", "?flags", NULL };

	layout->swap = meta->swap;
	return tracepoint_bind(meta, lockdep_event_names[kind], names, layout->fields,
			       &layout->payload_size, err);
}

bool lockdep_event_decode(const struct lockdep_layout *layout, const struct perf_record *record,
			  struct lockdep_event *event)
{
	if (record->raw_size < layout->payload_size)
		return false;

	uint64_t flags = tracepoint_uint(record, &layout->fields[FIELD_FLAGS], layout->swap);

	*event = (struct lockdep_event){
		.address = tracepoint_uint(record, &layout->fields[FIELD_ADDRESS], layout->swap),
		.name = payload_text(payload_of(record, layout->swap), &layout->fields[FIELD_NAME]),
		.kernel_tid = tracepoint_int(record, &layout->fields[FIELD_TID], layout->swap),
		.trylock = flags & FLAG_TRY,
		.reader = flags & FLAG_READ,
	};
	return true;
}
