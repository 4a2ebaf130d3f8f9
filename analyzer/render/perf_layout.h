/* Prints rows with the columns and spelling of `perf lock contention`, for `plockan contention`. */
#ifndef ANALYZER_RENDER_PERF_LAYOUT_H
#define ANALYZER_RENDER_PERF_LAYOUT_H

#include "analyzer/render/row_table.h"

enum perf_mode {
	PERF_BY_CALLER,
	PERF_BY_ADDRESS,
	PERF_BY_THREAD,
	PERF_BY_OWNER,
	PERF_BY_CGROUP
};

struct perf_layout {
	enum perf_mode mode;
	const char *separator; /* NULL for aligned columns */
	bool no_heading;
	struct table_options table; /* its grouping is not used */
};

/* The figures that perf has, by its names, NULL-ended. */
extern const char *const perf_figure_names[];

struct grouping perf_layout_grouping(const struct perf_layout *layout);
void perf_layout_write(const struct perf_layout *layout, const struct rows *rows, struct out *out);

#endif
