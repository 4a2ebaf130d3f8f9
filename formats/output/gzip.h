/* Writes bytes as a gzip file. Without zlib they are written as they are, which pprof reads too. */
#ifndef FORMATS_OUTPUT_GZIP_H
#define FORMATS_OUTPUT_GZIP_H

#include "formats/output/out.h"

void out_gzip(struct out *out, const void *bytes, size_t size);

#endif
