/*
 * Decodes the entries and returns of the futex system calls. They come from the calls' own
 * tracepoints, or from those of raw_syscalls.
 */
#ifndef DECODERS_FUTEX_EVENTS_H
#define DECODERS_FUTEX_EVENTS_H

#include "decoders/tracepoint.h"

#define FUTEX_TRACEPOINTS 11

/* NULL-ended. */
extern const char *const futex_event_names[FUTEX_TRACEPOINTS + 1];

struct futex_event {
	enum futex_action {
		FUTEX_IGNORED,	  /* another event tells the same */
		FUTEX_OTHER_CALL, /* the entry or return of some other system call */
		FUTEX_OTHER,	  /* an operation that neither waits nor wakes */
		FUTEX_WAITS,
		FUTEX_WAKES,
		FUTEX_RESTARTS, /* restart_syscall, which goes on with a wait that has a timeout */
		FUTEX_RETURNS
	} action;
	uint64_t address; /* for futex_waitv, that of its list of futexes */
	uint32_t value;	  /* that a wait expects at the address */
	bool shared;	  /* without FUTEX_PRIVATE_FLAG */
	bool plain;	  /* FUTEX_WAIT itself */
	int32_t ret;
};

struct futex_decoder {
	struct futex_layout {
		struct trace_field fields[3];
		uint32_t payload_size;
	} layouts[FUTEX_TRACEPOINTS];
	const struct syscall_numbers *numbers; /* NULL unless raw_syscalls is read */
	bool swap;
};

/* Whether the capture has both the entry and the return of a call that waits. */
bool futex_events_recorded(const struct perf_meta *meta);

int futex_decoder_init(struct futex_decoder *decoder, const struct perf_meta *meta,
		       struct error *err);

/* `which` is an index in futex_event_names. False if the payload is too short. */
bool futex_event_decode(const struct futex_decoder *decoder, unsigned which,
			const struct perf_record *record, struct futex_event *event);

#endif
