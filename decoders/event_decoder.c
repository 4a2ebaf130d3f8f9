#include "decoders/event_decoder.h"

#include "decoders/lock_events.h"
#include "decoders/origin_ids.h"
#include "formats/perf/sorting/segment.h"

/* The places of the fields in the lists below. What the scheduler calls a pid is a tid. */
enum {
	LOCK_TID,
	LOCK_ADDRESS,
	LOCK_VALUE
};
enum {
	PREV_TID,
	PREV_NAME,
	NEXT_TID,
	NEXT_NAME,
	PREV_STATE
};
enum {
	WOKEN_TID,
	WOKEN_NAME,
	WAKER_FLAGS,
	WAKER_TID
};

#define WAKE_FIELDS "pid", "?comm", "?common_flags", "?common_pid"

static const struct {
	const char *name;
	const char *fields[EVENT_FIELDS_MAX];
} tracepoints[EVENT_KINDS] = {
	[EVENT_LOCK_BEGIN] = { EVENT_CONTENTION_BEGIN, { "?common_pid", "lock_addr", "flags" } },
	[EVENT_LOCK_END] = { EVENT_CONTENTION_END, { "?common_pid", "lock_addr", "ret" } },
	[EVENT_LOCK_RELEASE] = { EVENT_CONTENDED_RELEASE, { "?common_pid", "lock_addr" } },
	[EVENT_SCHED_SWITCH] = { "sched:sched_switch",
				 { "prev_pid", "?prev_comm", "next_pid", "?next_comm",
				   "prev_state" } },
	[EVENT_WAKING] = { "sched:sched_waking", { WAKE_FIELDS } },
	[EVENT_WAKEUP] = { "sched:sched_wakeup", { WAKE_FIELDS } },
	[EVENT_WAKEUP_NEW] = { "sched:sched_wakeup_new", { WAKE_FIELDS } },
	[EVENT_MM_LOCKING] = { "mmap_lock:mmap_lock_start_locking", { "?mm" } },
	[EVENT_MM_LOCKED] = { "mmap_lock:mmap_lock_acquire_returned", { NULL } },
};

/* The bit that marks a preemption has moved between kernels, but has always been above these. */
#define SLEEPING_STATES 0xff

/* In a tracepoint's common_flags: it fired in a hard or soft interrupt, or an NMI. */
#define IN_INTERRUPT (0x08 | 0x10 | 0x40)

#define TASK_NAME_SIZE 16
#define RECENT_NAMES 1024

/* One thread's state. */
struct decoding {
	const struct event_decoder *decoder;
	const struct sample_plan *plans;
	struct interner_view names;
	struct origin_ids *origins; /* NULL where they are not wanted */

	/* By the low bits of a tid. An id is stored plus one. */
	struct recent_name {
		char field[TASK_NAME_SIZE];
		uint32_t id;
	} recent_names[RECENT_NAMES];
};

const char *event_tracepoint(enum event_kind kind)
{
	return tracepoints[kind].name;
}

static struct decoding *decoding_new(struct event_decoder *decoder)
{
	struct decoding *decoding = xcalloc_apart(1, sizeof(*decoding));

	decoding->decoder = decoder;
	decoding->plans = decoder->plans;
	decoding->names.shared = &decoder->names;
	return decoding;
}

static void *start(void *decoder)
{
	struct decoding *decoding = decoding_new(decoder);

	decoding->origins = origin_ids_new(decoder);
	return decoding;
}

static void stop(void *state)
{
	struct decoding *decoding = state;

	origin_ids_free(decoding->origins);
	interner_view_fini(&decoding->names);
	free(decoding);
}

static NOINLINE uint32_t intern_name(struct decoding *decoding, struct payload payload,
				     const struct trace_field *field)
{
	struct perf_text name = payload_text(payload, field);

	return name.length ? interner_view_get(&decoding->names, name.bytes, name.length,
					       hash_bytes(name.bytes, name.length))
				     .id
			   : NO_ID;
}

static ALWAYS_INLINE uint32_t name_of(struct decoding *decoding, struct payload payload,
				      const struct trace_field *field, int32_t tid)
{
	struct recent_name *recent = &decoding->recent_names[(uint32_t)tid % RECENT_NAMES];
	const uint8_t *bytes = payload.bytes + field->offset;

	if (unlikely(field->kind != TRACE_FIELD_ARRAY) || unlikely(field->size != TASK_NAME_SIZE))
		return intern_name(decoding, payload, field);
	if (unlikely(memcmp(recent->field, bytes, TASK_NAME_SIZE) != 0)) {
		memcpy(recent->field, bytes, TASK_NAME_SIZE);
		recent->id = intern_name(decoding, payload, field) + 1;
	}
	return recent->id - 1;
}

static ALWAYS_INLINE int32_t int_at(struct payload payload, const struct trace_field *field)
{
	return (int32_t)payload_int(payload, field);
}

static ALWAYS_INLINE void decode_sched_switch(struct decoding *decoding, struct payload payload,
					      const struct trace_field *fields, struct event *event)
{
	int32_t prev_tid = int_at(payload, &fields[PREV_TID]);
	bool slept = payload_uint(payload, &fields[PREV_STATE], sizeof(uint64_t)) & SLEEPING_STATES;

	event->flags = EVENT_HAS_OTHER | (slept ? 0 : EVENT_PREEMPTED);
	if (unlikely(prev_tid != event->tid)) {
		event->flags |= EVENT_OTHER_TID | (event->tid > 0 ? EVENT_OTHER_NAMESPACE : 0);
		event->pid = TID_UNKNOWN;
		event->tid = MAX(prev_tid, TID_UNKNOWN);
	}
	event->name = name_of(decoding, payload, &fields[PREV_NAME], prev_tid);

	int32_t next_tid = int_at(payload, &fields[NEXT_TID]);

	event->other_tid = MAX(next_tid, TID_UNKNOWN);
	event->other_name = name_of(decoding, payload, &fields[NEXT_NAME], next_tid);
}

static ALWAYS_INLINE void decode_wake(struct decoding *decoding, struct payload payload,
				      const struct trace_field *fields, struct event *event)
{
	event->flags = payload_uint(payload, &fields[WAKER_FLAGS], 1) & IN_INTERRUPT
			       ? EVENT_IN_INTERRUPT
			       : 0;
	if (unlikely(int_at(payload, &fields[WAKER_TID]) != event->tid) && fields[WAKER_TID].size)
		event->flags |= EVENT_OTHER_TID;

	int32_t woken = int_at(payload, &fields[WOKEN_TID]);

	event->other_tid = MAX(woken, TID_UNKNOWN);
	event->other_name = name_of(decoding, payload, &fields[WOKEN_NAME], woken);
}

/* Every task outside the recorder's PID namespace has tid 0. */
static ALWAYS_INLINE void decode_lock(struct payload payload, const struct trace_field *fields,
				      struct event *event)
{
	if (unlikely(!event->tid) && int_at(payload, &fields[LOCK_TID]) > 0) {
		event->flags = EVENT_HIDDEN_TASK;
		event->tid = int_at(payload, &fields[LOCK_TID]);
	}
	event->address = payload_uint(payload, &fields[LOCK_ADDRESS], sizeof(uint64_t));
}

static ALWAYS_INLINE void set_kind(struct event *event, enum event_kind kind, uint8_t flags)
{
	event->kind = kind;
	event->flags = flags;
	event->origin = NO_ID;
}

/* Follows item_start. Gives a begin's flags, and returns whether the event needs an origin. */
static ALWAYS_INLINE bool decode_payload(struct decoding *decoding, struct payload payload,
					 const struct sample_plan *plan, struct event *event,
					 uint32_t *lock_flags)
{
	const struct trace_field *fields = plan->format.fields;
	enum event_kind kind = plan->kind;

	set_kind(event, kind, 0);
	if (unlikely(payload.size < plan->format.payload_size)) {
		event->kind = kind == EVENT_MM_LOCKING ? EVENT_MM_LOCKED : EVENT_UNREADABLE;
		event->address = 0;
		return false;
	}
	switch (kind) {
	case EVENT_LOCK_END:
		decode_lock(payload, fields, event);
		event->ret = int_at(payload, &fields[LOCK_VALUE]);
		return false;
	case EVENT_LOCK_BEGIN:
		decode_lock(payload, fields, event);
		*lock_flags = int_at(payload, &fields[LOCK_VALUE]);
		return true;
	case EVENT_LOCK_RELEASE:
		decode_lock(payload, fields, event);
		return true;
	case EVENT_SCHED_SWITCH:
		decode_sched_switch(decoding, payload, fields, event);
		return plan->has_origin;
	case EVENT_MM_LOCKING:
		event->address = payload_uint(payload, fields, sizeof(uint64_t));
		return false;
	case EVENT_MM_LOCKED:
		event->address = 0;
		return false;
	default:
		decode_wake(decoding, payload, fields, event);
		return plan->has_origin && !event->flags;
	}
}

static bool is_switch(const struct event_decoder *decoder, const struct perf_record *record)
{
	return perf_is_switch(record) && decoder->switch_records;
}

static ALWAYS_INLINE void decode_switch(const struct perf_record *record, bool swap,
					struct event *event)
{
	struct perf_switch body = perf_switch_of(record, swap);

	set_kind(event, EVENT_SWITCH_IN + body.out,
		 body.preempted * EVENT_PREEMPTED |
			 (record->type == PERF_RECORD_SWITCH_CPU_WIDE ? EVENT_HAS_OTHER : 0));
	event->other_pid = body.other_pid;
	event->other_tid = body.other_tid;
}

/*
 * `perf inject -s` writes a task's last sched_switch again in place of each sched_stat event, with
 * that event's time, and its delay as the period.
 */
static bool is_replayed(const struct event_decoder *decoder, const struct perf_record *record)
{
	struct perf_sample sample;
	struct error ignored;

	return !perf_sample_parse(decoder->meta, record, &sample, &ignored) && sample.period > 1;
}

static bool may_be_replayed(const struct event_decoder *decoder, const struct sample_plan *plan)
{
	return plan->kind == EVENT_SCHED_SWITCH && decoder->may_have_replays;
}

static bool gives_event(const struct event_decoder *decoder, const struct perf_record *record)
{
	const struct sample_plan *plan = &decoder->plans[record->event];

	return plan->kind != EVENT_RECORD &&
	       !(may_be_replayed(decoder, plan) && is_replayed(decoder, record));
}

/* For a sample that gives an event. `usual` is its id in the inner loop, and else NULL. */
static ALWAYS_INLINE enum record_fate decode_sample(struct decoding *decoding,
						    const struct perf_record *record,
						    struct event *event,
						    const struct near_id *usual)
{
	const struct sample_plan *plan = &decoding->plans[record->event];
	bool swap = !usual && decoding->decoder->meta->swap;
	struct origin_payload origin = { .name = NO_ID };

	if (!decode_payload(decoding, payload_of(record, swap), plan, event, &origin.lock_flags))
		return RECORD_DECODED;
	if (unlikely(event->kind == EVENT_SCHED_SWITCH)) {
		/* The event has no room for the task as the record gives it. */
		if (event->flags & EVENT_OTHER_NAMESPACE)
			return RECORD_KEPT;
		origin.name = event->name;
		event->flags |= EVENT_HAS_ORIGIN;
	}
	event->origin = usual ? origin_id_at(decoding->origins, record->bytes, usual, origin)
			      : origin_id_of(decoding->origins, record, origin);
	return likely(event->origin != NO_ID) ? RECORD_DECODED : RECORD_KEPT;
}

static enum record_fate take_any(void *state, const struct perf_record *record,
				 struct perf_item *item)
{
	const struct event_decoder *decoder = ((struct decoding *)state)->decoder;

	if (record->type == PERF_RECORD_SAMPLE ? decoder->plans[record->event].kept_whole
					       : decoder->kept_types[MIN(record->type, KEPT_TYPES)])
		return RECORD_KEPT;
	if (record->type == PERF_RECORD_SAMPLE && gives_event(decoder, record))
		return decode_sample(state, record, (struct event *)item, NULL);
	if (!is_switch(decoder, record))
		return RECORD_DROPPED;
	decode_switch(record, decoder->meta->swap, (struct event *)item);
	return RECORD_DECODED;
}

static ALWAYS_INLINE enum record_fate take_usual_sample(void *state,
							const struct perf_record *record,
							const struct near_id *id,
							struct perf_item *item)
{
	struct decoding *decoding = state;
	enum record_fate fate = decoding->plans[record->event].usual_fate;

	return likely(fate == RECORD_DECODED)
		       ? decode_sample(decoding, record, (struct event *)item, id)
		       : fate;
}

static ALWAYS_INLINE enum record_fate
take_usual_switch(UNUSED void *state, const struct perf_record *record, struct perf_item *item)
{
	decode_switch(record, false, (struct event *)item);
	return RECORD_DECODED;
}

static void decode_usual(void *state, struct segment_walk *walk)
{
	const struct event_decoder *decoder = ((struct decoding *)state)->decoder;

	/* The inner loop takes only switch records that give events. */
	if (!decoder->switch_records || decoder->kept_types[walk->switch_form.type])
		walk->switch_form = (struct switch_form){ 0 };
	segment_decode_usual(walk, take_usual_sample, take_usual_switch, state);
}

static void decode(void *state, struct segment_decoder *segments, const struct raw_segment *raw,
		   struct segment *segment)
{
	segment_decode(segments, raw, segment,
		       &(struct item_decoders){ take_any, decode_usual, state });
}

bool event_decode_whole(struct event_decoder *decoder, const struct perf_record *record,
			struct event *event, uint32_t *lock_flags)
{
	*lock_flags = 0;
	item_start((struct perf_item *)event, record);
	if (record->type == PERF_RECORD_SAMPLE && gives_event(decoder, record))
		decode_payload(decoder->own, payload_of(record, decoder->meta->swap),
			       &decoder->plans[record->event], event, lock_flags);
	else if (is_switch(decoder, record))
		decode_switch(record, decoder->meta->swap, event);
	else
		return false;
	return true;
}

void event_decoder_init(struct event_decoder *decoder, const struct perf_meta *meta)
{
	struct record_translator translator = { start, stop, decode, decoder };

	*decoder = (struct event_decoder){
		.plans = xcalloc_apart(meta->events.count, sizeof(*decoder->plans)),
		.origins.lock = PTHREAD_MUTEX_INITIALIZER,
		.names.lock = PTHREAD_MUTEX_INITIALIZER,
		.meta = meta,
		.translator = xmemdup(&translator, sizeof(translator)),
	};
	vec_each(event, &meta->events) {
		decoder->plans[(*event)->index].sample_type = (*event)->attr.sample_type;
		decoder->may_have_replays |= strstr((*event)->name, "sched:sched_stat_") != NULL;
	}
	decoder->own = decoding_new(decoder);
}

void event_decoder_fini(struct event_decoder *decoder)
{
	stop(decoder->own);
	free(decoder->translator);
	shared_interner_fini(&decoder->origins);
	shared_interner_fini(&decoder->names);
	free(decoder->plans);
}

int event_decoder_want(struct event_decoder *decoder, enum event_kind kind, struct error *err)
{
	const char *name = tracepoints[kind].name;
	struct event_format format = { 0 };

	decoder->switch_records |= kind == EVENT_SWITCH_IN || kind == EVENT_SWITCH_OUT;
	if (!name)
		return 0;
	if (tracepoints[kind].fields[0] &&
	    tracepoint_bind(decoder->meta, name, tracepoints[kind].fields, format.fields,
			    &format.payload_size, err))
		return -1;
	vec_each(event, &decoder->meta->events) {
		struct sample_plan *plan = &decoder->plans[(*event)->index];

		if (strcmp((*event)->name, name) != 0)
			continue;
		plan->kind = kind;
		plan->format = format;
	}
	return 0;
}

void event_decoder_attach(struct event_decoder *decoder, struct perf_reader *reader)
{
	for (size_t i = 0; i < decoder->meta->events.count; i++) {
		struct sample_plan *plan = &decoder->plans[i];

		plan->has_origin = (plan->kind == EVENT_SCHED_SWITCH && decoder->switch_origins) ||
				   (plan->kind == EVENT_WAKING && decoder->waking_origins);
		if (plan->kept_whole || may_be_replayed(decoder, plan))
			plan->usual_fate = RECORD_KEPT;
		else
			plan->usual_fate =
				plan->kind == EVENT_RECORD ? RECORD_DROPPED : RECORD_DECODED;
	}
	perf_reader_translate(reader, decoder->translator);
}
