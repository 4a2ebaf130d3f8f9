#include "analyzer/modules/plugins/plugin.h"

#include <dlfcn.h>
#include <unistd.h>

#include "formats/base/input.h"

/* How much of struct plockan_reducer each version has. */
static const size_t reducer_sizes[PLOCKAN_REDUCER_VERSION + 1] = {
	[1] = offsetof(struct plockan_reducer, argument),
	[2] = sizeof(struct plockan_reducer),
};

static bool needs_sites(const struct plugin *plugin)
{
	return plugin->outside.version > 1 || plugin->filter->functions.count ||
	       plugin->filter->cgroups.count;
}

static void keep_sample(void *state, const struct perf_record *record, unsigned which)
{
	struct plugin *plugin = state;
	struct threads *threads = &plugin->pass->threads;

	if (!plugin->outside.sample ||
	    !task_filter_allows_sample(&plugin->filter->task, threads, record))
		return;

	struct site site = needs_sites(plugin) ? site_of_sample(plugin->pass, record)
					       : (struct site){ EMPTY_STACK, .cgroup = NO_ID };
	struct sample_row row = {
		.time_ns = record->time_ns,
		.thread = threads_current(threads, record->pid, record->tid, record->cpu),
		.stack = site.stack,
		.cgroup = site.cgroup,
		.cpu = record->cpu,
		.which = which,
		.event = record->event,
		.payload_size = record->raw_size,
	};

	*(struct sample_row *)row_table_add(&plugin->samples, sizeof(row)) = row;
	if (row.payload_size)
		memcpy(row_table_add(&plugin->samples, payload_row_size(&row)),
		       record->bytes + record->raw_offset, row.payload_size);
}

static struct value value_of(struct plugin *plugin, enum plockan_unit unit,
			     struct plockan_value value)
{
	switch (unit) {
	case PLOCKAN_TEXT:
		return value_text(intern_string(&plugin->pass->strings, value.text));
	case PLOCKAN_ID:
		return value_id(value.number);
	case PLOCKAN_ADDRESS:
		return value_address(value.number);
	default:
		if (value.number < 0)
			return value_int(value.number);
		return unit == PLOCKAN_NS ? value_duration(value.number)
					  : value_count(value.number);
	}
}

static void add_row(struct plockan_table *table, const struct plockan_value *values)
{
	struct plugin *plugin = (struct plugin *)table;

	for (size_t i = 0; i < plugin->columns.count; i++) {
		struct value value = value_of(plugin, plugin->outside.columns[i].unit, values[i]);

		vec_push(&plugin->values, value);
	}
}

static void *create(UNUSED struct pass *pass, const void *config, UNUSED struct error *err)
{
	return (struct plugin *)config;
}

/* The profile loads the kernel's symbols only if there were waits. */
static int load_symbols(void *state, struct error *err)
{
	const struct plugin *plugin = state;

	if (!plugin->samples.last_page || !needs_sites(plugin))
		return 0;
	return symbolizer_load_kernel(plugin->pass->symbolizer, err);
}

int plugin_finish(struct plugin *plugin, struct error *err)
{
	const char *failure = plugin->outside.finish(plugin->state, &plugin->table);

	return failure ? error_set(err, "%s: the reducer '%s' failed: %s", plugin->path,
				   plugin->outside.name, failure)
		       : 0;
}

static void destroy(void *state)
{
	struct plugin *plugin = state;

	if (plugin->state)
		plugin->outside.destroy(plugin->state);
	if (plugin->library)
		dlclose(plugin->library);
	row_table_fini(&plugin->samples);
	vec_fini(&plugin->columns);
	vec_fini(&plugin->values);
	pool_fini(&plugin->pool);
	free(plugin);
}

/* Without a slash, dlopen would search the library path instead of the current directory. */
static int open_library(struct plugin *plugin, struct error *err)
{
	int fd = input_open_regular(plugin->path, err);

	if (fd < 0)
		return -1;
	close(fd);

	char *path = xasprintf("%s%s", strchr(plugin->path, '/') ? "" : "./", plugin->path);

	plugin->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	free(path);
	if (!plugin->library)
		return error_set(err, "%s: not a reducer that can be loaded: %s", plugin->path,
				 dlerror());
	return 0;
}

static int read_interface(struct plugin *plugin, struct error *err)
{
	const uint32_t *version = dlsym(plugin->library, "plockan_reducer");
	const struct plockan_reducer *outside = &plugin->outside;

	if (!version)
		return error_set(err, "%s: defines no plockan_reducer; see plockan-reducers(7)",
				 plugin->path);
	if (!*version || *version > PLOCKAN_REDUCER_VERSION)
		return error_set(err,
				 "%s: was built for version %" PRIu32
				 " of the reducer interface, and this "
				 "plockan has version %d; rebuild it with this plockan's header",
				 plugin->path, *version, PLOCKAN_REDUCER_VERSION);
	memcpy(&plugin->outside, version, reducer_sizes[*version]);
	if (!outside->name || !outside->columns || !outside->columns->name || !outside->create ||
	    !outside->finish || !outside->destroy)
		return error_set(
			err,
			"%s: its plockan_reducer lacks a name, columns, create, finish or destroy",
			plugin->path);
	return 0;
}

static int start(struct plugin *plugin, const struct string_list *arguments, struct error *err)
{
	const struct plockan_reducer *outside = &plugin->outside;

	plugin->state = outside->create();
	if (!plugin->state)
		return error_set(err, "%s: the reducer '%s' could not start", plugin->path,
				 outside->name);
	for (size_t i = 0; i < arguments->count; i++) {
		const char *refusal =
			outside->argument ? outside->argument(plugin->state, arguments->items[i])
					  : "it takes no arguments";

		if (refusal)
			return error_set(err, "%s: the reducer '%s' refuses '%s': %s", plugin->path,
					 outside->name, arguments->items[i], refusal);
	}
	return 0;
}

struct plugin *plugin_load(const struct reducer_use *use, struct pass *pass,
			   const struct filter *filter, struct error *err)
{
	struct plugin *plugin = xcalloc(1, sizeof(*plugin));

	*plugin = (struct plugin){ .table = { add_row },
				   .path = use->path,
				   .samples.spill = &pass->spill,
				   .pass = pass,
				   .filter = filter };
	if (open_library(plugin, err) || read_interface(plugin, err) ||
	    start(plugin, &use->arguments, err)) {
		destroy(plugin);
		return NULL;
	}
	for (const struct plockan_column *column = plugin->outside.columns; column->name; column++)
		vec_push(&plugin->columns, (struct column){ column->name, column->name });
	plugin->reducer = (struct module){ .name = plugin->outside.name,
					   .events = plugin->outside.events,
					   .create = create,
					   .feed_sample = keep_sample,
					   .finish = load_symbols,
					   .destroy = destroy };
	return pass_add(pass, &plugin->reducer, plugin, err);
}
