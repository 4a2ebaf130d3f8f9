/*
 * Parses a capture's tracing data, which has the recorded kernel's format for each tracepoint. A
 * format gives the name, offset and size of each field in that tracepoint's payload.
 */
#ifndef FORMATS_PERF_CONTAINER_TRACING_H
#define FORMATS_PERF_CONTAINER_TRACING_H

#include "formats/perf/container/capture.h"

/* Gives each of the capture's tracepoints that has no format the one in this blob, if any. */
int tracing_parse(struct capture *capture, struct cursor *blob, struct error *err);

/* A format without fields, which the capture owns. The names are copied. */
struct trace_format *tracing_new_format(struct capture *capture, const char *system,
					const char *name, uint64_t id);

/* Appends a copy of the field. */
void tracing_add_field(struct capture *capture, struct trace_format *format,
		       struct trace_field field);

#endif
