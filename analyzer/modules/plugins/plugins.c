/* Loads the plug-ins of --reducer. */
#include "analyzer/modules/plugins/plugin.h"
#include "analyzer/modules/scheduler/context.h"
#include "decoders/aux_target.h"

static void destroy(void *state)
{
	struct plugins *plugins = state;

	vec_fini(&plugins->all);
	free(plugins);
}

static void warn_if_idle(const struct plugin *plugin, struct pass *pass)
{
	const char *const *events = plugin->outside.events;

	if (events && *events && !pass_has_events(pass, &plugin->reducer))
		notes_add(&pass->warnings,
			  "%s: has no samples for the reducer '%s'; record with -e %s",
			  pass->meta->name, plugin->outside.name, *events);
	if (plugin->outside.slice && !context_is_recorded(pass))
		notes_add(&pass->warnings,
			  "%s: has no slices for the reducer '%s'; record with --switch-events",
			  pass->meta->name, plugin->outside.name);
}

static void *create(struct pass *pass, const void *config, struct error *err)
{
	const struct query *query = config;
	struct plugins *plugins = xcalloc(1, sizeof(*plugins));

	for (size_t i = 0; i < query->plugins.count; i++) {
		struct plugin *plugin =
			plugin_load(&query->plugins.items[i], pass, &query->filter, err);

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

static bool has_input(const struct plugin *plugin)
{
	const struct pass *pass = plugin->pass;

	return pass_has_events(pass, &plugin->reducer) ||
	       (plugin->outside.slice && context_is_recorded(pass)) ||
	       (plugin->outside.context && aux_event(pass->meta));
}

static bool found(const void *state)
{
	vec_each(plugin, &((const struct plugins *)state)->all)
		if ((*plugin)->values.count || has_input(*plugin))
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
