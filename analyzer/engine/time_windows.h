/*
 * The value of --time, in perf's forms: START,STOP in seconds, where either may be left out and
 * several may stand between spaces; or shares of the capture, 10%/2 or 0%-10%, between commas.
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
