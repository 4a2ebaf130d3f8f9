/* The futex system calls, from their syscalls:sys_enter_ and sys_exit_ tracepoints. */
#ifndef DECODERS_FUTEX_EVENTS_H
#define DECODERS_FUTEX_EVENTS_H

#include "decoders/tracepoint.h"

/* The second two are of futex_wait(2), and the last of futex_wake(2), since Linux 6.7. */
enum futex_tracepoint {
	FUTEX_ENTER,
	FUTEX_EXIT,
	FUTEX_ENTER_WAIT,
	FUTEX_EXIT_WAIT,
	FUTEX_ENTER_WAKE,
	FUTEX_TRACEPOINTS,
};

/* By tracepoint, and NULL-ended. */
extern const char *const futex_event_names[];

struct futex_event {
	enum futex_action {
		FUTEX_OTHER,
		FUTEX_WAITS,
		FUTEX_WAKES,
		FUTEX_RETURNS
	} action;
	uint64_t address;
	uint32_t value; /* that a wait expects at the address */
	bool shared;	/* without FUTEX_PRIVATE_FLAG */
	int32_t ret;
};

struct futex_layout {
	enum futex_tracepoint tracepoint;
	struct trace_field fields[3];
	uint32_t payload_size;
	bool swap;
};

int futex_event_bind(struct futex_layout *layout, const struct perf_meta *meta,
		     enum futex_tracepoint tracepoint, struct error *err);

/* False if the payload is too short. */
bool futex_event_decode(const struct futex_layout *layout, const struct perf_record *record,
			struct futex_event *event);

#endif
