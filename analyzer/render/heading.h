/* What a report says before its table: what was recorded, and whether it can be trusted. */
#ifndef ANALYZER_RENDER_HEADING_H
#define ANALYZER_RENDER_HEADING_H

#include "analyzer/query/rows.h"
#include "formats/base/notes.h"
#include "formats/output/json.h"

/* A line that starts with a label in a column of its own. */
void heading_line(struct out *out, const char *label, enum style style, const char *format, ...)
	PRINTF_LIKE(4);

/* The line "Filters" and the member "filters", given the options as typed. NULL writes nothing. */
void filters_to_text(const char *filters, struct out *out);
void filters_to_json(const char *filters, struct jw *json);

/* What was recorded, and the profile's filters. */
void recordings_to_text(const struct profile *profile, struct out *out);

/* How much waiting there was, and how much of it `rows` hold if a filter was given. */
void waits_to_text(const struct rows *rows, bool filtered, struct out *out);

/* Loss, damage and the waits that make no row, for free(); empty if there are none. */
char *trust_label(const struct profile *profile);

/* Adds a line for each cause of blind spots, with what it hides and how to avoid it. */
void blind_spots_describe(const struct profile *profile, struct notes *lines);
void trust_to_text(const struct profile *profile, struct out *out);

/* The members "filters", "recordings" and "waits". */
void recordings_to_json(const struct profile *profile, struct jw *json);

/* The member "total": the figures of the waits that `rows` hold. */
void total_to_json(const struct rows *rows, struct jw *json);

#endif
