/* The per-CPU timeline: who ran on each CPU in each column of time, and the waits begun there. */
#ifndef ANALYZER_RENDER_HTML_LANES_H
#define ANALYZER_RENDER_HTML_LANES_H

#include "analyzer/engine/filter.h"
#include "analyzer/modules/scheduler/context.h"
#include "analyzer/render/html/page.h"
#include "analyzer/render/html/step_series.h"

struct lanes;

/*
 * The fewer the CPUs (0 if unknown), the more columns each step of `axis` gets. It borrows the
 * other two. A thread that the filter rejects keeps its CPU busy, but is not named.
 */
struct lanes *lanes_new(const struct time_axis *axis, uint32_t cpus, const struct threads *threads,
			const struct task_filter *filter);
void lanes_free(struct lanes *lanes);

void lanes_add_wait(struct lanes *lanes, const struct wait *wait);
void lanes_add_slice(struct lanes *lanes, const struct slice_row *slice);

/* After the last of those. It borrows the spots, and gives a lane to each CPU that has one. */
void lanes_finish(struct lanes *lanes, const struct blind_spot_list *spots);

void lanes_to_page(const struct lanes *lanes, struct html_page *page, const char *key);

#endif
