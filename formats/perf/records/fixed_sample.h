/*
 * Reads the commonest records quickly: samples and switch records that have an id, a task, a time
 * and a CPU at fixed offsets. These inline functions give the same result as decode_record, but
 * only for a capture in the host's byte order, and the caller must check the time and the CPU. They
 * return false for any other record.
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

/* Wherever a record has both, the time follows the pid and the tid. */
static ALWAYS_INLINE void read_fixed_fields(struct perf_record *record, size_t task_offset,
					    size_t cpu_offset)
{
	const uint8_t *task = record->bytes + task_offset;

	record->pid = (int32_t)load_u32(task, false);
	record->tid = (int32_t)load_u32(task + sizeof(int32_t), false);
	record->time_ns = load_u64(task + 2 * sizeof(int32_t), false);
	record->cpu = (int32_t)load_u32(record->bytes + cpu_offset, false);
}

/* Follows record_start. Reads all but the lists, and returns its id for those, or NULL. */
static ALWAYS_INLINE const struct near_id *read_sample_head(const struct event_set *events,
							    struct perf_record *record)
{
	if (unlikely(record->size < events->sample_id_offset + sizeof(uint64_t)))
		return NULL;

	uint64_t near =
		load_u64(record->bytes + events->sample_id_offset, false) - events->first_id;

	if (unlikely(near >= events->near_id_count))
		return NULL;

	const struct near_id *id = &events->near_ids[near];

	if (unlikely(record->size < id->least_sample_size))
		return NULL;
	record->event = id->owner.event;
	read_fixed_fields(record, id->layout.sample.tid, id->layout.sample.cpu);
	return id;
}

static ALWAYS_INLINE bool read_sample_lists(const struct event_layout *layout,
					    struct perf_record *record)
{
	return decode_lists(record, layout, record->bytes, layout->sample.size, record->size,
			    false);
}

/* Both of those. */
static ALWAYS_INLINE bool read_fixed_sample(const struct event_set *events,
					    struct perf_record *record)
{
	const struct near_id *id = read_sample_head(events, record);

	return id && read_sample_lists(&id->layout, record);
}

/* What the switch records of one ring have in common. No record has a zeroed form. */
struct switch_form {
	uint64_t header, id; /* see type_and_size_at */
	uint32_t type, size;
	size_t id_offset, task_offset, cpu_offset;
	uint16_t event;
};

/* The header of a record as one word, without `misc`. */
static ALWAYS_INLINE uint64_t type_and_size_at(const uint8_t *bytes)
{
	static const uint8_t mask[] = { 0xff, 0xff, 0xff, 0xff, 0, 0, 0xff, 0xff };

	return load_u64(bytes, false) & load_u64(mask, false);
}

/* Of a record that decode_record found sound. */
static inline struct switch_form switch_form_of(const struct event_set *events,
						const struct perf_record *record)
{
	if (record->event == PERF_NO_EVENT || !events->has_trailers || !events->trailer_id_offset)
		return (struct switch_form){ 0 };

	struct field_offsets trailer = events->layouts[record->event].trailer;
	size_t id_offset = record->size - events->trailer_id_offset;

	if (!trailer.tid || !trailer.time || !trailer.cpu || record->size < trailer.size)
		return (struct switch_form){ 0 };
	return (struct switch_form){ .header = type_and_size_at(record->bytes),
				     .id = load_u64(record->bytes + id_offset, false),
				     .type = record->type,
				     .size = record->size,
				     .id_offset = id_offset,
				     .task_offset = record->size - trailer.size + trailer.tid,
				     .cpu_offset = record->size - trailer.size + trailer.cpu,
				     .event = record->event };
}

/* Follows record_start. */
static ALWAYS_INLINE bool read_switch_of_form(const struct switch_form *form,
					      struct perf_record *record)
{
	if (unlikely(type_and_size_at(record->bytes) != form->header) ||
	    unlikely(load_u64(record->bytes + form->id_offset, false) != form->id))
		return false;
	record->event = form->event;
	read_fixed_fields(record, form->task_offset, form->cpu_offset);
	return true;
}

#endif
