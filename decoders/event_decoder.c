#include "decoders/event_decoder.h"

#include "decoders/first_argument.h"
#include "decoders/lock_events.h"
#include "decoders/origin.h"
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

/*
 * What is needed to read a sample further, for calls from the inner loop. There a record stays in
 * registers unless its address is taken.
 */
#define BODY_OF(r)                                                                                 \
	(&(struct perf_record){ .bytes = (r)->bytes,                                               \
				.type = PERF_RECORD_SAMPLE,                                        \
				.size = (r)->size,                                                 \
				.misc = (r)->misc,                                                 \
				.event = (r)->event,                                               \
				.chain_offset = (r)->chain_offset,                                 \
				.chain_depth = (r)->chain_depth,                                   \
				.raw_offset = (r)->raw_offset,                                     \
				.raw_size = (r)->raw_size })

#define TASK_NAME_SIZE 16
#define RECENT_NAMES 1024

/* One thread's state. */
struct decoding {
	const struct event_decoder *decoder;
	const struct sample_plan *plans;
	struct interner_view origins, names;
	struct origin *draft; /* NULL where origins are not wanted */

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
	decoding->origins.shared = &decoder->origins;
	decoding->names.shared = &decoder->names;
	return decoding;
}

static void *start(void *decoder)
{
	struct decoding *decoding = decoding_new(decoder);

	decoding->draft = xcalloc_apart(1, ORIGIN_SIZE_MAX);
	return decoding;
}

static void stop(void *state)
{
	struct decoding *decoding = state;

	interner_view_fini(&decoding->origins);
	interner_view_fini(&decoding->names);
	free(decoding->draft);
	free(decoding);
}

/* NO_ID if the user frames have to be unwound, or come later. That takes the whole record. */
static ALWAYS_INLINE uint32_t intern_origin(struct decoding *decoding,
					    const struct perf_record *record, uint32_t lock_flags,
					    uint32_t name, bool swap)
{
	const struct event_decoder *decoder = decoding->decoder;
	uint64_t sample_type = decoding->plans[record->event].sample_type, cookie = 0;
	struct origin *origin = decoding->draft;
	uint64_t hash = origin_read_chain(origin, record, swap, decoder->user_frames, &cookie);

	if (decoder->user_frames && (cookie || sample_type & PERF_SAMPLE_STACK_USER))
		return NO_ID;
	origin->lock_flags = lock_flags;
	origin->name = name;
	origin->cgroup = 0;
	origin->descriptor = NO_DESCRIPTOR;
	hash += (uint64_t)name << 32 | lock_flags;
	if (sample_type & PERF_SAMPLE_CGROUP) {
		origin->cgroup = perf_sample_cgroup(decoder->meta, record);
		hash = hash_mix(hash, origin->cgroup);
	}
	if (decoder->descriptor_bit && lock_flags && !contention_is_spinning(lock_flags)) {
		origin->descriptor =
			descriptor_argument(decoder->meta, record, decoder->descriptor_bit);
		hash = hash_mix(hash, origin->descriptor);
	}
	return interner_view_id(&decoding->origins, origin, origin_size(origin),
				hash_finish(hash_mix(hash, hash >> 32)));
}

/* The inner loop is quicker without it. */
static NOINLINE uint32_t intern_native_origin(struct decoding *decoding,
					      const struct perf_record *record, uint32_t lock_flags,
					      uint32_t name)
{
	return intern_origin(decoding, record, lock_flags, name, false);
}

static NOINLINE uint32_t intern_name(struct decoding *decoding, const struct perf_record *record,
				     const struct trace_field *field)
{
	struct perf_text name = tracepoint_text(record, field, decoding->decoder->meta->swap);

	return name.length ? interner_view_id(&decoding->names, name.bytes, name.length,
					      hash_bytes(name.bytes, name.length))
			   : NO_ID;
}

static ALWAYS_INLINE uint32_t name_of(struct decoding *decoding, const struct perf_record *record,
				      const struct trace_field *field, int32_t tid)
{
	struct recent_name *recent = &decoding->recent_names[(uint32_t)tid % RECENT_NAMES];
	const uint8_t *bytes = record->bytes + record->raw_offset + field->offset;

	if (unlikely(field->kind != TRACE_FIELD_ARRAY) || unlikely(field->size != TASK_NAME_SIZE))
		return intern_name(decoding, BODY_OF(record), field);
	if (unlikely(memcmp(recent->field, bytes, TASK_NAME_SIZE) != 0)) {
		memcpy(recent->field, bytes, TASK_NAME_SIZE);
		recent->id = intern_name(decoding, BODY_OF(record), field) + 1;
	}
	return recent->id - 1;
}

static ALWAYS_INLINE int32_t int_at(const struct perf_record *record,
				    const struct trace_field *field, bool swap)
{
	return (int32_t)tracepoint_int(record, field, swap);
}

static ALWAYS_INLINE void decode_sched_switch(struct decoding *decoding,
					      const struct perf_record *record,
					      const struct trace_field *fields, bool swap,
					      struct event *event)
{
	int32_t prev_tid = int_at(record, &fields[PREV_TID], swap);
	int32_t next_tid = int_at(record, &fields[NEXT_TID], swap);
	bool slept = tracepoint_uint(record, &fields[PREV_STATE], swap) & SLEEPING_STATES;

	event->flags = EVENT_HAS_OTHER | (slept ? 0 : EVENT_PREEMPTED);
	if (unlikely(prev_tid != record->tid)) {
		event->flags |= EVENT_OTHER_TID | (record->tid > 0 ? EVENT_OTHER_NAMESPACE : 0);
		event->pid = TID_UNKNOWN;
		event->tid = MAX(prev_tid, TID_UNKNOWN);
	}
	event->name = name_of(decoding, record, &fields[PREV_NAME], prev_tid);
	event->other_tid = MAX(next_tid, TID_UNKNOWN);
	event->other_name = name_of(decoding, record, &fields[NEXT_NAME], next_tid);
}

static ALWAYS_INLINE void decode_wake(struct decoding *decoding, const struct perf_record *record,
				      const struct trace_field *fields, bool swap,
				      struct event *event)
{
	int32_t woken = int_at(record, &fields[WOKEN_TID], swap);

	if (tracepoint_expect(record, &fields[WAKER_FLAGS], 1, swap) & IN_INTERRUPT)
		event->flags |= EVENT_IN_INTERRUPT;
	if (fields[WAKER_TID].size && int_at(record, &fields[WAKER_TID], swap) != record->tid)
		event->flags |= EVENT_OTHER_TID;
	event->other_tid = MAX(woken, TID_UNKNOWN);
	event->other_name = name_of(decoding, record, &fields[WOKEN_NAME], woken);
}

/* Every task outside the recorder's PID namespace has tid 0. */
static ALWAYS_INLINE void decode_lock(const struct perf_record *record,
				      const struct trace_field *fields, bool swap,
				      struct event *event)
{
	if (unlikely(!record->tid) && int_at(record, &fields[LOCK_TID], swap) > 0) {
		event->flags = EVENT_HIDDEN_TASK;
		event->tid = int_at(record, &fields[LOCK_TID], swap);
	}
	event->address = tracepoint_uint(record, &fields[LOCK_ADDRESS], swap);
}

static ALWAYS_INLINE void start_event(struct event *event, const struct perf_record *record,
				      enum event_kind kind)
{
	event->time_ns = record->time_ns;
	event->kind = kind;
	event->flags = 0;
	event->cpu = (int16_t)record->cpu;
	event->pid = record->pid;
	event->tid = record->tid;
	event->origin = NO_ID;
}

/* Returns whether the event should have an origin, and gives a begin's flags. */
static ALWAYS_INLINE bool decode_sample(struct decoding *decoding, const struct perf_record *record,
					const struct sample_plan *plan, bool swap,
					struct event *event, uint32_t *lock_flags)
{
	const struct trace_field *fields = plan->format.fields;
	enum event_kind kind = plan->kind;

	start_event(event, record, kind);
	if (unlikely(record->raw_size < plan->format.payload_size)) {
		event->kind = kind == EVENT_MM_LOCKING ? EVENT_MM_LOCKED : EVENT_UNREADABLE;
		event->address = 0;
		return false;
	}
	if (kind == EVENT_LOCK_END) {
		decode_lock(record, fields, swap, event);
		event->ret = int_at(record, &fields[LOCK_VALUE], swap);
		return false;
	}
	if (kind <= EVENT_LOCK_RELEASE) {
		decode_lock(record, fields, swap, event);
		if (kind == EVENT_LOCK_BEGIN)
			*lock_flags = int_at(record, &fields[LOCK_VALUE], swap);
		return true;
	}
	if (kind == EVENT_SCHED_SWITCH) {
		decode_sched_switch(decoding, record, fields, swap, event);
		return decoding->decoder->switch_origins;
	}
	if (kind <= EVENT_WAKEUP_NEW) {
		decode_wake(decoding, record, fields, swap, event);
		return decoding->decoder->waking_origins && kind == EVENT_WAKING && !event->flags;
	}
	event->address = kind == EVENT_MM_LOCKING ? tracepoint_uint(record, fields, swap) : 0;
	return false;
}

static ALWAYS_INLINE bool is_switch(const struct event_decoder *decoder,
				    const struct perf_record *record)
{
	return record->type - PERF_RECORD_SWITCH <= 1 && decoder->switch_records;
}

static ALWAYS_INLINE void decode_switch(const struct perf_record *record, bool swap,
					struct event *event)
{
	struct perf_switch body = perf_switch_of(record, swap);

	start_event(event, record, EVENT_SWITCH_IN + body.out);
	event->flags = body.preempted * EVENT_PREEMPTED |
		       (record->type == PERF_RECORD_SWITCH_CPU_WIDE ? EVENT_HAS_OTHER : 0);
	event->other_pid = body.other_pid;
	event->other_tid = body.other_tid;
}

/*
 * `perf inject -s` writes a task's last sched_switch again in place of each sched_stat event, with
 * that event's time, and its delay as the period.
 */
static NOINLINE bool is_replayed(const struct event_decoder *decoder,
				 const struct perf_record *record)
{
	struct perf_sample sample;
	struct error ignored;

	return !perf_sample_parse(decoder->meta, record, &sample, &ignored) && sample.period > 1;
}

static ALWAYS_INLINE bool gives_event(const struct decoding *decoding,
				      const struct sample_plan *plan,
				      const struct perf_record *record)
{
	return plan->kind != EVENT_RECORD &&
	       (likely(!plan->may_be_replayed) || !is_replayed(decoding->decoder, BODY_OF(record)));
}

static ALWAYS_INLINE enum record_fate take_sample(void *state, const struct perf_record *record,
						  struct perf_item *item, bool swap)
{
	struct decoding *decoding = state;
	const struct sample_plan *plan = &decoding->plans[record->event];
	struct event *event = (struct event *)item;
	uint32_t lock_flags = 0, name = NO_ID;

	if (unlikely(plan->kept_whole))
		return RECORD_KEPT;
	if (unlikely(!gives_event(decoding, plan, record)))
		return RECORD_DROPPED;
	if (!decode_sample(decoding, record, plan, swap, event, &lock_flags))
		return RECORD_DECODED;
	if (unlikely(plan->kind == EVENT_SCHED_SWITCH)) {
		/* The event has no room for the task as the record gives it. */
		if (event->flags & EVENT_OTHER_NAMESPACE)
			return RECORD_KEPT;
		name = event->name;
		event->flags |= EVENT_HAS_ORIGIN;
	}
	event->origin = swap ? intern_origin(decoding, record, lock_flags, name, true)
			     : intern_native_origin(decoding, BODY_OF(record), lock_flags, name);
	return likely(event->origin != NO_ID) ? RECORD_DECODED : RECORD_KEPT;
}

static ALWAYS_INLINE enum record_fate
take_switch(UNUSED void *state, const struct perf_record *record, struct perf_item *item, bool swap)
{
	decode_switch(record, swap, (struct event *)item);
	return RECORD_DECODED;
}

static enum record_fate take_any(void *state, const struct perf_record *record,
				 struct perf_item *item, bool swap)
{
	const struct event_decoder *decoder = ((struct decoding *)state)->decoder;

	if (record->type == PERF_RECORD_SAMPLE)
		return take_sample(state, record, item, swap);
	if (decoder->kept_types[MIN(record->type, KEPT_TYPES)])
		return RECORD_KEPT;
	return is_switch(decoder, record) ? take_switch(state, record, item, swap) : RECORD_DROPPED;
}

static void decode_usual(void *state, struct segment_walk *walk)
{
	const struct event_decoder *decoder = ((struct decoding *)state)->decoder;

	/* The inner loop takes only switch records that give events. */
	if (!decoder->switch_records || decoder->kept_types[walk->switch_form.type])
		walk->switch_form = (struct switch_form){ 0 };
	segment_decode_usual(walk, take_sample, take_switch, state);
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
	const struct sample_plan *plan =
		record->type == PERF_RECORD_SAMPLE ? &decoder->plans[record->event] : NULL;

	*lock_flags = 0;
	if (plan && gives_event(decoder->own, plan, record))
		decode_sample(decoder->own, record, plan, decoder->meta->swap, event, lock_flags);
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
		plan->may_be_replayed = decoder->may_have_replays && kind == EVENT_SCHED_SWITCH;
	}
	return 0;
}

void event_decoder_attach(const struct event_decoder *decoder, struct perf_reader *reader)
{
	perf_reader_translate(reader, decoder->translator);
}
