#include "formats/perf/records/meta.h"

const struct perf_event *perf_meta_event(const struct perf_meta *meta, const char *name)
{
	vec_each(event, &meta->events)
		if (!strcmp((*event)->name, name))
			return *event;
	return NULL;
}

const struct trace_field *trace_format_field(const struct trace_format *format, const char *name)
{
	if (!format)
		return NULL;
	vec_each(field, &format->fields)
		if (!strcmp(field->name, name))
			return field;
	return NULL;
}
