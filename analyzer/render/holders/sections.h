/* The sections of `report` that `show` has too. They cover the selected cells. */
#ifndef ANALYZER_RENDER_HOLDERS_SECTIONS_H
#define ANALYZER_RENDER_HOLDERS_SECTIONS_H

#include "analyzer/analysis/analysis.h"

/* Like topic_blame, it has the struct blame of the first pass as its state. */
extern const struct topic topic_stuck;

/* The open waits, of which at most `most` are listed. */
void open_waits_to_text(const struct analysis *analysis, uint64_t most, struct out *out);

#endif
