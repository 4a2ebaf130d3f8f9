/* Prints what holders did while others waited. */
#ifndef ANALYZER_RENDER_HOLDERS_HOLD_PROFILE_H
#define ANALYZER_RENDER_HOLDERS_HOLD_PROFILE_H

#include "analyzer/query/hold_profile.h"
#include "formats/output/json.h"

/* A titled table of at most so many functions. It starts with an empty line, unless there are none.
 */
void hold_profile_to_text(const struct hold_profile *holds, const struct profile *profile,
			  uint64_t most, struct out *out);
void hold_profile_to_json(const struct hold_profile *holds, const struct profile *profile,
			  struct jw *json, const char *key);

/* The first few on one line, for free(): "clear_page 61%, asleep in folio_wait_bit 20%". */
char *hold_profile_label(const struct hold_profile *holds);

#endif
