/*
 * Prints the functions that a holder ran while it held a lock, as found in CoreSight trace. A NULL
 * span means that the hold was not traced.
 */
#ifndef ANALYZER_RENDER_ETM_HOLD_H
#define ANALYZER_RENDER_ETM_HOLD_H

#include "analyzer/modules/etm/spans.h"
#include "formats/output/sheet.h"

/* As details under the last row, whose titles end before `indent`. */
void etm_hold_to_sheet(const struct etm_span *span, size_t indent, struct sheet *sheet);

/* As the member "holder_ran", which is left out for a NULL span. */
void etm_hold_to_json(const struct etm_span *span, struct jw *json);

/* As a sentence that goes on from one about the holder, if any instruction was surely inside. */
void etm_hold_to_finding(const struct etm_span *span, struct out *out);

#endif
