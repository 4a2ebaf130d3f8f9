#include "analyzer/modules/plugins/plugin.h"

#include <dlfcn.h>
#include <unistd.h>

#include "analyzer/engine/waits.h"
#include "decoders/tracepoint.h"
#include "formats/base/input.h"

struct sample {
	struct plockan_sample outside; /* first, so that the field readers can find the rest */
	const struct perf_meta *meta;
	const struct perf_record *record;
};

static const struct trace_field *field_of(const struct sample *sample, const char *name)
{
	const struct perf_event *event = sample->meta->events.items[sample->record->event];
	const struct trace_field *field = trace_format_field(event->format, name);

	return field && (uint64_t)field->offset + field->size <= sample->record->raw_size ? field
											  : NULL;
}

static bool read_number(const struct plockan_sample *outside, const char *name, int64_t *value)
{
	const struct sample *sample = (const struct sample *)outside;
	const struct trace_field *field = field_of(sample, name);

	if (!field || field->kind != TRACE_FIELD_NUMBER)
		return false;
	*value = field->is_signed
			 ? tracepoint_int(sample->record, field, sample->meta->swap)
			 : (int64_t)tracepoint_uint(sample->record, field, sample->meta->swap);
	return true;
}

static bool read_text(const struct plockan_sample *outside, const char *name, const char **text,
		      size_t *length)
{
	const struct sample *sample = (const struct sample *)outside;
	const struct trace_field *field = field_of(sample, name);

	if (!field || field->kind == TRACE_FIELD_NUMBER)
		return false;

	struct perf_text found = tracepoint_text(sample->record, field, sample->meta->swap);

	*text = found.bytes;
	*length = found.length;
	return true;
}

static struct plockan_task task_of(const struct plugin *plugin, uint32_t id, int32_t cpu)
{
	const struct thread *thread = threads_get(&plugin->pass->threads, id);

	return (struct plockan_task){ thread->pid, thread->tid, cpu, thread->comm };
}

static void feed_sample(void *state, const struct perf_record *record, unsigned which)
{
	struct plugin *plugin = state;
	struct threads *threads = &plugin->pass->threads;

	if (!plugin->outside->sample ||
	    !task_filter_allows_sample(&plugin->filter->task, threads, record))
		return;

	uint32_t thread = threads_current(threads, record->pid, record->tid, record->cpu);
	struct sample sample = {
		{ record->time_ns, task_of(plugin, thread, record->cpu), which, read_number,
		  read_text },
		plugin->pass->meta,
		record,
	};

	plugin->outside->sample(plugin->state, &sample.outside);
}

static void feed_wait(void *state, struct wait *wait)
{
	struct plugin *plugin = state;
	struct plockan_wait outside = { wait->begin_ns,
					wait->end_ns,
					task_of(plugin, wait->thread, wait->cpu),
					wait->address,
					lock_type_name(wait->type),
					lock_mode_name(wait->mode),
					wait->ret };

	if (wait->state == WAIT_COMPLETED && filter_passes_wait(plugin->filter, wait) &&
	    task_filter_allows_thread(&plugin->filter->task,
				      threads_get(&plugin->pass->threads, wait->thread)))
		plugin->outside->wait(plugin->state, &outside);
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
		struct value value = value_of(plugin, plugin->outside->columns[i].unit, values[i]);

		vec_push(&plugin->values, value);
	}
}

static void *create(UNUSED struct pass *pass, const void *config, struct error *err)
{
	struct plugin *plugin = (struct plugin *)config;

	plugin->state = plugin->outside->create();
	if (plugin->state)
		return plugin;
	error_set(err, "%s: the reducer '%s' could not start", plugin->path, plugin->outside->name);
	return NULL;
}

static int finish(void *state, struct error *err)
{
	struct plugin *plugin = state;
	const char *failure = plugin->outside->finish(plugin->state, &plugin->table);

	return failure ? error_set(err, "%s: the reducer '%s' failed: %s", plugin->path,
				   plugin->outside->name, failure)
		       : 0;
}

static void destroy(void *state)
{
	struct plugin *plugin = state;

	if (plugin->state)
		plugin->outside->destroy(plugin->state);
	if (plugin->library)
		dlclose(plugin->library);
	vec_fini(&plugin->columns);
	vec_fini(&plugin->values);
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
	plugin->outside = dlsym(plugin->library, "plockan_reducer");
	return 0;
}

static int check_interface(const char *path, const struct plockan_reducer *outside,
			   struct error *err)
{
	if (!outside)
		return error_set(err, "%s: defines no plockan_reducer; see plockan-reducers(7)",
				 path);
	if (outside->version != PLOCKAN_REDUCER_VERSION)
		return error_set(err,
				 "%s: was built for version %" PRIu32
				 " of the reducer interface, and this "
				 "plockan has version %d; rebuild it with this plockan's header",
				 path, outside->version, PLOCKAN_REDUCER_VERSION);
	if (!outside->name || !outside->columns || !outside->columns->name || !outside->create ||
	    !outside->finish || !outside->destroy)
		return error_set(
			err,
			"%s: its plockan_reducer lacks a name, columns, create, finish or destroy",
			path);
	return 0;
}

struct plugin *plugin_load(const char *path, struct pass *pass, const struct query *query,
			   struct error *err)
{
	struct plugin *plugin = xcalloc(1, sizeof(*plugin));

	*plugin = (struct plugin){
		.table = { add_row }, .path = path, .pass = pass, .filter = &query->filter
	};
	if (open_library(plugin, err) || check_interface(path, plugin->outside, err)) {
		destroy(plugin);
		return NULL;
	}
	for (const struct plockan_column *column = plugin->outside->columns; column->name; column++)
		vec_push(&plugin->columns, (struct column){ column->name, column->name });
	plugin->reducer = (struct module){ .name = plugin->outside->name,
					   .events = plugin->outside->events,
					   .create = create,
					   .feed_sample = feed_sample,
					   .finish = finish,
					   .destroy = destroy };
	if (!pass_add(pass, &plugin->reducer, plugin, err)) {
		destroy(plugin);
		return NULL;
	}
	if (plugin->outside->wait)
		waits_listen(pass_add(pass, &waits_module, query, err),
			     (struct wait_listener){ .closed = feed_wait, .context = plugin });
	return plugin;
}
