/*
 * The reader's limits on counts and sizes in a capture. Each is far above what any real capture
 * needs. The manual lists them too.
 */
#ifndef FORMATS_PERF_RECORDS_BOUNDS_H
#define FORMATS_PERF_RECORDS_BOUNDS_H

#include "formats/base/util.h"

#define LIMIT_EVENTS 32768
#define LIMIT_EVENT_IDS (4 << 20)
#define LIMIT_ATTR_SIZE 4096
#define LIMIT_FEATURE_SIZE (64 * MIB) /* of those that are read, tracing data among them */
#define LIMIT_FORMAT_SIZE (64 * KIB)  /* of one tracepoint's format */
#define LIMIT_RECORD_SIZE (64 * MIB)  /* only simpleperf's pass 64 KiB */
#define LIMIT_ATTACHMENT_SIZE (1024 * MIB)
#define LIMIT_PIPED_LENDER_SIZE (256 * MIB) /* for --formats-from */
#define LIMIT_DIRECTORY_FILES 16384

#endif
