/* Says what a file is when it is not a capture, and what to do about that. */
#ifndef FORMATS_PERF_CONTAINER_FOREIGN_H
#define FORMATS_PERF_CONTAINER_FOREIGN_H

#include "formats/base/error.h"

#define FOREIGN_SNIFF_SIZE 512

/* Takes the file's first bytes, after any unpacking. Always returns -1. */
int foreign_explain(const char *name, const uint8_t *start, size_t size, struct error *err);

#endif
