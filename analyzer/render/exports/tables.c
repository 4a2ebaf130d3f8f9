#include "analyzer/render/exports/tables.h"

#include "analyzer/model/hold_interval.h"
#include "analyzer/modules/plugins/plugin.h"
#include "analyzer/render/page.h"

/* clang-format off */
#define TEXT(name) { name, COLUMN_TEXT }
#define INTEGER(name) { name, COLUMN_INTEGER }
#define ORIGIN_COLUMNS TEXT("host"), TEXT("recording")

/* No name is a reserved word of SQL, so none needs quoting. */
static const struct typed_column wait_columns[] = {
	ORIGIN_COLUMNS, INTEGER("wait_id"), INTEGER("begin_ns"), INTEGER("wait_ns"), TEXT("state"),
	TEXT("address"), TEXT("name"), TEXT("class"), TEXT("type"), TEXT("mode"),
	INTEGER("pid"), INTEGER("tid"), TEXT("comm"), INTEGER("cpu"), TEXT("cgroup"),
	TEXT("caller"), INTEGER("stack_id"), INTEGER("ret"), INTEGER("spin_ns"),
	INTEGER("nested"), INTEGER("end_maybe_lost"),
};

static const struct typed_column hold_columns[] = {
	ORIGIN_COLUMNS, INTEGER("wait_id"), INTEGER("begin_ns"), INTEGER("wait_ns"), TEXT("state"),
	TEXT("address"), TEXT("class"),
	INTEGER("holder_pid"), INTEGER("holder_tid"), TEXT("holder_comm"), TEXT("holder_caller"),
	INTEGER("holder_stack_id"), TEXT("holder_evidence"), INTEGER("holder_shared"),
	TEXT("holder_activity"),
};

static const struct typed_column slice_columns[] = {
	ORIGIN_COLUMNS, INTEGER("cpu"), INTEGER("start_ns"), INTEGER("end_ns"),
	INTEGER("pid"), INTEGER("tid"), TEXT("comm"),
};

static const struct typed_column context_columns[] = {
	ORIGIN_COLUMNS, INTEGER("context_id"), INTEGER("cpu"), INTEGER("time_ns"),
	INTEGER("pid"), INTEGER("tid"), TEXT("comm"), TEXT("switch_check"),
};

static const struct typed_column stack_columns[] = {
	ORIGIN_COLUMNS, INTEGER("stack_id"), INTEGER("depth"), TEXT("address"), TEXT("function"),
	TEXT("module"), TEXT("file"), INTEGER("line"), INTEGER("in_user"), INTEGER("inlined"),
};

static const struct typed_column recording_columns[] = {
	ORIGIN_COLUMNS, TEXT("kernel"), TEXT("arch"), INTEGER("cpus"), TEXT("command"),
	TEXT("events"), INTEGER("first_ns"), INTEGER("last_ns"), INTEGER("samples"),
	INTEGER("lost"), INTEGER("damaged"), INTEGER("has_lock_events"), TEXT("blind_spots"),
	TEXT("filters"),
};

#define LAYOUT(columns) { columns, ARRAY_SIZE(columns) }
/* clang-format on */

static const struct {
	const struct typed_column *columns;
	size_t count;
} layouts[EXPORT_TABLE_COUNT] = {
	LAYOUT(wait_columns),	 LAYOUT(hold_columns),	LAYOUT(slice_columns),
	LAYOUT(context_columns), LAYOUT(stack_columns), LAYOUT(recording_columns),
};

const char *const export_table_names[] = {
	"waits", "holds", "slices", "contexts", "stacks", "recordings", NULL,
};

struct exporter {
	struct table_set *set;
	int numbers[EXPORT_TABLE_COUNT]; /* in the set; -1 for a table that was not asked for */
	bool stopped;

	const struct profile *profile;
	const struct recording *recording;
	bool *stack_is_used;
	uint64_t contexts;
};

unsigned export_details(unsigned tables)
{
	return (tables & 1U << EXPORT_HOLDS ? DETAIL_HOLDS : 0) |
	       (tables & 1U << EXPORT_SLICES ? DETAIL_SLICES : 0) |
	       (tables & 1U << EXPORT_CONTEXTS ? DETAIL_CONTEXTS : 0);
}

static int find_tables(struct exporter *exporter, unsigned tables, struct error *err)
{
	for (enum export_table table = 0; table < EXPORT_TABLE_COUNT; table++) {
		exporter->numbers[table] = -1;
		if (!(tables & 1U << table))
			continue;
		exporter->numbers[table] =
			table_set_table(exporter->set, export_table_names[table],
					layouts[table].columns, layouts[table].count, err);
		if (exporter->numbers[table] < 0)
			return -1;
	}
	return 0;
}

int export_begin(struct table_set *set, unsigned tables, struct error *err)
{
	return find_tables(&(struct exporter){ .set = set }, tables, err);
}

static void add_row(struct exporter *exporter, enum export_table table, const struct value *values)
{
	if (exporter->numbers[table] >= 0 &&
	    !table_set_row(exporter->set, exporter->numbers[table], values))
		exporter->stopped = true;
}

#define ORIGIN_VALUES(exporter)                                                                    \
	value_text((exporter)->recording->host), value_text((exporter)->recording->name)

/* Takes a value for each column after the first two. */
#define ADD_ROW(exporter, table, columns, ...)                                                     \
	do {                                                                                       \
		const struct value row[] = { ORIGIN_VALUES(exporter), __VA_ARGS__ };               \
		_Static_assert(ARRAY_SIZE(row) == ARRAY_SIZE(columns), "a value for each column"); \
		add_row(exporter, table, row);                                                     \
	} while (0)

static struct value use_stack(struct exporter *exporter, uint32_t stack)
{
	exporter->stack_is_used[stack] = true;
	return stack == EMPTY_STACK ? value_null() : value_count(stack);
}

static void add_wait(struct exporter *exporter, uint64_t id, const struct wait *wait)
{
	const struct profile *profile = exporter->profile;
	const struct lock_name *lock = &profile->locks.items[wait->lock].name;
	bool has_length = wait->state != WAIT_UNMATCHED;

	ADD_ROW(exporter, EXPORT_WAITS, wait_columns, value_count(id),
		value_timestamp(wait->begin_ns),
		has_length ? value_duration(wait_length_ns(wait)) : value_null(),
		value_text(wait_state_name(wait->state)), value_address(wait->address),
		value_text(lock->name), value_text(lock->class),
		value_text(lock_type_name(wait->type)), value_text(lock_mode_name(wait->mode)),
		THREAD_VALUES(&profile->threads.items[wait->thread]), value_id(wait->cpu),
		value_text(wait->cgroup == NO_ID ? NULL : profile->cgroups.items[wait->cgroup]),
		value_text(profile->stacks.items[wait->stack].caller),
		use_stack(exporter, wait->stack),
		has_length && wait->state != WAIT_OPEN ? value_int(wait->ret) : value_null(),
		has_length ? value_duration(wait->spin_ns) : value_null(),
		value_bool(wait->outer_lock != NO_ID), value_bool(wait->end_maybe_lost));
}

static void add_hold(struct exporter *exporter, const struct wait *wait,
		     const struct hold_row *hold)
{
	const struct profile *profile = exporter->profile;

	ADD_ROW(exporter, EXPORT_HOLDS, hold_columns, value_count(hold->wait_id),
		value_timestamp(hold->begin_ns), value_duration(hold->end_ns - hold->begin_ns),
		value_text(wait_state_name(wait->state)), value_address(wait->address),
		value_text(profile->locks.items[wait->lock].name.class),
		THREAD_VALUES(&profile->threads.items[hold->thread]),
		value_text(profile->stacks.items[hold->stack].caller),
		use_stack(exporter, hold->stack), value_text(holder_evidence_name(hold->evidence)),
		value_bool(hold->shared), value_text(activity_name(hold->activity)));
}

static void add_slice(struct exporter *exporter, const struct slice_row *slice)
{
	ADD_ROW(exporter, EXPORT_SLICES, slice_columns, value_id(slice->cpu),
		value_timestamp(slice->start_ns), value_timestamp(slice->end_ns),
		THREAD_VALUES(&exporter->profile->threads.items[slice->thread]));
}

static void add_context(void *context, int32_t cpu, const struct etm_change *change)
{
	struct exporter *exporter = context;

	exporter->contexts++;
	ADD_ROW(exporter, EXPORT_CONTEXTS, context_columns, value_count(exporter->contexts),
		value_id(cpu), change->time_ns ? value_timestamp(change->time_ns) : value_null(),
		THREAD_VALUES(&change->who), value_text(etm_verdict_name(change->verdict)));
}

static void add_stack(struct exporter *exporter, uint32_t id)
{
	const struct stack *stack = &exporter->profile->stacks.items[id];

	for (size_t depth = 0; depth < stack->depth; depth++) {
		const struct frame *frame = stack_frame(exporter->profile, stack, depth);

		ADD_ROW(exporter, EXPORT_STACKS, stack_columns, value_count(id), value_count(depth),
			value_address(frame->address), value_text(frame->function),
			value_text(frame->module), value_text(frame->file),
			frame->line ? value_count(frame->line) : value_null(),
			value_bool(frame->user), value_bool(frame->inlined));
	}
}

/* For free(). */
static char *blind_causes(const struct blind_totals *totals)
{
	struct out *out = out_open_memory();
	size_t count = 0;

	for (enum blind_cause cause = 0; cause < BLIND_CAUSES; cause++)
		if (totals->count[cause])
			out_printf(out, "%s%s", count++ ? " " : "", blind_cause_name(cause));
	return out_take(out, NULL);
}

static void add_recording(struct exporter *exporter, const struct analysis *analysis)
{
	const struct recording *recording = exporter->recording;
	char *causes = blind_causes(&recording->blind_spots);

	ADD_ROW(exporter, EXPORT_RECORDINGS, recording_columns, value_text(recording->kernel),
		value_text(recording->arch),
		recording->cpus ? value_count(recording->cpus) : value_null(),
		value_text(recording->command_line), value_text(recording->events),
		value_timestamp(recording->first_ns), value_timestamp(recording->last_ns),
		value_count(recording->samples), value_count(recording->lost),
		value_bool(recording->damaged), value_bool(analysis_has_waits(analysis)),
		value_text(*causes ? causes : NULL), value_text(exporter->profile->filters));
	free(causes);
}

static void add_scanned(struct exporter *exporter, const struct details *details)
{
	struct detail_scan scan = details_scan(details);
	const struct slice_row *slice;
	struct hold_row hold;
	struct wait wait;

	while (!exporter->stopped && detail_next_wait(&scan, &wait)) {
		add_wait(exporter, scan.wait_id, &wait);
		while (detail_next_hold(&scan, &hold))
			add_hold(exporter, &wait, &hold);
	}
	while (!exporter->stopped && (slice = detail_next_slice(&scan)))
		add_slice(exporter, slice);
	detail_scan_fini(&scan);
}

static int find_reducer_table(struct table_set *set, const struct plugin *plugin, struct error *err)
{
	const struct typed_column origin[] = { ORIGIN_COLUMNS };
	char *name = xasprintf("reducer_%s", plugin->outside.name);
	VEC(struct typed_column) columns = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(origin); i++)
		vec_push(&columns, origin[i]);
	for (const struct plockan_column *column = plugin->outside.columns; column->name;
	     column++) {
		bool is_text = column->unit == PLOCKAN_TEXT || column->unit == PLOCKAN_ADDRESS;

		vec_push(&columns, (struct typed_column){ column->name,
							  is_text ? COLUMN_TEXT : COLUMN_INTEGER });
	}

	int number = table_set_table(set, name, columns.items, columns.count, err);

	vec_fini(&columns);
	free(name);
	return number < 0 ? error_context(err, "%s", plugin->path) : number;
}

static int add_reducer(struct exporter *exporter, const struct plugin *plugin, struct error *err)
{
	const struct value origin[] = { ORIGIN_VALUES(exporter) };
	int number = find_reducer_table(exporter->set, plugin, err);
	size_t count = plugin->columns.count;

	if (number < 0)
		return -1;

	struct value *row = xcalloc(ARRAY_SIZE(origin) + count, sizeof(*row));

	memcpy(row, origin, sizeof(origin));
	for (size_t i = 0; i < plugin->values.count; i += count) {
		memcpy(row + ARRAY_SIZE(origin), &plugin->values.items[i], count * sizeof(*row));
		table_set_row(exporter->set, number, row);
	}
	free(row);
	return 0;
}

static int add_reducers(struct exporter *exporter, const struct plugins *plugins, struct error *err)
{
	for (size_t i = 0; plugins && i < plugins->all.count; i++) {
		const struct plugin *plugin = plugins->all.items[i];

		for (size_t earlier = 0; earlier < i; earlier++)
			if (!strcmp(plugins->all.items[earlier]->outside.name,
				    plugin->outside.name))
				return error_set(err, "%s: an earlier reducer has its name, '%s'",
						 plugin->path, plugin->outside.name);
		if (add_reducer(exporter, plugin, err))
			return -1;
	}
	return 0;
}

int export_capture(struct table_set *set, unsigned tables, const struct details *details,
		   struct error *err)
{
	const struct profile *profile = &details->analysis->profile;
	struct exporter exporter = { .set = set,
				     .profile = profile,
				     .recording = profile->recordings.items };

	if (find_tables(&exporter, tables, err) ||
	    add_reducers(&exporter, analysis_state(details->analysis, &plugins_module), err))
		return -1;
	exporter.stack_is_used = xcalloc(profile->stacks.count, sizeof(bool));
	add_recording(&exporter, details->analysis);
	add_scanned(&exporter, details);
	details_visit_contexts(details, add_context, &exporter);
	for (uint32_t id = 0; id < profile->stacks.count; id++)
		if (exporter.stack_is_used[id])
			add_stack(&exporter, id);
	free(exporter.stack_is_used);
	return 0;
}
