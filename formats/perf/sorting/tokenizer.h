/*
 * Cuts one file into segments of whole records, and inflates the records that perf compressed. It
 * reads only the header of each record. It stops reading the file at damage, and notes the damage
 * in its counts.
 */
#ifndef FORMATS_PERF_SORTING_TOKENIZER_H
#define FORMATS_PERF_SORTING_TOKENIZER_H

#include "formats/perf/sorting/segment.h"

struct tokenizer;

struct tokenizer *tokenizer_new(const struct capture *capture, size_t part, size_t segment_size);
void tokenizer_free(struct tokenizer *tokenizer);

/* Returns 1 with `raw` filled, though perhaps with nothing; 0 at the end; or -1. */
int tokenizer_next(struct tokenizer *tokenizer, struct raw_segment *raw, struct error *err);

/* Of the compressed records, and of the damage that ended the file. */
const struct record_counts *tokenizer_counts(const struct tokenizer *tokenizer);

#endif
