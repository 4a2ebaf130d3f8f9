/*
 * A mergeable histogram of durations. Each power of two has 32 buckets, so a bucket's middle is
 * within 1.6% of any value in it. Most histograms hold few values, and those are kept as a list of
 * bucket numbers. A zeroed histogram is empty.
 */
#ifndef ANALYZER_MODEL_HISTOGRAM_H
#define ANALYZER_MODEL_HISTOGRAM_H

#include "formats/base/util.h"

#define HISTOGRAM_SUB_BITS 5
#define HISTOGRAM_BUCKETS ((64 - HISTOGRAM_SUB_BITS + 1) << HISTOGRAM_SUB_BITS)

struct histogram {
	union {
		uint16_t few[4];
		uint16_t *list;
		uint64_t *counts; /* of `span` buckets from `first` */
	};
	uint16_t listed;
	uint16_t first, span; /* span is 0 while it is a list */
};

void histogram_fini(struct histogram *histogram);

static inline unsigned histogram_bucket_of(uint64_t ns)
{
	unsigned shift = 63 - __builtin_clzll(ns | 1 << HISTOGRAM_SUB_BITS) - HISTOGRAM_SUB_BITS;

	return (shift << HISTOGRAM_SUB_BITS) + (ns >> shift);
}

/* The least value of a bucket, and the one that stands for it. */
uint64_t histogram_bucket_start(unsigned bucket);
uint64_t histogram_bucket_middle(unsigned bucket);

/* `bucket` is below HISTOGRAM_BUCKETS. */
void histogram_add_bucket(struct histogram *histogram, unsigned bucket, uint64_t count);

static inline void histogram_add(struct histogram *histogram, uint64_t ns)
{
	unsigned bucket = histogram_bucket_of(ns);

	if (bucket - histogram->first < histogram->span)
		histogram->counts[bucket - histogram->first]++;
	else
		histogram_add_bucket(histogram, bucket, 1);
}

/* Starts to load what histogram_add will change. */
static ALWAYS_INLINE void histogram_prefetch(const struct histogram *histogram, uint64_t ns)
{
	unsigned at = histogram_bucket_of(ns) - histogram->first;

	if (at < histogram->span)
		__builtin_prefetch(&histogram->counts[at]);
	else if (histogram->listed > ARRAY_SIZE(histogram->few))
		__builtin_prefetch(&histogram->list[histogram->listed]);
}

void histogram_merge(struct histogram *into, const struct histogram *from);

struct histogram_bar {
	unsigned bucket;
	uint64_t count;
};

/* Writes the buckets that are not empty, in rising order, and returns their number. */
size_t histogram_bars(const struct histogram *histogram,
		      struct histogram_bar bars[HISTOGRAM_BUCKETS]);

/* The middle of the bucket that holds the value of this rank, counted from 1. */
uint64_t histogram_value_at(const struct histogram *histogram, uint64_t rank);

#endif
