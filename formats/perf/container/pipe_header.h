/*
 * Reads the metadata that a capture carries in records instead of in header sections. In pipe form,
 * that is all of its metadata. In any capture, it includes the CPU of each event id. simpleperf
 * also stores its formats and ids this way. These records are read before all the others.
 */
#ifndef FORMATS_PERF_CONTAINER_PIPE_HEADER_H
#define FORMATS_PERF_CONTAINER_PIPE_HEADER_H

#include "formats/perf/container/capture.h"

int pipe_header_read(struct capture *capture, struct error *err);

#endif
