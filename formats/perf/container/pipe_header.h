/*
 * What a capture says about itself in records rather than in sections: everything in a pipe, the
 * CPU of each id in any capture, and simpleperf's formats and ids. These are read ahead of the
 * rest.
 */
#ifndef FORMATS_PERF_CONTAINER_PIPE_HEADER_H
#define FORMATS_PERF_CONTAINER_PIPE_HEADER_H

#include "formats/perf/container/capture.h"

int pipe_header_read(struct capture *capture, struct error *err);

#endif
