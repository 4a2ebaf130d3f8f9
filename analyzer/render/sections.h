/*
 * The sections of `report` that follow its table. Each prints what one module found, for the waits
 * that are selected.
 */
#ifndef ANALYZER_RENDER_SECTIONS_H
#define ANALYZER_RENDER_SECTIONS_H

#include "analyzer/analysis/analysis.h"

struct section {
	const struct module *module;

	/* Both get the module's state. Text starts with an empty line; JSON is members of an
	 * object. */
	void (*write_text)(const void *state, const struct analysis *analysis, struct out *out);
	void (*write_json)(const void *state, const struct analysis *analysis, struct jw *json);
};

extern const struct section estimates_section, untraced_section;
extern const struct section holders_section, open_waits_section, bursts_section, lockdep_section,
	futex_section, context_section, etm_section, plugins_section;

/* The open waits, of which at most `most` are listed. */
void open_waits_to_text(const struct analysis *analysis, uint64_t most, struct out *out);

#endif
