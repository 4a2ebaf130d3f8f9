/*
 * Walks the records of one file, inflating those that perf compressed, and cuts them into chunks.
 * Damage ends the walk, and is noted in its census. Walks over different files are independent.
 */
#ifndef FORMATS_PERF_SORTING_TOKENIZER_H
#define FORMATS_PERF_SORTING_TOKENIZER_H

#include "formats/perf/sorting/chunk.h"
#include "formats/perf/sorting/folder.h"
#include "formats/perf/sorting/record_counts.h"

struct walk;

struct walk *walk_new(const struct capture *capture, size_t part, struct chunk_pool *pool);
void walk_free(struct walk *walk);

/* Before the first chunk: borrows a folder for the pairs. */
void walk_fold(struct walk *walk, struct folder *folder);

/* Returns 1 with a chunk, perhaps an empty one, that the caller gives to the pool; 0; or -1. */
int walk_next(struct walk *walk, struct chunk **chunk, struct error *err);

const struct census *walk_census(const struct walk *walk);

#endif
