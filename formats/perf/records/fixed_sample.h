/*
 * Decodes the commonest records quickly: samples and switch records that have an id, a task, a time
 * and a CPU at fixed offsets. These inline functions give the same result as decode_record, but
 * only for a capture in the host's byte order. They return false for any other record.
 */
#ifndef FORMATS_PERF_RECORDS_FIXED_SAMPLE_H
#define FORMATS_PERF_RECORDS_FIXED_SAMPLE_H

#include "formats/perf/records/record_decoder.h"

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

static ALWAYS_INLINE const struct near_id *near_id_at(const struct event_set *events,
						      const uint8_t *at)
{
	uint64_t near = load_u64(at, false) - events->first_id;

	return likely(near < events->near_id_count) ? &events->near_ids[near] : NULL;
}

static ALWAYS_INLINE bool decode_fixed_fields(struct perf_record *record, const struct near_id *id,
					      const uint8_t *bytes,
					      const struct field_offsets *offsets)
{
	record->pid = (int32_t)load_u32(bytes + offsets->tid, false);
	record->tid = (int32_t)load_u32(bytes + offsets->tid + sizeof(int32_t), false);
	record->time_ns = load_u64(bytes + offsets->time, false);
	record->cpu = (int32_t)load_u32(bytes + offsets->cpu, false);
	record->event = id->owner.event;
	return record->time_ns - 1 < TIME_NEVER - 1 && (uint32_t)record->cpu < PERF_MAX_CPUS;
}

/* Both of these follow record_start. */
static ALWAYS_INLINE bool decode_fixed_sample(const struct event_set *events,
					      struct perf_record *record)
{
	if (unlikely(record->size < events->sample_id_offset + sizeof(uint64_t)))
		return false;

	const struct near_id *id = near_id_at(events, record->bytes + events->sample_id_offset);

	return likely(id && record->size >= id->least_sample_size) &&
	       decode_fixed_fields(record, id, record->bytes, &id->layout.sample) &&
	       decode_lists(record, &id->layout, record->bytes, id->layout.sample.size,
			    record->size, false);
}

static ALWAYS_INLINE bool decode_fixed_switch(const struct event_set *events,
					      struct perf_record *record)
{
	const uint8_t *end = record->bytes + record->size;
	size_t body = record->type == PERF_RECORD_SWITCH_CPU_WIDE ? 2 * sizeof(uint32_t) : 0;

	if (unlikely(!events->trailer_id_offset || record->size < events->trailer_id_offset + body))
		return false;

	const struct near_id *id = near_id_at(events, end - events->trailer_id_offset);

	return likely(id && record->size - body >= id->least_trailer_size) &&
	       decode_fixed_fields(record, id, end - id->layout.trailer.size, &id->layout.trailer);
}

#endif
