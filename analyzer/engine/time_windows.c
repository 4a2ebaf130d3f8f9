#include "analyzer/engine/time_windows.h"

static uint64_t time_at(const struct reader_stats *stats, double share)
{
	uint64_t length = elapsed(stats->first_ns, stats->last_ns);

	return stats->first_ns + (share > 1 - 1e-9 ? length : (uint64_t)(share * (double)length));
}

int time_windows_resolve(const struct time_windows *windows, struct perf_reader *reader,
			 struct error *err)
{
	struct perf_batch batch;
	int more;

	if (!windows->relative)
		return 0;
	while ((more = perf_reader_next(reader, &batch, err)) > 0)
		continue;
	if (more < 0)
		return -1;
	for (size_t i = 0; i < windows->count; i++) {
		struct time_window *window = &windows->items[i];

		window->start_ns = time_at(perf_reader_stats(reader), window->start_share);
		window->stop_ns = time_at(perf_reader_stats(reader), window->stop_share);
	}
	return perf_reader_rewind(reader, err);
}

bool time_windows_overlap(const struct time_windows *windows, uint64_t begin_ns, uint64_t end_ns)
{
	for (size_t i = 0; i < windows->count; i++)
		if (begin_ns <= windows->items[i].stop_ns && end_ns >= windows->items[i].start_ns)
			return true;
	return !windows->count;
}

uint64_t time_windows_inside_ns(const struct time_windows *windows, uint64_t start_ns,
				uint64_t end_ns)
{
	uint64_t total = 0;

	if (!windows->count)
		return elapsed(start_ns, end_ns);
	while (start_ns < end_ns) {
		const struct time_window *next = NULL;

		for (size_t i = 0; i < windows->count; i++)
			if (windows->items[i].stop_ns > start_ns &&
			    (!next || windows->items[i].start_ns < next->start_ns))
				next = &windows->items[i];
		if (!next)
			break;
		total += elapsed(MAX(start_ns, next->start_ns), MIN(end_ns, next->stop_ns));
		start_ns = next->stop_ns;
	}
	return total;
}
