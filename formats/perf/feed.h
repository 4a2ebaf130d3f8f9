/*
 * Supplies the chunks of each of a capture's files. Once the capture has proved large, other
 * threads read, inflate and decode ahead, several files at once. The chunks are the same either
 * way.
 */
#ifndef FORMATS_PERF_FEED_H
#define FORMATS_PERF_FEED_H

#include "formats/perf/census.h"
#include "formats/perf/chunk.h"

struct feed;

/* `threads` counts the caller's. */
struct feed *feed_new(const struct capture *capture, struct chunk_pool *pool, unsigned threads);
void feed_free(struct feed *feed);

/* As walk_next, for one of the capture's parts. */
int feed_next(struct feed *feed, size_t part, struct chunk **chunk, struct error *err);

/* Bytes of the files that the chunks so far came from. */
uint64_t feed_progress(const struct feed *feed);

/* Adds up what was counted. Every part must have been read to its end. */
void feed_census(const struct feed *feed, struct census *sum);

#endif
