/*
 * The labels and explanations that go with a CoreSight trace's figures. They say how its threads
 * and times were found, and how they were checked.
 */
#ifndef ANALYZER_RENDER_ETM_WORDS_H
#define ANALYZER_RENDER_ETM_WORDS_H

#include "analyzer/modules/etm/follow.h"
#include "analyzer/modules/etm/summary.h"
#include "formats/output/json.h"

/* Why the trace has no context IDs and what would give it some; NULL if that is no loss. */
const char *etm_why_no_ids(const struct etm_sideband *sideband);

/* For free(). Code with no function goes by its module. */
char *etm_who_label(const struct etm_who *who);
char *etm_name_label(const struct etm_name_key *name);

void etm_describe_text(struct out *out, const struct etm_summary *summary);
void etm_describe_json(struct jw *json, const struct etm_summary *summary);

#endif
