/*
 * Copies a capture, even one that is a directory, as a single stream of bytes that the reader can
 * open. `plockan pack` uses it.
 */
#ifndef FORMATS_PERF_CONTAINER_COPY_H
#define FORMATS_PERF_CONTAINER_COPY_H

#include "formats/base/error.h"

/*
 * Passes a file to `put` as it is, but unpacked if it was compressed afterwards, and a directory as
 * a bundle (directory.h). `put` returns 0 or -1. Fails if `path` is not a capture.
 */
int perf_capture_copy(const char *path,
		      int (*put)(void *context, const void *bytes, size_t size, struct error *err),
		      void *context, struct error *err);

#endif
