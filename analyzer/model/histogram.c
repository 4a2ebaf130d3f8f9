#include "analyzer/model/histogram.h"

#include <string.h>

#include "formats/base/alloc.h"

#define SUB_BUCKETS (1U << HISTOGRAM_SUB_BITS)
#define FEW ARRAY_SIZE(((struct histogram *)NULL)->few)
#define LIST_MAX 512

void histogram_fini(struct histogram *histogram)
{
	if (histogram->span)
		free(histogram->counts);
	else if (histogram->listed > FEW)
		free(histogram->list);
	*histogram = (struct histogram){ 0 };
}

static unsigned shift_of(unsigned bucket)
{
	return bucket < SUB_BUCKETS ? 0 : bucket / SUB_BUCKETS - 1;
}

uint64_t histogram_bucket_start(unsigned bucket)
{
	return (uint64_t)(bucket - shift_of(bucket) * SUB_BUCKETS) << shift_of(bucket);
}

uint64_t histogram_bucket_middle(unsigned bucket)
{
	return histogram_bucket_start(bucket) + (UINT64_C(1) << shift_of(bucket)) / 2;
}

static const uint16_t *list_of(const struct histogram *histogram)
{
	return histogram->listed > FEW ? histogram->list : histogram->few;
}

/* The list's room doubles whenever its length reaches a power of two. */
static void append(struct histogram *histogram, unsigned bucket)
{
	size_t listed = histogram->listed++;

	if (listed < FEW) {
		histogram->few[listed] = bucket;
		return;
	}
	if (listed == FEW)
		histogram->list = memcpy(xmalloc(2 * sizeof(histogram->few)), histogram->few,
					 sizeof(histogram->few));
	else if (!(listed & (listed - 1)))
		histogram->list = xreallocarray(histogram->list, 2 * listed, sizeof(uint16_t));
	histogram->list[listed] = bucket;
}

/* Changes to counts, if it is still a list, over whole powers of two that take in `bucket`. */
static void widen(struct histogram *histogram, unsigned bucket)
{
	struct histogram old = *histogram;
	const uint16_t *list = list_of(&old);
	unsigned low = old.span ? MIN(bucket, old.first) : bucket;
	unsigned high = old.span ? MAX(bucket, old.first + old.span - 1U) : bucket;

	for (size_t i = 0; i < old.listed; i++) {
		low = MIN(low, list[i]);
		high = MAX(high, list[i]);
	}
	low -= low % SUB_BUCKETS;
	high |= SUB_BUCKETS - 1;

	uint64_t *counts = xcalloc(high - low + 1, sizeof(*counts));

	for (size_t i = 0; i < old.listed; i++)
		counts[list[i] - low]++;
	if (old.span)
		memcpy(counts + (old.first - low), old.counts, old.span * sizeof(*counts));
	histogram_fini(&old);
	*histogram = (struct histogram){ .counts = counts, .first = low, .span = high - low + 1 };
}

void histogram_add_bucket(struct histogram *histogram, unsigned bucket, uint64_t count)
{
	if (!histogram->span && count <= (uint64_t)(LIST_MAX - histogram->listed)) {
		while (count--)
			append(histogram, bucket);
		return;
	}
	if (bucket - histogram->first >= histogram->span)
		widen(histogram, bucket);

	uint64_t *total = &histogram->counts[bucket - histogram->first];

	*total = add_saturating(*total, count);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	const uint16_t *list = list_of(from);

	for (size_t i = 0; i < from->listed; i++)
		histogram_add_bucket(into, list[i], 1);
	for (unsigned i = 0; i < from->span; i++)
		if (from->counts[i])
			histogram_add_bucket(into, from->first + i, from->counts[i]);
}

static int compare_buckets(const void *a, const void *b)
{
	return COMPARE(*(const uint16_t *)a, *(const uint16_t *)b);
}

size_t histogram_bars(const struct histogram *histogram,
		      struct histogram_bar bars[HISTOGRAM_BUCKETS])
{
	uint16_t sorted[LIST_MAX];
	size_t count = 0;

	memcpy(sorted, list_of(histogram), histogram->listed * sizeof(*sorted));
	qsort(sorted, histogram->listed, sizeof(*sorted), compare_buckets);
	for (size_t i = 0; i < histogram->listed; i++) {
		if (!count || bars[count - 1].bucket != sorted[i])
			bars[count++] = (struct histogram_bar){ sorted[i], 0 };
		bars[count - 1].count++;
	}
	for (unsigned i = 0; i < histogram->span; i++)
		if (histogram->counts[i])
			bars[count++] = (struct histogram_bar){ histogram->first + i,
								histogram->counts[i] };
	return count;
}

uint64_t histogram_value_at(const struct histogram *histogram, uint64_t rank)
{
	struct histogram_bar bars[HISTOGRAM_BUCKETS];
	size_t count = histogram_bars(histogram, bars), i = 0;

	if (!count)
		return 0;
	for (; i < count - 1 && rank > bars[i].count; i++)
		rank -= bars[i].count;
	return histogram_bucket_middle(bars[i].bucket);
}
