/* Streams the JSON of Chrome's trace event format, which Perfetto opens. */
#ifndef FORMATS_OUTPUT_TRACE_EVENTS_H
#define FORMATS_OUTPUT_TRACE_EVENTS_H

#include "formats/output/json.h"

struct track {
	int64_t pid, tid;
};

/* Opens the document and its array of events, which jw_end closes one after the other. */
void trace_begin(struct jw *json, struct out *out);

void trace_name_process(struct jw *json, int64_t pid, const char *name);
void trace_name_track(struct jw *json, struct track track, const char *name);

/* Leaves the slice's "args" object open for members, until trace_slice_end. */
void trace_slice(struct jw *json, struct track track, const char *category, const char *name,
		 uint64_t begin_ns, uint64_t end_ns);
void trace_slice_end(struct jw *json);

/* An arrow between the slices that two tracks have at one time. Each arrow needs an id of its own.
 */
void trace_arrow(struct jw *json, uint64_t id, const char *name, struct track from, struct track to,
		 uint64_t time_ns);

#endif
