#include "formats/perf/records/record_decoder.h"

#include "formats/perf/records/fixed_sample.h"
#include "formats/perf/records/sample.h"

#define AUXTRACE_SIZE 48

/* The least size of each type whose body is read, with its header and without a trailer. */
static const uint8_t least_sizes[] = {
	[PERF_RECORD_MMAP] = 40,
	[PERF_RECORD_LOST] = 24,
	[PERF_RECORD_COMM] = 16,
	[PERF_RECORD_EXIT] = 24,
	[PERF_RECORD_THROTTLE] = 32,
	[PERF_RECORD_UNTHROTTLE] = 32,
	[PERF_RECORD_FORK] = 24,
	[PERF_RECORD_READ] = 16,
	[PERF_RECORD_MMAP2] = 72,
	[PERF_RECORD_AUX] = 32,
	[PERF_RECORD_ITRACE_START] = 16,
	[PERF_RECORD_LOST_SAMPLES] = 16,
	[PERF_RECORD_SWITCH_CPU_WIDE] = 16,
	[PERF_RECORD_NAMESPACES] = 24,
	[PERF_RECORD_KSYMBOL] = 24,
	[PERF_RECORD_BPF_EVENT] = 24,
	[PERF_RECORD_CGROUP] = 16,
	[PERF_RECORD_TEXT_POKE] = 20,
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = 16,
	[PERF_RECORD_CALLCHAIN_DEFERRED] = 24,
	[PERF_RECORD_AUXTRACE_INFO] = 16,
	[PERF_RECORD_AUXTRACE] = AUXTRACE_SIZE,
	[PERF_RECORD_TIME_CONV] = 32,
};

static size_t least_size(uint32_t type)
{
	return MAX(type < ARRAY_SIZE(least_sizes) ? least_sizes[type] : 0, PERF_RECORD_HEADER_SIZE);
}

/* simpleperf keeps tracing data inside its record, and one vendor gave 71 another meaning. */
uint64_t record_payload_size(const uint8_t *bytes, struct record_header header, bool swap)
{
	if (header.type == PERF_RECORD_HEADER_TRACING_DATA && header.size >= 12 &&
	    header.size <= 16)
		return load_u32(bytes + PERF_RECORD_HEADER_SIZE, swap);
	if (header.type == PERF_RECORD_AUXTRACE && header.size == AUXTRACE_SIZE)
		return load_u64(bytes + PERF_RECORD_HEADER_SIZE, swap);
	return 0;
}

/* `record->cpu` holds what is known without the fields. */
static bool decode_fields(struct perf_record *record, const uint8_t *bytes,
			  struct field_offsets offsets, bool swap)
{
	if (offsets.tid) {
		record->pid = (int32_t)load_u32(bytes + offsets.tid, swap);
		record->tid = (int32_t)load_u32(bytes + offsets.tid + 4, swap);
	}
	if (offsets.time) {
		uint64_t time = load_u64(bytes + offsets.time, swap);

		record->time_ns = time == UINT64_MAX ? 0 : time;
	}
	if (offsets.cpu)
		record->cpu = (int32_t)load_u32(bytes + offsets.cpu, swap);
	return record->cpu >= CPU_UNKNOWN && record->cpu < PERF_MAX_CPUS;
}

/* The offset after the counter values that start at `offset`, or 0 if they overrun. */
static size_t past_read(const struct perf_meta *meta, const struct perf_record *record,
			size_t offset)
{
	struct cursor c = cursor_over(record->bytes + offset, record->size - offset, 0, meta->swap);
	struct error ignored;

	if (sample_skip_read(&c, meta->events.items[record->event]->attr.read_format, &ignored))
		return 0;
	return record->size - cursor_left(&c);
}

static bool decode_sample(const struct perf_meta *meta, const struct event_set *events,
			  struct perf_record *record)
{
	struct id_owner owner = { CPU_UNKNOWN, PERF_NO_EVENT };
	size_t id_offset = events->sample_id_offset;

	if (id_offset && record->size >= id_offset + sizeof(uint64_t))
		owner = event_set_owner(events, load_u64(record->bytes + id_offset, meta->swap));
	if (owner.event == PERF_NO_EVENT) {
		if (meta->events.count > 1)
			return false;
		owner.event = 0;
	}

	const struct event_layout *layout = &events->layouts[owner.event];
	size_t at = layout->sample.size;

	record->event = owner.event;
	record->cpu = owner.cpu;
	if (record->size < at || !decode_fields(record, record->bytes, layout->sample, meta->swap))
		return false;
	if (layout->has_read)
		at = past_read(meta, record, at);
	return at && decode_lists(record, layout, record->bytes, at, record->size, meta->swap);
}

/*
 * Where the body ends, for the types that the kernel can make too long when several events ask for
 * them, leaving stale bytes after the trailer. 0 for any other.
 */
static size_t known_body_end(const struct perf_record *record, bool swap)
{
	const uint8_t *bytes = record->bytes;
	size_t end = least_size(record->type);

	if (record->type == PERF_RECORD_KSYMBOL)
		end += strnlen((const char *)bytes + end, record->size - end) + 1;
	else if (record->type == PERF_RECORD_TEXT_POKE)
		end += load_u16(bytes + 16, swap) + load_u16(bytes + 18, swap);
	else if (record->type != PERF_RECORD_BPF_EVENT)
		return 0;
	return (end + 7) / 8 * 8;
}

/* Id 0, and any id where there is no choice to make, stands for the first event. */
static struct id_owner trailer_owner(const struct perf_meta *meta, const struct event_set *events,
				     const uint8_t *end)
{
	uint64_t id = events->trailer_id_offset
			      ? load_u64(end - events->trailer_id_offset, meta->swap)
			      : 0;
	struct id_owner owner = event_set_owner(events, id);

	if (owner.event == PERF_NO_EVENT && (!id || events->trailers_agree))
		owner.event = 0;
	return owner;
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
	return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

static bool decode_trailer(const struct perf_meta *meta, const struct event_set *events,
			   struct perf_record *record)
{
	size_t least = least_size(record->type), end = record->size;
	size_t body_end = known_body_end(record, meta->swap);

	if (body_end && events->trailers_agree)
		end = MIN(end,
			  body_end + events->layouts[0].trailer.size - PERF_RECORD_HEADER_SIZE);
	if (end - least < events->trailer_id_offset)
		return false;

	struct id_owner owner = trailer_owner(meta, events, record->bytes + end);

	if (owner.event == PERF_NO_EVENT)
		return true;

	struct field_offsets offsets = events->layouts[owner.event].trailer;
	size_t size = offsets.size - PERF_RECORD_HEADER_SIZE;

	if (end - least < size)
		return false;
	if (body_end)
		end = MIN(end, body_end + size);
	record->event = owner.event;
	record->cpu = owner.cpu;

	bool sound = decode_fields(record, record->bytes + end - offsets.size, offsets, meta->swap);

	/* In what the recorder made up, task 0 and CPU 0 mean nothing. */
	if (offsets.time ? !record->time_ns : is_zero(record->bytes + end - size, size)) {
		record->pid = record->tid = TID_UNKNOWN;
		record->cpu = owner.cpu;
		return true;
	}
	return sound;
}

bool decode_record(const struct perf_meta *meta, const struct event_set *events,
		   struct perf_record *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return decode_sample(meta, events, record);
	if (is_vendor_type(events, record->type))
		return false;
	if (record->size < least_size(record->type))
		return false;
	if (record->type == PERF_RECORD_AUXTRACE)
		return record->size == AUXTRACE_SIZE;
	if (record->type >= PERF_RECORD_USER_FIRST || !events->has_trailers)
		return true;
	/* A kernel type that we do not know may not even have a trailer. */
	if (record->type > PERF_RECORD_CALLCHAIN_DEFERRED)
		return true;
	return decode_trailer(meta, events, record);
}
