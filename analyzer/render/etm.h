/* Shows CoreSight trace: its totals, its changes of thread, what threads ran, and its packets. */
#ifndef ANALYZER_RENDER_ETM_H
#define ANALYZER_RENDER_ETM_H

#include "analyzer/modules/etm/branches.h"
#include "analyzer/modules/etm/by_module.h"
#include "analyzer/modules/etm/functions.h"
#include "analyzer/modules/etm/stack_counts.h"
#include "analyzer/modules/etm/summary.h"
#include "analyzer/render/page.h"

/* At most `most` threads. */
void etm_write_summary(const struct page *page, const struct etm_summary *summary, size_t most);

/* The changes that the summary kept. */
void etm_write_changes(const struct page *page, const struct etm_summary *summary);

/* At most `most` functions, or modules, for each thread. */
void etm_write_functions(const struct page *page, const struct etm_follower *follower,
			 const struct etm_functions *functions, size_t most);
void etm_write_modules(const struct page *page, const struct etm_module_rows *rows, size_t most);

/* Runs the follower, of which the first three members are set. The limits are as in etm_calls. */
int etm_write_calls(const struct page *page, struct etm_follower *follower, uint64_t levels,
		    uint64_t last, struct error *err);

/* A line for each stack, under its thread. */
void etm_write_folded(struct out *out, const struct etm_follower *follower,
		      const struct etm_stack_counts *counts);

/* BOLT's pre-aggregated profile, as `perf2bolt --pa` reads it. */
void etm_write_bolt(struct out *out, const struct etm_edges *edges);

/* Decodes the trace as it writes, since the list is far larger than the trace. */
int etm_write_packets(const struct page *page, const struct etm_sideband *sideband,
		      const struct task_filter *filter, struct error *err);

#endif
