/* The scheduler's records and tracepoints as two kinds of event: a switch, and a wake-up. */
#ifndef DECODERS_SCHED_H
#define DECODERS_SCHED_H

#include "decoders/tracepoint.h"

struct sched_task {
	int32_t pid, tid;      /* TID_UNKNOWN where the record does not say, or the task is dead */
	struct perf_text comm; /* empty unless a tracepoint gave it; borrowed from the record */
};

struct sched_switch {
	struct sched_task prev, next;
	bool has_prev, has_next; /* a per-task record knows only its own task */
	bool is_arrival;	 /* written by `next`, just after the switch */
	bool preempted;		 /* `prev` could have run on; never set in an arrival */
};

/* For SWITCH and SWITCH_CPU_WIDE. */
struct sched_switch sched_switch_of_record(const struct perf_meta *meta,
					   const struct perf_record *record);

/* The tracepoints, and their names as a NULL-ended list. */
enum sched_tracepoint {
	SCHED_SWITCH,
	SCHED_WAKING,
	SCHED_WAKEUP,
	SCHED_WAKEUP_NEW,
	SCHED_TRACEPOINT_COUNT
};

extern const char *const sched_tracepoint_names[SCHED_TRACEPOINT_COUNT + 1];

#define SCHED_FIELDS_MAX 5

struct sched_decoder {
	struct {
		struct trace_field fields[SCHED_FIELDS_MAX];
		uint32_t payload_size;
		bool is_bound;
	} formats[SCHED_TRACEPOINT_COUNT];
	bool swap;
};

/* Fails if a format lacks a field. The other tracepoints can still be decoded then. */
int sched_decoder_init(struct sched_decoder *decoder, const struct perf_meta *meta,
		       struct error *err);

/* These return false if the payload is too short, or its format could not be used. */
bool sched_decode_switch(const struct sched_decoder *decoder, const struct perf_record *record,
			 struct sched_switch *event);
bool sched_decode_wake(const struct sched_decoder *decoder, enum sched_tracepoint which,
		       const struct perf_record *record, struct sched_task *woken);

#endif
