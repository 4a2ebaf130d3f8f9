/*
 * Reads the header of a capture's first file. Unless the capture is in pipe form, it also reads the
 * sections that the header points to.
 */
#ifndef FORMATS_PERF_CONTAINER_HEADER_H
#define FORMATS_PERF_CONTAINER_HEADER_H

#include "formats/perf/container/capture.h"

/* Spools a stream if the file form, or `must_seek`, calls for it. */
int header_read(struct capture *capture, bool must_seek, struct error *err);

#endif
