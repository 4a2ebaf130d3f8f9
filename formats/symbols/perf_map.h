/*
 * Reads a perf-PID.map file, in which a JIT runtime lists the code that it generates. Each line is
 * "START SIZE NAME".
 */
#ifndef FORMATS_SYMBOLS_PERF_MAP_H
#define FORMATS_SYMBOLS_PERF_MAP_H

#include "formats/base/error.h"
#include "formats/base/vec.h"

#define PERF_MAP_MAX_BYTES ((size_t)512 << 20)

struct perf_map_entry {
	uint64_t start, end;
	uint64_t reach; /* the highest end of this entry and those before it */
	const char *name;
};

struct perf_map {
	VEC(struct perf_map_entry) entries; /* by start */
	char *text;
};

/* The file may be compressed. Messages start with its name. */
struct perf_map *perf_map_load(const char *path, struct error *err);
void perf_map_free(struct perf_map *map);

/* NULL if no code is listed there, or code of several names: a map has no times to choose by. */
const struct perf_map_entry *perf_map_at(const struct perf_map *map, uint64_t address);

#endif
