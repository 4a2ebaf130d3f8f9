/*
 * Finds the files of a capture. `perf record --threads` makes a directory. In it, `data` has the
 * header, and each ring buffer has a file data.N of bare records.
 *
 * A bundle is such a directory stored as one stream: BUNDLE_MAGIC, the number of files, the size of
 * each, and then their bytes, `data` first. The numbers are little-endian u64.
 */
#ifndef FORMATS_PERF_CONTAINER_DIRECTORY_H
#define FORMATS_PERF_CONTAINER_DIRECTORY_H

#include "formats/perf/container/capture.h"

#define BUNDLE_MAGIC "PLOCKDIR"
#define BUNDLE_MISSING UINT64_MAX /* the size of a file that the directory lacked */

/* These give the capture its parts. The second takes over a source, which may be a bundle. */
int directory_open(struct capture *capture, const char *path, struct error *err);
int directory_take_source(struct capture *capture, struct source *source, struct error *err);

#endif
