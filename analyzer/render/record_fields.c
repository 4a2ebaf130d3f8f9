#include "analyzer/render/record_fields.h"

#include <stdio.h>

#include "decoders/lock_events.h"
#include "decoders/tracepoint.h"

#define HEADER_SIZE 8
#define COMMON_PREFIX "common_"

/* A new pool for each record would cost more than decoding it. */
#define RECORDS_PER_POOL 128

/* Records that begin with plain numbers, and for which there is nothing more to work out. */
static const struct {
	uint32_t type;
	struct word {
		const char *name;
		uint8_t size;
		enum value_kind kind;
	} words[5];
} plain_records[] = {
	{ PERF_RECORD_THROTTLE, { { "time_ns", 8, VALUE_COUNT }, { "id", 8, VALUE_COUNT } } },
	{ PERF_RECORD_UNTHROTTLE, { { "time_ns", 8, VALUE_COUNT }, { "id", 8, VALUE_COUNT } } },
	{ PERF_RECORD_READ, { { "pid", 4, VALUE_COUNT }, { "tid", 4, VALUE_COUNT } } },
	{ PERF_RECORD_ITRACE_START, { { "pid", 4, VALUE_COUNT }, { "tid", 4, VALUE_COUNT } } },
	{ PERF_RECORD_NAMESPACES,
	  { { "pid", 4, VALUE_COUNT }, { "tid", 4, VALUE_COUNT }, { "count", 8, VALUE_COUNT } } },
	{ PERF_RECORD_AUX,
	  { { "offset", 8, VALUE_ADDRESS },
	    { "size", 8, VALUE_COUNT },
	    { "flags", 8, VALUE_ADDRESS } } },
	{ PERF_RECORD_BPF_EVENT,
	  { { "kind", 2, VALUE_COUNT }, { "flags", 2, VALUE_COUNT }, { "id", 4, VALUE_COUNT } } },
	{ PERF_RECORD_TEXT_POKE,
	  { { "address", 8, VALUE_ADDRESS },
	    { "old_length", 2, VALUE_COUNT },
	    { "new_length", 2, VALUE_COUNT } } },
	{ PERF_RECORD_AUX_OUTPUT_HW_ID, { { "hw_id", 8, VALUE_ADDRESS } } },
	{ PERF_RECORD_CALLCHAIN_DEFERRED, { { "cookie", 8, VALUE_ADDRESS } } },
	{ PERF_RECORD_HEADER_ATTR,
	  { { "type", 4, VALUE_COUNT },
	    { "size", 4, VALUE_COUNT },
	    { "config", 8, VALUE_ADDRESS } } },
	{ PERF_RECORD_HEADER_TRACING_DATA, { { "size", 4, VALUE_COUNT } } },
	{ PERF_RECORD_ID_INDEX, { { "count", 8, VALUE_COUNT } } },
	{ PERF_RECORD_AUXTRACE_INFO, { { "kind", 4, VALUE_COUNT } } },
	{ PERF_RECORD_AUXTRACE,
	  { { "size", 8, VALUE_COUNT },
	    { "offset", 8, VALUE_ADDRESS },
	    { "reference", 8, VALUE_ADDRESS },
	    { "index", 4, VALUE_COUNT } } },
	{ PERF_RECORD_THREAD_MAP, { { "count", 8, VALUE_COUNT } } },
	{ PERF_RECORD_EVENT_UPDATE, { { "kind", 8, VALUE_COUNT }, { "id", 8, VALUE_COUNT } } },
	{ PERF_RECORD_TIME_CONV,
	  { { "shift", 8, VALUE_COUNT },
	    { "mult", 8, VALUE_COUNT },
	    { "zero", 8, VALUE_ADDRESS } } },
	{ PERF_RECORD_HEADER_FEATURE, { { "feature", 8, VALUE_COUNT } } },
};

struct figure record_type_label(uint32_t type)
{
	const char *name = perf_record_type_name(type);
	struct figure label;

	if (name)
		snprintf(label.text, sizeof(label.text), "%s", name);
	else
		snprintf(label.text, sizeof(label.text), "UNKNOWN_%" PRIu32, type);
	return label;
}

void record_fields_fini(struct record_fields *fields)
{
	vec_fini(&fields->list);
	pool_fini(&fields->texts);
}

const char *record_fields_hex(struct record_fields *fields, const uint8_t *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	char *text = pool_alloc(&fields->texts, 2 * size + 1);

	for (size_t i = 0; i < size; i++) {
		text[2 * i] = digits[bytes[i] >> 4];
		text[2 * i + 1] = digits[bytes[i] & 0xf];
	}
	return text;
}

static void add(struct record_fields *fields, const char *name, struct value value)
{
	/* Such a number is an address or a mask, and few readers of JSON would keep it whole. */
	if (value.kind == VALUE_COUNT && value.number > INT64_MAX)
		value.kind = VALUE_ADDRESS;
	vec_push(&fields->list, (struct record_field){ name, value });
}

static void add_text(struct record_fields *fields, const char *name, struct perf_text text)
{
	add(fields, name,
	    value_text(text.length ? pool_copy(&fields->texts, text.bytes, text.length) : ""));
}

static uint64_t load_number(const uint8_t *at, size_t size, bool swap)
{
	if (size == 8)
		return load_u64(at, swap);
	return size == 4 ? load_u32(at, swap) : load_u16(at, swap);
}

static void add_plain_words(struct record_fields *fields, const struct perf_record *record,
			    bool swap)
{
	for (size_t i = 0; i < ARRAY_SIZE(plain_records); i++) {
		size_t at = HEADER_SIZE;

		if (plain_records[i].type != record->type)
			continue;
		for (const struct word *word = plain_records[i].words;
		     word->name && at + word->size <= record->size; at += word++->size)
			add(fields, word->name,
			    (struct value){
				    .kind = word->kind,
				    .number = load_number(record->bytes + at, word->size, swap) });
	}
}

static void add_ids(struct record_fields *fields, int32_t pid, int32_t tid)
{
	add(fields, "pid", value_id(pid));
	add(fields, "tid", value_id(tid));
}

static void add_mmap(struct record_fields *fields, struct perf_mmap map)
{
	add_ids(fields, map.pid, map.tid);
	add(fields, "start", value_address(map.start));
	add(fields, "length", value_address(map.length));
	add(fields, "page_offset", value_address(map.page_offset));
	add(fields, "executable", value_bool(map.executable));
	if (map.build_id.size)
		add(fields, "build_id",
		    value_text(record_fields_hex(fields, map.build_id.bytes, map.build_id.size)));
	add_text(fields, "path", map.path);
}

static void add_comm(struct record_fields *fields, struct perf_comm comm)
{
	add_ids(fields, comm.pid, comm.tid);
	add_text(fields, "comm", comm.name);
	add(fields, "exec", value_bool(comm.exec));
}

static void add_task(struct record_fields *fields, struct perf_task task)
{
	add_ids(fields, task.pid, task.tid);
	add(fields, "parent_pid", value_id(task.parent_pid));
	add(fields, "parent_tid", value_id(task.parent_tid));
}

static void add_switch(struct record_fields *fields, struct perf_switch change, bool cpu_wide)
{
	add(fields, "direction", value_text(change.out ? "out" : "in"));
	if (change.out)
		add(fields, "preempted", value_bool(change.preempted));
	if (!cpu_wide)
		return;
	add(fields, change.out ? "next_pid" : "prev_pid", value_id(change.other_pid));
	add(fields, change.out ? "next_tid" : "prev_tid", value_id(change.other_tid));
}

static void add_ksymbol(struct record_fields *fields, struct perf_ksymbol symbol)
{
	add(fields, "address", value_address(symbol.address));
	add(fields, "length", value_address(symbol.length));
	add(fields, "removed", value_bool(symbol.removed));
	add_text(fields, "name", symbol.name);
}

static void add_cgroup(struct record_fields *fields, struct perf_cgroup cgroup)
{
	add(fields, "id", value_count(cgroup.id));
	add_text(fields, "path", cgroup.path);
}

static void add_sample(struct record_fields *fields, const struct perf_meta *meta,
		       const struct perf_record *record, uint64_t type)
{
	struct perf_sample sample;
	struct error unused;

	if (perf_sample_parse(meta, record, &sample, &unused))
		return;
	if (type & PERF_SAMPLE_IP)
		add(fields, "ip", value_address(sample.ip));
	if (type & PERF_SAMPLE_ADDR)
		add(fields, "addr", value_address(sample.addr));
	if (type & PERF_SAMPLE_PERIOD)
		add(fields, "period", value_count(sample.period));
	if (type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		add(fields, "weight", value_count(sample.weight));
	if (type & PERF_SAMPLE_DATA_SRC)
		add(fields, "data_src", value_address(sample.data_src));
	if (type & PERF_SAMPLE_PHYS_ADDR)
		add(fields, "phys_addr", value_address(sample.phys_addr));
	if (type & PERF_SAMPLE_CGROUP)
		add(fields, "cgroup", value_count(sample.cgroup));
	if (type & PERF_SAMPLE_STACK_USER)
		add(fields, "user_stack_bytes", value_count(cursor_left(&sample.user_stack)));
}

/* The bytes that a located field points at; none if they lie outside the payload. */
static const char *located_hex(struct record_fields *fields, const struct perf_record *record,
			       const struct trace_field *field, bool swap)
{
	uint64_t location = tracepoint_uint(record, field, swap);
	uint64_t start = location & 0xffff, length = location >> 16;

	if (field->kind == TRACE_FIELD_REL_LOC)
		start += field->offset + field->size;
	if (start + length > record->raw_size)
		return NULL;
	return record_fields_hex(fields, record->bytes + record->raw_offset + start, length);
}

static bool is_number(const struct trace_field *field)
{
	return field->kind == TRACE_FIELD_NUMBER &&
	       (field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8);
}

static void add_payload_field(struct record_fields *fields, const struct perf_record *record,
			      const struct trace_field *field, bool swap)
{
	const uint8_t *payload = record->bytes + record->raw_offset;
	const char *name = field->name;

	if ((uint64_t)field->offset + field->size > record->raw_size)
		add(fields, name, value_null());
	else if (is_number(field) && field->is_pointer)
		add(fields, name, value_address(tracepoint_uint(record, field, swap)));
	else if (is_number(field) && field->is_signed)
		add(fields, name, value_int(tracepoint_int(record, field, swap)));
	else if (is_number(field))
		add(fields, name, value_count(tracepoint_uint(record, field, swap)));
	else if (field->is_text && field->kind != TRACE_FIELD_NUMBER)
		add_text(fields, name, payload_text(payload_of(record, swap), field));
	else if (field->kind == TRACE_FIELD_DATA_LOC || field->kind == TRACE_FIELD_REL_LOC)
		add(fields, name, value_text(located_hex(fields, record, field, swap)));
	else
		add(fields, name,
		    value_text(record_fields_hex(fields, payload + field->offset, field->size)));
}

static void add_flag_names(struct record_fields *fields, uint64_t flags)
{
	static const char *const names[] = { "SPIN", "READ", "WRITE", "RT", "PERCPU", "MUTEX" };
	char text[64] = "";
	size_t length = 0;

	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++)
		if (flags >> bit & 1)
			length += snprintf(text + length, sizeof(text) - length, "%s%s",
					   length ? "|" : "", names[bit]);
	add_text(fields, "flag_names", (struct perf_text){ text, length });
}

static void add_payload(struct record_fields *fields, const struct perf_meta *meta,
			const struct perf_record *record, const struct perf_event *event)
{
	if (!event->format) {
		if (record->raw_size)
			add(fields, "raw",
			    value_text(record_fields_hex(fields, record->bytes + record->raw_offset,
							 record->raw_size)));
		return;
	}
	vec_each(field, &event->format->fields) {
		if (!strncmp(field->name, COMMON_PREFIX, strlen(COMMON_PREFIX)))
			continue;
		add_payload_field(fields, record, field, meta->swap);

		struct value added = fields->list.items[fields->list.count - 1].value;

		if (added.kind == VALUE_COUNT && !strcmp(field->name, "flags") &&
		    !strcmp(event->name, EVENT_CONTENTION_BEGIN))
			add_flag_names(fields, added.number);
	}
}

static void add_side_record(struct record_fields *fields, const struct perf_meta *meta,
			    const struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		add_mmap(fields, perf_mmap_of(meta, record));
		break;
	case PERF_RECORD_COMM:
		add_comm(fields, perf_comm_of(meta, record));
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		add_task(fields, perf_task_of(meta, record));
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		add_switch(fields, perf_switch_of(record, meta->swap),
			   record->type != PERF_RECORD_SWITCH);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		add(fields, "lost", value_count(perf_lost_count_of(meta, record)));
		break;
	case PERF_RECORD_KSYMBOL:
		add_ksymbol(fields, perf_ksymbol_of(meta, record));
		break;
	case PERF_RECORD_CGROUP:
		add_cgroup(fields, perf_cgroup_of(meta, record));
		break;
	default:
		add_plain_words(fields, record, meta->swap);
	}
}

void record_fields_of(struct record_fields *fields, const struct perf_meta *meta,
		      const struct perf_record *record)
{
	const struct perf_event *event = NULL;

	fields->list.count = 0;
	if (++fields->records % RECORDS_PER_POOL == 0)
		pool_fini(&fields->texts);
	if (record->type != PERF_RECORD_SAMPLE)
		add_side_record(fields, meta, record);
	else if (record->event != PERF_NO_EVENT)
		event = meta->events.items[record->event];
	if (event)
		add_sample(fields, meta, record, event->attr.sample_type);
	fields->first_of_payload = fields->list.count;
	if (event)
		add_payload(fields, meta, record, event);
}

struct cursor record_chain(const struct perf_meta *meta, const struct perf_record *record)
{
	if (record->type == PERF_RECORD_CALLCHAIN_DEFERRED)
		return perf_deferred_chain_of(meta, record).frames;
	return cursor_over(record->bytes + record->chain_offset,
			   record->type == PERF_RECORD_SAMPLE ? record->chain_depth * 8 : 0, 0,
			   meta->swap);
}
