/*
 * Prints a report's findings (see analysis/findings.h) and its impact (see query/impact.h), as text
 * or JSON.
 */
#ifndef ANALYZER_RENDER_FINDINGS_H
#define ANALYZER_RENDER_FINDINGS_H

#include "analyzer/analysis/findings.h"

/* Each of these is for free(). The command may be NULL. */
char *finding_text(const struct findings *findings, const struct finding *finding);
char *finding_command(const struct findings *findings, const struct finding *finding);

/* "spinning took 1.2% of the CPU time; 4 threads slept on locks for 18% of theirs", or "". */
char *impact_label(struct impact impact);

/* A paragraph for each, and then an empty line. */
void findings_to_text(const struct findings *findings, struct out *out);

/* The members `findings` and `impact`; and the second alone. */
void findings_to_json(const struct findings *findings, struct jw *json);
void impact_to_json(struct impact impact, struct jw *json);

#endif
