#include "decoders/tracepoint.h"

static bool is_readable(const struct trace_field *field)
{
	if (field->offset > UINT16_MAX || field->size > UINT16_MAX)
		return false;
	if (field->kind == TRACE_FIELD_NUMBER)
		return field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8;
	return field->kind == TRACE_FIELD_ARRAY || field->size == 4;
}

static int check_event(const struct perf_meta *meta, const struct perf_event *event,
		       struct error *err)
{
	if (!event->format)
		return error_set(
			err,
			"%s: the format of %s is missing; give --formats-from with a whole "
			"capture from the same kernel",
			meta->name, event->name);
	if (!(event->attr.sample_type & PERF_SAMPLE_RAW))
		return error_set(err,
				 "%s: %s was recorded without its fields; add -R to perf record",
				 meta->name, event->name);
	return 0;
}

int tracepoint_bind(const struct perf_meta *meta, const char *event_name, const char *const *names,
		    struct trace_field *fields, uint32_t *payload_size, struct error *err)
{
	const struct perf_event *event = perf_meta_event(meta, event_name);

	*payload_size = 0;
	if (event && check_event(meta, event, err))
		return -1;
	for (size_t i = 0; names[i]; i++) {
		bool optional = names[i][0] == '?';
		const char *name = names[i] + optional;
		const struct trace_field *field =
			event ? trace_format_field(event->format, name) : NULL;

		fields[i] = (struct trace_field){ .name = name };
		if (field && is_readable(field))
			fields[i] = *field;
		else if (event && !optional)
			return error_set(err, "%s: the format of %s has no usable field '%s'",
					 meta->name, event_name, name);
		*payload_size = MAX(*payload_size, fields[i].offset + fields[i].size);
	}
	return 0;
}

uint64_t payload_load(const uint8_t *at, const struct trace_field *field, bool swap)
{
	size_t size = field->size;

	if (size == 8)
		return load_u64(at, swap);
	if (size == 4)
		return load_u32(at, swap);
	if (size == 2)
		return load_u16(at, swap);
	return size == 1 ? *at : 0;
}

struct perf_text payload_text(struct payload payload, const struct trace_field *field)
{
	const char *text = (const char *)payload.bytes;
	uint32_t start = field->offset, size = field->size;

	if (field->kind == TRACE_FIELD_DATA_LOC || field->kind == TRACE_FIELD_REL_LOC) {
		uint32_t location = payload_uint(payload, field, sizeof(uint32_t));

		start = (location & 0xffff) +
			(field->kind == TRACE_FIELD_REL_LOC ? start + size : 0);
		size = location >> 16;
	}
	if (start + size > payload.size)
		return (struct perf_text){ "", 0 };
	return (struct perf_text){ text + start, strnlen(text + start, size) };
}
