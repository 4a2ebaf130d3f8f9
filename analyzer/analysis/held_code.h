/* Joins single waits to a capture's CoreSight trace: what each holder ran while it held the lock.
 */
#ifndef ANALYZER_ANALYSIS_HELD_CODE_H
#define ANALYZER_ANALYSIS_HELD_CODE_H

#include "analyzer/modules/etm/spans.h"
#include "analyzer/modules/holders/single_waits.h"

/* Before the pass. It does nothing if the capture can have no trace. */
int held_code_watch(struct pass *pass, struct error *err);

/*
 * After it: sets `ran` in each wait that has a holder, to a span that the pass owns. Trace that is
 * there and cannot be used is a warning.
 */
void held_code_find(struct pass *pass, struct single_waits *waits);

#endif
