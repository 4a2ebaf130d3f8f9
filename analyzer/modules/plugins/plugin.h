/*
 * Loads a reducer plug-in from a shared object (see plockan/reducer.h). A reducer is given stacks
 * with names, and names are known only after the pass. So the pass stores the samples that the
 * reducer asks for, and analysis/replay.h delivers them afterwards.
 */
#ifndef ANALYZER_MODULES_PLUGINS_PLUGIN_H
#define ANALYZER_MODULES_PLUGINS_PLUGIN_H

#include "analyzer/engine/query.h"
#include "analyzer/modules/plugins/plockan/reducer.h"
#include "formats/output/sheet.h"

/* In plugin.samples. The tracepoint's payload follows as a row of its own, unless it is empty. */
struct sample_row {
	uint64_t time_ns;
	uint32_t thread, stack, cgroup;
	int32_t cpu;
	uint32_t which; /* the index among the reducer's events */
	uint16_t event, payload_size;
};

static inline size_t payload_row_size(const struct sample_row *sample)
{
	return ((size_t)sample->payload_size + 7) / 8 * 8;
}

struct plugin {
	struct plockan_table table; /* first, so that add_row can find the rest */
	const char *path;
	struct plockan_reducer outside; /* what its version lacks is NULL */
	void *state;
	struct row_table samples;
	VEC(struct column) columns;
	VEC(struct value) values; /* row after row, after plugin_finish */

	struct pool pool; /* for what must last until the reducer is destroyed */
	void *library;
	struct module reducer;
	struct pass *pass;
	const struct filter *filter;
};

/* Loads the file, starts its reducer, and adds that to the pass, which owns the result. */
struct plugin *plugin_load(const struct reducer_use *use, struct pass *pass,
			   const struct filter *filter, struct error *err);

/* Has the reducer add its rows. */
int plugin_finish(struct plugin *plugin, struct error *err);

struct plugins {
	VEC(struct plugin *) all;
};

/* Its state is a struct plugins. */
extern const struct module plugins_module;

#endif
