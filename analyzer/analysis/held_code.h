/*
 * Finds from a capture's CoreSight trace which functions a holder ran while another task waited for
 * its lock.
 */
#ifndef ANALYZER_ANALYSIS_HELD_CODE_H
#define ANALYZER_ANALYSIS_HELD_CODE_H

#include "analyzer/modules/etm/spans.h"
#include "analyzer/modules/holders/single_waits.h"

/* It is wanted where the query has holders and the capture may have trace. */
extern const struct module held_code_module;

/*
 * Sets `ran` in each wait that has a holder, to a span that the pass owns. Trace that is there and
 * cannot be used is a warning.
 */
void held_code_find(struct pass *pass, struct single_waits *waits);

/* The same for the longest selected wait on a class of locks behind one thread; or NULL. */
const struct etm_span *held_code_of_longest(struct pass *pass, const struct profile *profile,
					    const char *class, uint32_t instance);

#endif
