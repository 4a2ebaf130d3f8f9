/*
 * Finds from the trace which functions a thread ran between two times, for example while it held a
 * lock.
 */
#ifndef ANALYZER_MODULES_ETM_SPANS_H
#define ANALYZER_MODULES_ETM_SPANS_H

#include "analyzer/modules/etm/sideband.h"

/*
 * Trace is dated only by the timestamps on either side of it. If both are in the span, its
 * instructions are inside. If an edge of the span lies between them, they may be on either side.
 */
struct etm_span_function {
	uint32_t key;		       /* private */
	const char *function, *module; /* NULL if unknown; they belong to the pass */
	uint64_t instructions, edge_instructions;
};

/* Start one with its first three members. */
struct etm_span {
	int32_t tid;
	uint64_t begin_ns, end_ns;

	VEC(struct etm_span_function) functions; /* most instructions first */
	uint64_t instructions, edge_instructions;
	uint64_t edge_ns; /* the most by which an edge's timestamps are apart; may be UINT64_MAX */
	const char *missing; /* some code that it ran and that could not be read, or NULL */
	bool has_loss; /* the trace starts, ends or breaks in it, so the counts may be too low */

	TABLE(struct etm_span_function) counts; /* private */
};

void etm_span_fini(struct etm_span *span);

/*
 * Fills in any number of spans, with one reading of a readable trace. Fails if its timestamps do
 * not convert, or libopencsd is absent.
 */
int etm_functions_between(const struct etm_sideband *sideband, struct etm_span *spans, size_t count,
			  struct error *err);

#endif
