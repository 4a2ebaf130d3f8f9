/* Reads a tracepoint's fields out of a sample, by offsets that are looked up once. */
#ifndef DECODERS_TRACEPOINT_H
#define DECODERS_TRACEPOINT_H

#include "formats/perf/records/sideband.h"

/*
 * Finds the fields of an event, given a NULL-ended list of names. A name that starts with '?' may
 * be missing, and then gives a field of size 0, which reads as 0. `*payload_size` is how long a
 * payload must be to hold them all. If the capture lacks the event, every field has size 0.
 */
int tracepoint_bind(const struct perf_meta *meta, const char *event, const char *const *names,
		    struct trace_field *fields, uint32_t *payload_size, struct error *err);

/* Private. */
__attribute__((pure)) uint64_t tracepoint_load(const uint8_t *at, size_t size, bool swap);

/*
 * The caller has checked record->raw_size against the payload size. It is quickest for a field of
 * the size that is expected, which is 1, 4 or 8.
 */
static ALWAYS_INLINE uint64_t tracepoint_expect(const struct perf_record *record,
						const struct trace_field *field, size_t size,
						bool swap)
{
	const uint8_t *at = record->bytes + record->raw_offset + field->offset;

	if (unlikely(field->size != size))
		return tracepoint_load(at, field->size, swap);
	return size == 8 ? load_u64(at, swap) : size == 4 ? load_u32(at, swap) : *at;
}

static inline uint64_t tracepoint_uint(const struct perf_record *record,
				       const struct trace_field *field, bool swap)
{
	return tracepoint_expect(record, field, sizeof(uint64_t), swap);
}

static ALWAYS_INLINE int64_t tracepoint_int(const struct perf_record *record,
					    const struct trace_field *field, bool swap)
{
	uint64_t value = tracepoint_expect(record, field, sizeof(int32_t), swap);

	if (likely(field->size == 4))
		return (int32_t)value;
	if (field->size == 2)
		return (int16_t)value;
	return field->size == 1 ? (int8_t)value : (int64_t)value;
}

/* An array or a located string, up to its NUL. It is empty if it lies outside the payload. */
struct perf_text tracepoint_text(const struct perf_record *record, const struct trace_field *field,
				 bool swap);

#endif
