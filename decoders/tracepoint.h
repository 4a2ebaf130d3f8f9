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

/* A sample's payload, which the caller has checked against the format's payload size. */
struct payload {
	const uint8_t *bytes;
	uint32_t size;
	bool swap;
};

static ALWAYS_INLINE struct payload payload_of(const struct perf_record *record, bool swap)
{
	return (struct payload){ record->bytes + record->raw_offset, record->raw_size, swap };
}

/* Private. */
__attribute__((pure, cold)) uint64_t payload_load(const uint8_t *at,
						  const struct trace_field *field, bool swap);

/* It is quickest for a field of the size that is expected, which is 1, 4 or 8. */
static ALWAYS_INLINE uint64_t payload_uint(struct payload payload, const struct trace_field *field,
					   size_t size)
{
	const uint8_t *at = payload.bytes + field->offset;

	if (unlikely(field->size != size))
		return payload_load(at, field, payload.swap);
	return size == 8   ? load_u64(at, payload.swap)
	       : size == 4 ? load_u32(at, payload.swap)
			   : *at;
}

static ALWAYS_INLINE int64_t payload_int(struct payload payload, const struct trace_field *field)
{
	uint64_t value = payload_uint(payload, field, sizeof(int32_t));

	if (likely(field->size == 4))
		return (int32_t)value;
	if (field->size == 2)
		return (int16_t)value;
	return field->size == 1 ? (int8_t)value : (int64_t)value;
}

static inline uint64_t tracepoint_uint(const struct perf_record *record,
				       const struct trace_field *field, bool swap)
{
	return payload_uint(payload_of(record, swap), field, sizeof(uint64_t));
}

static inline int64_t tracepoint_int(const struct perf_record *record,
				     const struct trace_field *field, bool swap)
{
	return payload_int(payload_of(record, swap), field);
}

/* An array or a located string, up to its NUL. It is empty if it lies outside the payload. */
struct perf_text payload_text(struct payload payload, const struct trace_field *field);

#endif
