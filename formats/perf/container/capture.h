/*
 * Opens a capture. struct capture holds its files, and everything that is known about it before its
 * records are read, such as its events and its machine.
 */
#ifndef FORMATS_PERF_CONTAINER_CAPTURE_H
#define FORMATS_PERF_CONTAINER_CAPTURE_H

#include "formats/base/notes.h"
#include "formats/perf/container/source.h"
#include "formats/perf/records/events.h"

/* The records of one file. */
struct capture_part {
	struct source *source;
	uint64_t start, end; /* `end` is SIZE_UNKNOWN when they run to the end of the file */
	bool missing;	     /* a gap in a directory's numbering; the source is empty */
};

struct capture {
	struct perf_meta meta;
	struct event_set events;
	struct pool pool; /* everything that meta points to, but for the arrays of its vectors */
	VEC(struct trace_format *) formats;

	VEC(struct capture_part) parts; /* the first has the header; a directory has more */
	struct source *bundle;		/* what the parts are slices of, or NULL */

	uint64_t pipe_header_end; /* meta has what the first file's records say up to here */
	bool has_aux_trace;
	bool has_directory_feature;
	bool unfinished; /* killed or cut short, and the warnings say so */
	bool damaged;
	uint64_t unknown_features;
	struct notes warnings;
};

/* `path` is a file, a directory, or "-". Errors start with the capture's name. */
struct capture *capture_open(const char *path, bool must_seek, struct error *err);

/* Takes over the source, even on failure. */
struct capture *capture_open_source(struct source *source, bool must_seek, struct error *err);
void capture_free(struct capture *capture);

/* Notes damage that was survived in the first file. */
void capture_warn(struct capture *capture, const char *format, ...) PRINTF_LIKE(2);

#endif
