/* The decoding of one usual sample, inline, for the loops that most of a capture goes through. */
#ifndef FORMATS_PERF_RECORDS_FIXED_SAMPLE_H
#define FORMATS_PERF_RECORDS_FIXED_SAMPLE_H

#include "formats/perf/records/record_decoder.h"

/* A header and all nine words that can come before a sample's lists. */
#define USUAL_SAMPLE_START 80

/* Finds the call chain and the payload, which start at `at`. */
static ALWAYS_INLINE bool decode_lists(struct perf_record *record,
				       const struct event_layout *layout, const uint8_t *bytes,
				       size_t at, size_t size, bool swap)
{
	size_t chain_offset = 0, raw_offset = 0;
	uint64_t depth = 0, raw_size = 0;

	if (layout->has_chain) {
		chain_offset = at + sizeof(uint64_t);
		if (unlikely(chain_offset > size))
			return false;
		depth = load_u64(bytes + at, swap);
		at = chain_offset + depth * sizeof(uint64_t);
		if (unlikely(depth > size || at > size))
			return false;
	}
	if (layout->has_raw) {
		raw_offset = at + sizeof(uint32_t);
		if (unlikely(raw_offset > size))
			return false;
		raw_size = load_u32(bytes + at, swap);
		if (unlikely(raw_offset + raw_size > size))
			return false;
	}
	record->chain_offset = chain_offset;
	record->chain_depth = depth;
	record->raw_offset = raw_offset;
	record->raw_size = raw_size;
	return true;
}

/* NULL unless the bytes start with a whole sample whose id is near the first. */
static ALWAYS_INLINE const struct near_id *usual_id(const struct event_set *events,
						    const uint8_t *bytes, size_t left, size_t *size)
{
	uint64_t near = load_u64(bytes + events->sample_id_offset, false) - events->first_id;

	*size = load_u16(bytes + 6, false);
	if (unlikely(load_u32(bytes, false) != PERF_RECORD_SAMPLE) || unlikely(*size > left) ||
	    unlikely(near >= events->near_id_count))
		return NULL;
	return &events->near_ids[near];
}

/* Returns the sample's size, or 0 if it is not usual. USUAL_SAMPLE_START bytes are there. */
static ALWAYS_INLINE size_t decode_usual(const struct event_set *events, const uint8_t *bytes,
					 size_t left, struct perf_record *record)
{
	size_t size;
	const struct near_id *id = usual_id(events, bytes, left, &size);

	if (!id)
		return 0;

	const struct event_layout *layout = &id->layout;
	uint64_t time = load_u64(bytes + layout->sample.time, false);
	uint32_t cpu = load_u32(bytes + layout->sample.cpu, false);

	if (unlikely(size < id->least_usual_size || !time || time == TIME_NEVER ||
		     cpu >= PERF_MAX_CPUS))
		return 0;
	memcpy(&record->pid, bytes + layout->sample.tid, sizeof(record->pid));
	memcpy(&record->tid, bytes + layout->sample.tid + 4, sizeof(record->tid));
	record->bytes = bytes;
	record->time_ns = time;
	record->type = PERF_RECORD_SAMPLE;
	record->size = size;
	record->cpu = (int32_t)cpu;
	record->misc = load_u16(bytes + 4, false);
	record->event = id->owner.event;
	return decode_lists(record, layout, bytes, layout->sample.size, size, false) ? size : 0;
}

#endif
