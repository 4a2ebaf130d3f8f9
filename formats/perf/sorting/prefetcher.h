/*
 * Supplies the chunks of each of a capture's files. With workers, they are read, inflated and
 * decoded ahead, several files at once. The chunks are the same either way.
 */
#ifndef FORMATS_PERF_SORTING_PREFETCHER_H
#define FORMATS_PERF_SORTING_PREFETCHER_H

#include "formats/perf/sorting/chunk.h"
#include "formats/perf/sorting/folder.h"
#include "formats/perf/sorting/record_counts.h"

struct feed;

struct feed *feed_new(const struct capture *capture, struct chunk_pool *pool);
void feed_free(struct feed *feed);

/* As walk_fold, for one of the capture's parts. */
void feed_fold(struct feed *feed, size_t part, struct folder *folder);

/* Fewer start if no more can be had; feed_next does what they do not. */
void feed_start_workers(struct feed *feed, size_t count);

/* Lends the calling thread to read one chunk ahead. False if none is needed. */
bool feed_read_ahead(struct feed *feed);

/* As walk_next, for one of the capture's parts. */
int feed_next(struct feed *feed, size_t part, struct chunk **chunk, struct error *err);

/* The chunks that have been taken so far. */
struct feed_progress {
	uint64_t file_bytes, record_bytes;
};

struct feed_progress feed_progress(const struct feed *feed);

/* Adds up what was counted. Every part must have been read to its end. */
void feed_census(const struct feed *feed, struct census *sum);

#endif
