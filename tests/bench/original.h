/* A real capture, taken apart for lengthen. It must be a plain file in the host's byte order. */
#ifndef TESTS_BENCH_ORIGINAL_H
#define TESTS_BENCH_ORIGINAL_H

#include "tests/support/bytes.h"

/* Places in a file's header. */
enum {
	AT_HEADER_SIZE = 8,
	AT_ATTR_STRIDE = 16,
	AT_ATTRS = 24,
	AT_DATA = 40,
	AT_BITMAP = 72,
	HEADER_SIZE = 104,
};

#define FEATURE_BITS 256

struct span {
	const uint8_t *bytes;
	size_t size;
};

struct original_record {
	struct span span;
	uint32_t type, cpu;
	size_t time_at; /* 0 if it has no time, or was made up by perf */
};

struct original {
	struct bytes file;
	struct span attrs;
	size_t attr_stride;
	struct span head; /* everything before the data */
	VEC(struct original_record) records;
	struct span features[FEATURE_BITS]; /* NULL bytes where there is none */
	uint64_t first_ns, last_ns;
	uint32_t cpus;
};

void original_load(struct original *original, const char *path);
void original_fini(struct original *original);

/* What the offset and size at `pair` locate. */
struct span original_section(const struct original *original, const uint8_t *pair);

#endif
