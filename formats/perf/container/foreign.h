/* Writes the error for a file that is not a capture: what the file is, and what to do instead. */
#ifndef FORMATS_PERF_CONTAINER_FOREIGN_H
#define FORMATS_PERF_CONTAINER_FOREIGN_H

#include "formats/base/error.h"

#define FOREIGN_SNIFF_SIZE 512

/* Takes the file's first bytes, after any unpacking. Always returns -1. */
int foreign_explain(const char *name, const uint8_t *start, size_t size, struct error *err);

#endif
