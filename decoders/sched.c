#include "decoders/sched.h"

const char *const sched_tracepoint_names[SCHED_TRACEPOINT_COUNT + 1] = {
	[SCHED_SWITCH] = "sched:sched_switch",
	[SCHED_WAKING] = "sched:sched_waking",
	[SCHED_WAKEUP] = "sched:sched_wakeup",
	[SCHED_WAKEUP_NEW] = "sched:sched_wakeup_new",
};

/* A task is a pair of fields. What these tracepoints call a pid is a tid. */
enum {
	TASK_TID,
	TASK_COMM
};
enum {
	SWITCH_PREV = 0,
	SWITCH_NEXT = 2,
	SWITCH_PREV_STATE = 4
};

static const char *const switch_fields[] = {
	"prev_pid", "?prev_comm", "next_pid", "?next_comm", "prev_state", NULL,
};
static const char *const wake_fields[] = { "pid", "?comm", NULL };

/* The bit that marks a preemption has moved between kernels, but has always been above these. */
#define SLEEPING_STATES 0xff

struct sched_switch sched_switch_of_record(const struct perf_meta *meta,
					   const struct perf_record *record)
{
	struct perf_switch body = perf_switch_of(meta, record);
	struct sched_task own = { .pid = record->pid, .tid = record->tid };
	struct sched_task other = { .pid = body.other_pid, .tid = body.other_tid };
	bool has_other = record->type == PERF_RECORD_SWITCH_CPU_WIDE;

	return (struct sched_switch){
		.prev = body.out ? own : other,
		.next = body.out ? other : own,
		.has_prev = body.out || has_other,
		.has_next = !body.out || has_other,
		.is_arrival = !body.out,
		.preempted = body.out && body.preempted,
	};
}

int sched_decoder_init(struct sched_decoder *decoder, const struct perf_meta *meta,
		       struct error *err)
{
	int result = 0;

	*decoder = (struct sched_decoder){ .swap = meta->swap };
	for (size_t i = 0; i < SCHED_TRACEPOINT_COUNT; i++) {
		if (!perf_meta_event(meta, sched_tracepoint_names[i]))
			continue;
		if (tracepoint_bind(meta, sched_tracepoint_names[i],
				    i == SCHED_SWITCH ? switch_fields : wake_fields,
				    decoder->formats[i].fields, &decoder->formats[i].payload_size,
				    err))
			result = -1;
		else
			decoder->formats[i].is_bound = true;
	}
	return result;
}

static const struct trace_field *fields_for(const struct sched_decoder *decoder,
					    enum sched_tracepoint which,
					    const struct perf_record *record)
{
	if (!decoder->formats[which].is_bound ||
	    record->raw_size < decoder->formats[which].payload_size)
		return NULL;
	return decoder->formats[which].fields;
}

static struct sched_task task_at(const struct perf_record *record, const struct trace_field *fields,
				 bool swap)
{
	int32_t tid = (int32_t)tracepoint_int(record, &fields[TASK_TID], swap);

	return (struct sched_task){
		.pid = tid == record->tid ? record->pid : TID_UNKNOWN,
		.tid = MAX(tid, TID_UNKNOWN),
		.comm = tracepoint_text(record, &fields[TASK_COMM], swap),
	};
}

bool sched_decode_switch(const struct sched_decoder *decoder, const struct perf_record *record,
			 struct sched_switch *event)
{
	const struct trace_field *fields = fields_for(decoder, SCHED_SWITCH, record);

	if (!fields)
		return false;
	*event = (struct sched_switch){
		.prev = task_at(record, fields + SWITCH_PREV, decoder->swap),
		.next = task_at(record, fields + SWITCH_NEXT, decoder->swap),
		.has_prev = true,
		.has_next = true,
		.preempted = !(tracepoint_uint(record, fields + SWITCH_PREV_STATE, decoder->swap) &
			       SLEEPING_STATES),
	};
	return true;
}

bool sched_decode_wake(const struct sched_decoder *decoder, enum sched_tracepoint which,
		       const struct perf_record *record, struct sched_task *woken)
{
	const struct trace_field *fields = fields_for(decoder, which, record);

	if (fields)
		*woken = task_at(record, fields, decoder->swap);
	return fields;
}
