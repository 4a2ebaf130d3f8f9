/*
 * Walks the records of one file, inflating those that perf compressed, and cuts them into chunks.
 * Damage ends the walk, and is noted in its census. Walks over different files are independent.
 */
#ifndef FORMATS_PERF_WALK_H
#define FORMATS_PERF_WALK_H

#include "formats/perf/census.h"
#include "formats/perf/chunk.h"
#include "formats/perf/pairs.h"

struct walk;

struct walk *walk_new(const struct capture *capture, size_t part, struct chunk_pool *pool);
void walk_free(struct walk *walk);

/* Before the first chunk: folds pairs from now on, but for those that were compressed. `memory` is
 * for the sites of all files. */
void walk_fold(struct walk *walk, const struct pair_rule *rule, size_t memory);

/* Returns 1 with a chunk, perhaps an empty one, that the caller gives to the pool; 0; or -1. */
int walk_next(struct walk *walk, struct chunk **chunk, struct error *err);

const struct census *walk_census(const struct walk *walk);

#endif
