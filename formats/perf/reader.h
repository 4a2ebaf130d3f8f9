/*
 * Reads a capture of any form as one stream of records, in bounded memory. Damage that can be
 * survived is counted and described in the stats; only a capture of which nothing can be read, a
 * stated limit or a system failure is an error. Every message starts with the capture's name.
 */
#ifndef FORMATS_PERF_READER_H
#define FORMATS_PERF_READER_H

#include "formats/perf/records/reader_stats.h"

struct capture;
struct perf_reader;

struct perf_reader_options {
	bool file_order; /* instead of time order */

	/* Lets a stream be rewound too. A file always can be, and so can one with hardware trace.
	 */
	bool rewindable;
	unsigned threads; /* the most to use, the caller's included; 0 means 1 */
	size_t memory;	  /* bytes to hold for sorting before spilling; 0 means 32 MiB */

	uint64_t until_ns; /* unless it is 0, the capture is read as if it ended then */

	/* A capture that has the tracepoint formats which this one lacks, or NULL. */
	const char *formats_from;

	/* Recognises events by their payloads where formats are missing. May be NULL. */
	int (*guess_formats)(struct capture *capture, struct error *err);
};

/* `path` is a file, a directory, or "-" for standard input. */
struct perf_reader *perf_reader_open(const char *path, const struct perf_reader_options *options,
				     struct error *err);

/* Borrows the bytes until the reader is freed. */
struct perf_reader *perf_reader_open_memory(const char *name, const void *bytes, size_t size,
					    const struct perf_reader_options *options,
					    struct error *err);
void perf_reader_free(struct perf_reader *reader);

/* Ready once the reader is open, for a pipe too. The events do not change after that. */
const struct perf_meta *perf_reader_meta(const struct perf_reader *reader);
const struct reader_stats *perf_reader_stats(const struct perf_reader *reader);

/* Its threads, which run from the first batch to the last, and can be given other jobs too. */
struct thread_pool *perf_reader_pool(const struct perf_reader *reader);

/*
 * Before the first batch: has records translated into items of other kinds, or dropped. Without
 * this, every item is a whole record. With it, in time order, some items are a struct perf_gap.
 * The translator is borrowed until the end or a rewind.
 */
struct record_translator;
void perf_reader_translate(struct perf_reader *reader, const struct record_translator *translator);

struct perf_batch {
	const struct perf_item *items;
	size_t count;
};

/*
 * Returns 1 with some items, which are valid until the next call; 0 at the end; or -1. In time
 * order, equal times keep their file order, and the state that the recorder made up comes first.
 * The items are the same for any number of threads.
 */
int perf_reader_next(struct perf_reader *reader, struct perf_batch *batch, struct error *err);

/* Starts again at the first record, with an empty stats. */
int perf_reader_rewind(struct perf_reader *reader, struct error *err);

/*
 * Copies trace from perf_auxtrace.payload plus an offset, at any time after that record was handed
 * out. `*got` is less than `size` where the file was cut short.
 */
int perf_reader_read_aux(struct perf_reader *reader, uint64_t position, void *buffer, size_t size,
			 size_t *got, struct error *err);

/* Bytes of input used so far, and their total, which is 0 when it is not known. */
void perf_reader_progress(const struct perf_reader *reader, uint64_t *done, uint64_t *total);

#endif
