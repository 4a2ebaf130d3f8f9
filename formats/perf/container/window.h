/* A buffer that slides forwards over a source, for taking its records one at a time. */
#ifndef FORMATS_PERF_CONTAINER_WINDOW_H
#define FORMATS_PERF_CONTAINER_WINDOW_H

#include "formats/perf/container/source.h"
#include "formats/perf/records/record_decoder.h"

struct window {
	struct source *source;
	uint64_t end; /* nothing is read from here on */
	bool swap;
	VEC(uint8_t) bytes;
	uint64_t offset; /* of the bytes */
};

void window_init(struct window *window, struct source *source, uint64_t end, bool swap);
void window_fini(struct window *window);

/* Hands the window bytes that were read without it, and which a stream would not give again. */
void window_put_back(struct window *window, uint64_t offset, const void *bytes, size_t size);

/* Copies bytes out, without buffering more. `*got` is less than `size` only at the end. */
int window_read(struct window *window, uint64_t offset, uint8_t *buffer, size_t size, size_t *got,
		struct error *err);

/* The view is shorter than `size` only at the end, and is valid until the next call. */
int window_view(struct window *window, uint64_t offset, size_t size, struct cursor *view,
		struct error *err);

/* Returns 1 with a whole record; 0 with whatever bytes are there instead; or -1. */
int window_record(struct window *window, uint64_t offset, struct record_header *header,
		  struct cursor *record, struct error *err);

#endif
