/*
 * Fills in a struct perf_record from a record's bytes. Every sample of a capture passes through
 * decode_sample, so it is inline and goes by the offsets that were worked out for its event.
 */
#ifndef FORMATS_PERF_DECODE_H
#define FORMATS_PERF_DECODE_H

#include "formats/perf/bounds.h"
#include "formats/perf/events.h"

struct record_header {
	uint32_t type, size;
	uint16_t misc;
};

static ALWAYS_INLINE struct record_header record_header_at(const uint8_t *bytes, bool swap)
{
	struct record_header header = { load_u32(bytes, swap), load_u16(bytes + 6, swap),
					load_u16(bytes + 4, swap) };

	if (unlikely(header.type >= SIMPLEPERF_RECORD_FIRST))
		header.size |= (uint32_t)header.misc << 16;
	return header;
}

/* There is no marker to find the next record by, so a header that fails this ends the walk. */
static inline bool record_header_is_plausible(struct record_header header)
{
	return header.size >= PERF_RECORD_HEADER_SIZE && header.type && header.type <= UINT16_MAX &&
	       header.size <= LIMIT_RECORD_SIZE;
}

static inline bool is_vendor_type(const struct event_set *events, uint32_t type)
{
	return events->has_vendor_types && type >= PERF_RECORD_ID_INDEX &&
	       type <= PERF_RECORD_HEADER_FEATURE;
}

/* How many bytes follow a whole record without being counted in its size. */
uint64_t record_payload_size(const uint8_t *bytes, struct record_header header, bool swap);

static ALWAYS_INLINE void record_start(struct perf_record *record, const uint8_t *bytes,
				       struct record_header header, uint64_t file_offset)
{
	*record = (struct perf_record){
		.bytes = bytes,
		.file_offset = file_offset,
		.type = header.type,
		.size = header.size,
		.misc = header.misc,
		.pid = TID_UNKNOWN,
		.tid = TID_UNKNOWN,
		.cpu = CPU_UNKNOWN,
		.event = PERF_NO_EVENT,
	};
}

/* `record->cpu` holds what is known without the fields. */
static ALWAYS_INLINE bool decode_fields(struct perf_record *record, const uint8_t *bytes,
					struct field_offsets offsets, bool swap)
{
	if (likely(offsets.tid)) {
		record->pid = (int32_t)load_u32(bytes + offsets.tid, swap);
		record->tid = (int32_t)load_u32(bytes + offsets.tid + 4, swap);
	}
	if (likely(offsets.time)) {
		uint64_t time = load_u64(bytes + offsets.time, swap);

		record->time_ns = time == UINT64_MAX ? 0 : time;
	}
	if (likely(offsets.cpu))
		record->cpu = (int32_t)load_u32(bytes + offsets.cpu, swap);
	return record->cpu >= CPU_UNKNOWN && record->cpu < PERF_MAX_CPUS;
}

/* The offset after the counter values that start at `offset`, or 0 if they overrun. */
size_t decode_past_read(const struct perf_meta *meta, const struct perf_record *record,
			size_t offset);

static ALWAYS_INLINE bool decode_lists(struct perf_record *record,
				       const struct event_layout *layout, size_t at, bool swap)
{
	const uint8_t *bytes = record->bytes;
	size_t size = record->size;

	if (layout->has_chain) {
		if (unlikely(size - at < sizeof(uint64_t)))
			return false;

		uint64_t depth = load_u64(bytes + at, swap);

		at += sizeof(uint64_t);
		if (unlikely(depth > (size - at) / sizeof(uint64_t)))
			return false;
		record->chain_offset = at;
		record->chain_depth = depth;
		at += depth * sizeof(uint64_t);
	}
	if (layout->has_raw) {
		if (unlikely(size - at < sizeof(uint32_t)))
			return false;

		uint32_t raw_size = load_u32(bytes + at, swap);

		at += sizeof(uint32_t);
		if (unlikely(raw_size > size - at))
			return false;
		record->raw_offset = at;
		record->raw_size = raw_size;
	}
	return true;
}

/* These two complete a record after record_start, or return false if it is damaged. */
static ALWAYS_INLINE bool decode_sample(const struct perf_meta *meta,
					const struct event_set *events, struct perf_record *record,
					bool swap)
{
	struct id_owner owner = { CPU_UNKNOWN, PERF_NO_EVENT };

	if (likely(events->sample_id_offset &&
		   record->size >= events->sample_id_offset + sizeof(uint64_t)))
		owner = event_set_owner(events,
					load_u64(record->bytes + events->sample_id_offset, swap));
	if (unlikely(owner.event == PERF_NO_EVENT)) {
		if (meta->events.count > 1)
			return false;
		owner.event = 0;
	}

	const struct event_layout *layout = &events->layouts[owner.event];
	size_t at = layout->sample.size;

	record->event = owner.event;
	record->cpu = owner.cpu;
	if (unlikely(record->size < at ||
		     !decode_fields(record, record->bytes, layout->sample, swap)))
		return false;
	if (unlikely(layout->has_read))
		at = decode_past_read(meta, record, at);
	return at && decode_lists(record, layout, at, swap);
}

bool decode_record(const struct perf_meta *meta, const struct event_set *events,
		   struct perf_record *record);

#endif
