/* Runs one reducer from a shared object as one of our own. */
#ifndef ANALYZER_MODULES_PLUGINS_PLUGIN_H
#define ANALYZER_MODULES_PLUGINS_PLUGIN_H

#include "analyzer/engine/query.h"
#include "analyzer/modules/plugins/plockan/reducer.h"
#include "formats/output/sheet.h"

struct plugin {
	struct plockan_table table; /* first, so that add_row can find the rest */
	const char *path;
	const struct plockan_reducer *outside;
	VEC(struct column) columns;
	VEC(struct value) values; /* row after row, once the pass has finished */

	void *library, *state;
	struct module reducer;
	struct pass *pass;
	const struct filter *filter;
};

/* Loads the file and adds its reducer to the pass, which owns the result. */
struct plugin *plugin_load(const char *path, struct pass *pass, const struct query *query,
			   struct error *err);

struct plugins {
	VEC(const struct plugin *) all;
};

/* Its state is a struct plugins. */
extern const struct module plugins_module;

#endif
