/* plockan dump: the records themselves, decoded. */
#include "analyzer/render/dump.h"

#include <strings.h>

#include "analyzer/cli/commands/common.h"
#include "analyzer/engine/filter.h"
#include "analyzer/render/record_fields.h"
#include "formats/base/numbers.h"

#define TYPE_PREFIX "PERF_RECORD_"
#define UNKNOWN_PREFIX "UNKNOWN_"

/* Every type that has a name is below this. */
#define NAMED_TYPES_END 0x8100

enum order {
	ORDER_TIME,
	ORDER_FILE,
};

struct settings {
	struct input_options input;
	struct symbol_options symbols;
	struct output_options output;
	struct task_filter filter;
	struct dump_options view;
	struct string_list types, events;
	enum order order;
	uint64_t limit;
};

#define SETTING(field) offsetof(struct settings, field)

static const struct cli_option view_options[] = {
	{ 0, "order", "ORDER", "the order of the records (default time)", option_choice,
	  SETTING(order), .choices = (const char *const[]){ "time", "file", NULL } },
	{ 'E', "entries", "N", "stop after N records", option_count, .offset = SETTING(limit) },
	{ 'v', "names", NULL, "name the frames of call chains; reads the capture twice",
	  option_flag, .offset = SETTING(view.names) },
	{ 0, "hex", NULL, "also show each record's bytes", option_flag,
	  .offset = SETTING(view.hex) },
	{ 0 },
};

static const struct cli_option output_options[] = { OUTPUT_OPTIONS("text", "json"), { 0 } };

static const struct cli_option filter_options[] = {
	{ 0, "type", "LIST", "only records of these types, such as COMM,LOST", option_list,
	  SETTING(types), .repeats = true },
	{ 'e', "event", "LIST", "only samples of these events, plus the types given to --type",
	  option_list, SETTING(events), .repeats = true },
	{ 0 },
};

/* Which records to show. */
struct selection {
	const struct settings *settings;
	VEC(uint32_t) types;
	bool *events; /* by index */
};

static int parse_type(const char *name, uint32_t *type, struct error *err)
{
	const char *text = name;
	uint64_t number;

	if (!strncasecmp(text, TYPE_PREFIX, strlen(TYPE_PREFIX)))
		text += strlen(TYPE_PREFIX);
	for (*type = 0; *type < NAMED_TYPES_END; ++*type)
		if (perf_record_type_name(*type) && !strcasecmp(perf_record_type_name(*type), text))
			return 0;
	if (!strncasecmp(text, UNKNOWN_PREFIX, strlen(UNKNOWN_PREFIX)))
		text += strlen(UNKNOWN_PREFIX);
	if (!parse_unsigned(text, 10, &number) || number > UINT32_MAX)
		return error_set(err,
				 "dump: --type: '%s' is not a record type; `plockan info` lists "
				 "those that a capture has",
				 name);
	*type = number;
	return 0;
}

static int select_records(struct selection *selection, const struct perf_meta *meta,
			  struct error *err)
{
	const struct string_list *types = &selection->settings->types;
	const struct string_list *events = &selection->settings->events;

	for (size_t i = 0; i < types->count; i++)
		if (parse_type(types->items[i], vec_add(&selection->types), err))
			return -1;
	for (size_t i = 0; i < events->count; i++)
		if (!perf_meta_event(meta, events->items[i]))
			return error_set(err,
					 "%s: there is no event '%s'; `plockan info` lists them",
					 meta->name, events->items[i]);
	selection->events = xcalloc(meta->events.count + 1, sizeof(bool));
	vec_each(event, &meta->events)
		selection->events[(*event)->index] = string_list_has(events, (*event)->name);
	return 0;
}

static bool kind_is_selected(const struct selection *selection, const struct perf_record *record)
{
	bool by_event = selection->settings->events.count;

	if (by_event && record->type == PERF_RECORD_SAMPLE)
		return record->event != PERF_NO_EVENT && selection->events[record->event];
	vec_each(type, &selection->types)
		if (*type == record->type)
			return true;
	return !by_event && !selection->types.count;
}

static bool is_selected(const struct selection *selection, const struct perf_record *record,
			const struct thread *thread)
{
	const struct task_filter *filter = &selection->settings->filter;

	return kind_is_selected(selection, record) && id_ranges_allow(&filter->cpus, record->cpu) &&
	       task_filter_allows_thread(filter, thread) &&
	       (!filter->time.count ||
		(record->time_ns &&
		 time_windows_overlap(&filter->time, record->time_ns, record->time_ns)));
}

/* In file order a name could be one that the thread had earlier or later, so there is none. */
static struct thread thread_of(struct pass *pass, const struct perf_record *record)
{
	struct thread thread = { .pid = record->pid, .tid = record->tid };
	uint32_t id;

	if (pass->input.file_order)
		return thread;
	if (record->type != PERF_RECORD_SAMPLE)
		threads_feed(&pass->threads, pass->meta, record);
	if (record->time_ns && record->tid >= 0) {
		id = threads_current(&pass->threads, record->pid, record->tid, record->cpu);
		thread.comm = threads_get(&pass->threads, id)->comm;
	}
	return thread;
}

/*
 * This reads for itself, since a module gets only the types that it can name. With --strict it
 * reads on after the last record that it shows, so that the status is of the whole capture.
 */
static int dump_records(struct pass *pass, const struct selection *selection, struct out *out,
			struct error *err)
{
	const struct settings *settings = selection->settings;
	struct dump *dump = dump_new(pass, settings->view, settings->filter.as_typed, out);
	uint64_t left = settings->limit ? settings->limit : UINT64_MAX;
	struct perf_batch batch;
	int more = 0;

	while ((left || settings->input.strict) &&
	       (more = perf_reader_next(pass->reader, &batch, err)) > 0) {
		for (size_t i = 0; i < batch.count && left; i++) {
			struct thread thread = thread_of(pass, batch.items[i].record);

			if (!is_selected(selection, batch.items[i].record, &thread))
				continue;
			dump_record(dump, batch.items[i].record, thread.comm);
			left = out_stopped(out) ? 0 : left - 1;
		}
	}
	dump_end(dump);
	return MIN(more, 0);
}

/* Symbols are chosen by what the whole capture says, so that takes a reading of its own. */
static int prepare(struct pass *pass, const struct settings *settings, struct error *err)
{
	if (time_windows_resolve(&settings->filter.time, pass->reader, err))
		return -1;
	if (!settings->view.names)
		return 0;
	if (pass_run(pass, err) || symbolizer_load_kernel(pass->symbolizer, err))
		return -1;
	threads_fini(&pass->threads);
	threads_init(&pass->threads, &pass->strings);
	return perf_reader_rewind(pass->reader, err);
}

static int dump_capture(struct pass *pass, const struct settings *settings, struct error *err)
{
	struct selection selection = { .settings = settings };
	struct out *out = NULL;
	int status = -1;

	if (!select_records(&selection, pass->meta, err) && !prepare(pass, settings, err))
		out = out_open(settings->output.path, err);
	if (out && !out_finish(out, dump_records(pass, &selection, out, err), err))
		status = pass_conclude(pass);
	vec_fini(&selection.types);
	free(selection.events);
	return status;
}

static bool names_a_source(const struct symbol_options *symbols)
{
	return symbols->kallsyms || symbols->vmlinux || symbols->btf || symbols->symfs ||
	       symbols->buildid_dir || symbols->debuginfod;
}

static int run(void *given, const struct string_list *operands, struct error *err)
{
	struct settings *settings = given;
	struct pass *pass;
	int status;

	settings->view.json = settings->output.format == FORMAT_JSON;
	settings->view.names |= names_a_source(&settings->symbols);
	settings->input.file_order = settings->order == ORDER_FILE;
	settings->input.rewindable = settings->view.names || settings->filter.time.relative;
	if (settings->input.file_order && (settings->view.names || settings->filter.comms.count))
		return error_set(err,
				 "dump: the names of threads and frames depend on the time, so "
				 "--comm, --names and symbols need --order time");
	if (input_choose(&settings->input, operands, err))
		return -1;
	pass = pass_open(&settings->input, &settings->symbols, err);
	status = pass ? dump_capture(pass, settings, err) : -1;
	pass_free(pass);
	return status;
}

const struct command command_dump = {
	.name = "dump",
	.operands = "[CAPTURE]",
	.summary = "Print a capture's records",
	.examples =
		(const struct example[]){
			{ "dump --type LOST perf.data", "when and where records were lost" },
			{ "dump -v -e lock:contention_begin --tid 216 perf.data",
			  "one thread's waits as they begin, with named call chains" },
			{ "dump --order file --hex -E 10 perf.data",
			  "the first ten records, with their bytes" },
			{ 0 },
		},
	.groups =
		(const struct option_group[]){
			{ "Output", view_options, .offset = 0 },
			{ "Output", output_options, .offset = SETTING(output) },
			{ "Filters", filter_options, 0, ECHO_TO(SETTING(filter.as_typed)) },
			TASK_FILTER_GROUP(SETTING(filter)),
			{ "Names", symbol_option_table, .offset = SETTING(symbols) },
			{ "Input", input_option_table, .offset = SETTING(input) },
			{ 0 },
		},
	.settings_size = sizeof(struct settings),
	.run = run,
};
