/* Shows CoreSight trace: its totals, its changes of thread, its functions and its packets. */
#ifndef ANALYZER_RENDER_ETM_H
#define ANALYZER_RENDER_ETM_H

#include "analyzer/modules/etm/functions.h"
#include "analyzer/modules/etm/summary.h"
#include "analyzer/render/page.h"

/* At most `most` threads. */
void etm_write_summary(const struct page *page, const struct etm_summary *summary, size_t most);

/* The changes that the summary kept. */
void etm_write_changes(const struct page *page, const struct etm_summary *summary);

/* At most `most` functions for each thread. */
void etm_write_functions(const struct page *page, const struct etm_functions *functions,
			 size_t most);

/* Decodes the trace as it writes, since the list is far larger than the trace. */
int etm_write_packets(const struct page *page, const struct etm_sideband *sideband,
		      const struct task_filter *filter, struct error *err);

#endif
