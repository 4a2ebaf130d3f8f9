#include "analyzer/engine/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "formats/output/units.h"

#define FIRST_AFTER_NS (500 * NS_PER_MS)
#define THEN_EVERY_NS (100 * NS_PER_MS)
#define LINE_WIDTH 48

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void progress_init(struct progress *progress, bool wanted)
{
	*progress = (struct progress){ .enabled = wanted && isatty(STDERR_FILENO),
				       .due_ns = now_ns() + FIRST_AFTER_NS };
}

void progress_update(struct progress *progress, const struct perf_reader *reader)
{
	uint64_t done, total;

	if (!progress->enabled || now_ns() < progress->due_ns)
		return;
	progress->due_ns = now_ns() + THEN_EVERY_NS;
	progress->shown = true;
	perf_reader_progress(reader, &done, &total);
	fprintf(stderr, "\rplockan: read %7s", as_bytes(done).text);
	if (total)
		fprintf(stderr, " of %s (%3.0f%%)", as_bytes(total).text,
			100 * share_of(done, total));
}

void progress_fini(struct progress *progress)
{
	if (progress->shown)
		fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
}
