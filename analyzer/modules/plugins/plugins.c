/* Loads the plug-ins of --reducer. */
#include "analyzer/modules/plugins/plugin.h"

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

const struct module plugins_module = {
	.name = "plugins",
	.create = create,
	.destroy = destroy,
	.wanted = wanted,
	.found = found,
};
