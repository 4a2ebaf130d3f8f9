/*
 * Statistics of a set of waits: their count, total, extremes and histogram. Merging two sets is
 * exact and associative. A zeroed struct stands for no waits.
 */
#ifndef ANALYZER_MODEL_STATS_H
#define ANALYZER_MODEL_STATS_H

#include "analyzer/model/histogram.h"
#include "analyzer/model/wait.h"

struct wait_stats {
	uint64_t count, total_ns, min_ns, max_ns;
	uint64_t failed;
	uint64_t spin_ns, on_cpu_ns, off_cpu_ns;
	struct histogram histogram;
};

void stats_fini(struct wait_stats *stats);

static inline void stats_add_length(struct wait_stats *stats, uint64_t ns)
{
	stats->min_ns = stats->count++ ? MIN(stats->min_ns, ns) : ns;
	stats->max_ns = MAX(stats->max_ns, ns);
	stats->total_ns = add_saturating(stats->total_ns, ns);
	histogram_add(&stats->histogram, ns);
}

static inline void stats_add_wait(struct wait_stats *stats, const struct wait *wait)
{
	stats_add_length(stats, wait_length_ns(wait));
	stats->failed += wait->ret != 0;
	stats->spin_ns += wait->spin_ns;
	stats->on_cpu_ns += wait->on_cpu_ns;
	stats->off_cpu_ns += wait->off_cpu_ns;
}

void stats_merge(struct wait_stats *into, const struct wait_stats *from);

/* Adds the times alone, and leaves the count and the lengths as they are. */
void stats_merge_time(struct wait_stats *into, const struct wait_stats *from);

uint64_t stats_mean_ns(const struct wait_stats *stats);

/* By nearest rank: the shortest wait that at least `percent` of the waits do not exceed. */
uint64_t stats_percentile_ns(const struct wait_stats *stats, unsigned percent);

#endif
