#include "analyzer/model/stats.h"

void stats_fini(struct wait_stats *stats)
{
	histogram_fini(&stats->histogram);
	*stats = (struct wait_stats){ 0 };
}

void stats_merge_time(struct wait_stats *into, const struct wait_stats *from)
{
	into->total_ns = add_saturating(into->total_ns, from->total_ns);
	into->spin_ns = add_saturating(into->spin_ns, from->spin_ns);
	into->on_cpu_ns = add_saturating(into->on_cpu_ns, from->on_cpu_ns);
	into->off_cpu_ns = add_saturating(into->off_cpu_ns, from->off_cpu_ns);
}

void stats_merge(struct wait_stats *into, const struct wait_stats *from)
{
	if (!from->count)
		return;
	into->min_ns = into->count ? MIN(into->min_ns, from->min_ns) : from->min_ns;
	into->max_ns = MAX(into->max_ns, from->max_ns);
	into->count = add_saturating(into->count, from->count);
	into->total_ns = add_saturating(into->total_ns, from->total_ns);
	into->failed = add_saturating(into->failed, from->failed);
	into->spin_ns = add_saturating(into->spin_ns, from->spin_ns);
	into->on_cpu_ns = add_saturating(into->on_cpu_ns, from->on_cpu_ns);
	into->off_cpu_ns = add_saturating(into->off_cpu_ns, from->off_cpu_ns);
	histogram_merge(&into->histogram, &from->histogram);
}

uint64_t stats_mean_ns(const struct wait_stats *stats)
{
	return stats->count ? stats->total_ns / stats->count : 0;
}

uint64_t stats_percentile_ns(const struct wait_stats *stats, unsigned percent)
{
	uint64_t rank = stats->count / 100 * percent + (stats->count % 100 * percent + 99) / 100;

	if (rank >= stats->count)
		return stats->max_ns;
	if (rank <= 1)
		return stats->min_ns;

	uint64_t middle = histogram_value_at(&stats->histogram, rank);

	return MIN(MAX(middle, stats->min_ns), stats->max_ns);
}
