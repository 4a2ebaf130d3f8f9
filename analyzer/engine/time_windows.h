/*
 * The time windows that --time selects, in either of perf's forms. One form is START,STOP in
 * seconds: either end may be left out, and spaces separate several windows. The other is a share of
 * the capture, such as 10%/2 (the second tenth) or 0%-10%: commas separate several of those.
 */
#ifndef ANALYZER_ENGINE_TIME_WINDOWS_H
#define ANALYZER_ENGINE_TIME_WINDOWS_H

#include "formats/perf/reader.h"

struct time_window {
	uint64_t start_ns, stop_ns; /* both included */
	double start_share, stop_share;
};

struct time_windows {
	struct time_window *items;
	size_t count;
	bool relative; /* given as shares, so the reader must be rewindable */
};

/*
 * Turns shares into times for one capture, by reading it once and rewinding it. Call it before the
 * pass runs. It does nothing to windows that were given in seconds.
 */
int time_windows_resolve(const struct time_windows *windows, struct perf_reader *reader,
			 struct error *err);

/* True if there are no windows. */
bool time_windows_overlap(const struct time_windows *windows, uint64_t begin_ns, uint64_t end_ns);

/* How much of a span lies in the windows, which may overlap; all of it if there are none. */
uint64_t time_windows_inside_ns(const struct time_windows *windows, uint64_t start_ns,
				uint64_t end_ns);

#endif
