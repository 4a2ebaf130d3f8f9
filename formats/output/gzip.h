/*
 * Writes bytes as a gzip file, for pprof profiles. A build without zlib writes them uncompressed,
 * which pprof also reads.
 */
#ifndef FORMATS_OUTPUT_GZIP_H
#define FORMATS_OUTPUT_GZIP_H

#include "formats/output/out.h"

void out_gzip(struct out *out, const void *bytes, size_t size);

#endif
