/* The sections of `report` that come from --reducer. */
#include "analyzer/modules/plugins/plugin.h"

struct plugins {
	VEC(const struct plugin *) all;
};

static void destroy(void *state)
{
	struct plugins *plugins = state;

	vec_fini(&plugins->all);
	free(plugins);
}

static void warn_if_idle(const struct plugin *plugin, struct pass *pass)
{
	const char *const *events = plugin->outside->events;

	if (events && *events && !pass_has_events(pass, &plugin->reducer))
		notes_add(&pass->warnings,
			  "%s: has no samples for the reducer '%s'; record with -e %s",
			  pass->meta->name, plugin->outside->name, *events);
}

static void *create(struct pass *pass, const void *config, struct error *err)
{
	const struct query *query = config;
	const struct filter *filter = &query->filter;

	if (filter->types || filter->locks.count || filter->functions.count ||
	    filter->cgroups.count) {
		error_set(err,
			  "-Y, -L, -S and -G act after the pass, so they do not go with --reducer");
		return NULL;
	}

	struct plugins *plugins = xcalloc(1, sizeof(*plugins));

	for (size_t i = 0; i < query->plugins.count; i++) {
		const struct plugin *plugin =
			plugin_load(query->plugins.items[i], pass, query, err);

		if (!plugin) {
			destroy(plugins);
			return NULL;
		}
		warn_if_idle(plugin, pass);
		vec_push(&plugins->all, plugin);
	}
	return plugins;
}

static const struct reducer plugins_reducer = { .name = "plugins",
						.create = create,
						.destroy = destroy };

static bool wanted(UNUSED const struct pass *pass, const struct query *query)
{
	return query->plugins.count;
}

static bool found(const void *state)
{
	vec_each(plugin, &((const struct plugins *)state)->all)
		if ((*plugin)->values.count ||
		    pass_has_events((*plugin)->pass, &(*plugin)->reducer))
			return true;
	return false;
}

static void write_rows(const struct plugin *plugin, struct sheet *sheet)
{
	for (size_t i = 0; i < plugin->values.count; i += plugin->columns.count)
		sheet_row(sheet, &plugin->values.items[i]);
	sheet_end(sheet);
}

static void write_text(const void *state, UNUSED const struct analysis *analysis, struct out *out)
{
	vec_each(item, &((const struct plugins *)state)->all) {
		const struct plugin *plugin = *item;

		out_char(out, '\n');
		out_paragraph(out, STYLE_BOLD, 0, "%s%s", plugin->outside->name,
			      plugin->values.count ? "" : ": no rows");
		if (plugin->values.count)
			write_rows(plugin,
				   sheet_text(out, plugin->columns.items, plugin->columns.count));
	}
}

static void write_json(const void *state, UNUSED const struct analysis *analysis, struct jw *json)
{
	jw_array(json, "reducers");
	vec_each(item, &((const struct plugins *)state)->all) {
		const struct plugin *plugin = *item;

		jw_object(json, NULL);
		jw_string(json, "name", plugin->outside->name);
		write_rows(plugin,
			   sheet_json(json, "rows", plugin->columns.items, plugin->columns.count));
		jw_end(json);
	}
	jw_end(json);
}

const struct topic topic_plugins = {
	&plugins_reducer, wanted, NULL, found, write_text, write_json
};
