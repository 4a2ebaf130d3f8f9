/* `report --format pprof`: a contention profile, by the field numbers of pprof's profile.proto. */
#include "analyzer/query/labels.h"
#include "analyzer/render/report_view.h"
#include "formats/output/escape.h"
#include "formats/output/gzip.h"
#include "formats/output/protobuf.h"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
	PROFILE_DEFAULT_TYPE
};
enum {
	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT
};
enum {
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_STRING
};
enum {
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_INLINES = 10
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_SYSTEM_NAME,
	FUNCTION_FILE
};

/* One mapping that claims to be symbolised keeps pprof from looking for binaries. */
#define ONLY_MAPPING 1

struct function {
	struct function_key {
		uint32_t name, file;
	} key;
};

struct location {
	struct location_key {
		uint32_t frame; /* the innermost in the profile, or NO_ID */
		uint32_t name;	/* of a made-up frame, for a sample with no stack */
	} key;
};

struct encoder {
	const struct profile *profile;
	struct message top, item, part;
	struct interner strings;
	TABLE(struct function) functions;
	TABLE(struct location) locations;
	VEC(uint32_t) path;
};

static int plan(struct report_settings *settings, struct error *err)
{
	struct grouping *grouping = &settings->table.grouping;

	if (grouping->count > grouping_has(grouping, BY_HOLDER))
		return error_set(err, "report: --format pprof has labels for the lock and the "
				      "thread, so --by takes only holder");
	grouping_add(grouping, grouping->count ? BY_HOLDER_STACK : BY_STACK);
	grouping_add(grouping, BY_LOCK);
	grouping_add(grouping, BY_THREAD);
	grouping_add(grouping, BY_COMM);
	query_for_grouping(&settings->query, grouping);
	return 0;
}

/* A protocol buffer's strings must be UTF-8. */
static uint32_t string_id(struct encoder *e, const char *text)
{
	char *safe = escape_text(text ? text : "");
	uint32_t id = intern_bytes(&e->strings, safe, strlen(safe));

	free(safe);
	return id;
}

static void add_value_type(struct encoder *e, unsigned field, const char *type, const char *unit)
{
	message_number(&e->item, VALUE_TYPE_TYPE, string_id(e, type));
	message_number(&e->item, VALUE_TYPE_UNIT, string_id(e, unit));
	message_nest(&e->top, field, &e->item);
}

static void add_line(struct encoder *e, const char *name, const char *file, uint32_t line)
{
	struct function_key key = { string_id(e, name), 0 };

	key.file = string_id(e, file);
	message_number(&e->part, LINE_FUNCTION, table_id(&e->functions, &key) + 1);
	message_number(&e->part, LINE_NUMBER, line);
	message_nest(&e->item, LOCATION_LINE, &e->part);
}

/* Puts a location on the sample's path. If it is new, it is left open in `item` for its lines. */
static bool visit_location(struct encoder *e, struct location_key key)
{
	size_t known = e->locations.count;
	uint32_t id = table_id(&e->locations, &key) + 1;

	vec_push(&e->path, id);
	if (id <= known)
		return false;
	message_number(&e->item, LOCATION_ID, id);
	message_number(&e->item, LOCATION_MAPPING, ONLY_MAPPING);
	return true;
}

/* A location is an address: its inlined frames, and the one that they were inlined into. */
static void visit_stack(struct encoder *e, const struct stack *stack)
{
	const struct profile *profile = e->profile;

	for (size_t depth = stack_first_shown(profile, stack), end; depth < stack->depth;
	     depth = end) {
		for (end = depth + 1;
		     end < stack->depth && stack_frame(profile, stack, end - 1)->inlined;)
			end++;
		if (!visit_location(e,
				    (struct location_key){
					    profile->stack_frames.items[stack->first + depth], 0 }))
			continue;
		message_number(&e->item, LOCATION_ADDRESS,
			       stack_frame(profile, stack, depth)->address);
		for (size_t i = depth; i < end; i++) {
			const struct frame *frame = stack_frame(profile, stack, i);

			add_line(e, frame_name(frame), frame->file, frame->line);
		}
		message_nest(&e->top, PROFILE_LOCATION, &e->item);
	}
}

static void visit_made_up_frame(struct encoder *e, const char *name)
{
	if (!visit_location(e, (struct location_key){ NO_ID, string_id(e, name) }))
		return;
	add_line(e, name, NULL, 0);
	message_nest(&e->top, PROFILE_LOCATION, &e->item);
}

static void add_label(struct encoder *e, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	message_number(&e->part, LABEL_KEY, string_id(e, key));
	message_number(&e->part, LABEL_STRING, string_id(e, text));
	message_nest(&e->item, SAMPLE_LABEL, &e->part);
}

static void add_made_label(struct encoder *e, const char *key, char *text)
{
	add_label(e, key, text);
	free(text);
}

static void add_sample(struct encoder *e, const struct rows *rows, const struct row *row)
{
	const struct lock *lock = row_lock(rows, row);
	bool by_holder = grouping_has_holders(&rows->grouping);

	e->path.count = 0;
	visit_stack(e, row_subject_stack(rows, row));
	if (!e->path.count)
		visit_made_up_frame(e, by_holder ? "[holder's stack unknown]" : lock->name.class);
	vec_each(id, &e->path)
		message_number(&e->item, SAMPLE_LOCATION, *id);
	message_number(&e->item, SAMPLE_VALUE, MIN(row->stats.count, INT64_MAX));
	message_number(&e->item, SAMPLE_VALUE, MIN(row->stats.total_ns, INT64_MAX));
	add_made_label(e, "lock", lock_label(e->profile, lock));
	add_label(e, "class", lock->name.class);
	add_label(e, "address", as_address(lock->address).text);
	add_label(e, "type", lock_type_name(lock->type));
	add_made_label(e, "thread", thread_label(row_thread(rows, row)));
	add_label(e, "comm", row_thread(rows, row)->comm);
	if (by_holder)
		add_made_label(e, "holder", holder_label(rows, row));
	message_nest(&e->top, PROFILE_SAMPLE, &e->item);
}

static void add_heading(struct encoder *e)
{
	uint64_t duration_ns = 0;

	string_id(e, "");
	add_value_type(e, PROFILE_SAMPLE_TYPE, "contentions", "count");
	add_value_type(e, PROFILE_SAMPLE_TYPE, "delay", "nanoseconds");
	add_value_type(e, PROFILE_PERIOD_TYPE, "contentions", "count");
	message_number(&e->top, PROFILE_PERIOD, 1);
	message_number(&e->top, PROFILE_DEFAULT_TYPE, string_id(e, "delay"));
	if (e->profile->filters)
		message_number(&e->top, PROFILE_COMMENT, string_id(e, e->profile->filters));
	vec_each(recording, &e->profile->recordings)
		duration_ns = add_saturating(duration_ns, recording_duration_ns(recording));
	message_number(&e->top, PROFILE_DURATION, MIN(duration_ns, INT64_MAX));
	message_number(&e->item, MAPPING_ID, ONLY_MAPPING);
	message_number(&e->item, MAPPING_FILE, string_id(e, e->profile->recordings.items[0].name));
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		message_number(&e->item, field, true);
	message_nest(&e->top, PROFILE_MAPPING, &e->item);
}

static void add_tables(struct encoder *e)
{
	vec_each(function, &e->functions) {
		message_number(&e->item, FUNCTION_ID, function - e->functions.items + 1);
		message_number(&e->item, FUNCTION_NAME, function->key.name);
		message_number(&e->item, FUNCTION_SYSTEM_NAME, function->key.name);
		message_number(&e->item, FUNCTION_FILE, function->key.file);
		message_nest(&e->top, PROFILE_FUNCTION, &e->item);
	}
	vec_each(string, &e->strings.entries)
		message_bytes(&e->top, PROFILE_STRING, string->bytes, string->size);
}

static int write_pprof(struct report *report, struct out *out, struct error *err)
{
	struct encoder e = { .profile = report->profile };
	struct rows rows;

	if (out_is_terminal(out))
		return error_set(err, "report: --format pprof is not text; give --output FILE");
	rows_build(&rows, report->profile, &report->settings->table.grouping);
	add_heading(&e);
	vec_each(row, &rows.all)
		add_sample(&e, &rows, row);
	add_tables(&e);
	out_gzip(out, e.top.bytes.items, e.top.bytes.count);
	report_warn_of_doubts(report, !rows.all.count);
	rows_fini(&rows);
	message_fini(&e.top);
	message_fini(&e.item);
	message_fini(&e.part);
	interner_fini(&e.strings);
	table_fini(&e.functions);
	table_fini(&e.locations);
	vec_fini(&e.path);
	return 0;
}

const struct report_view view_pprof = {
	.option = "--format pprof",
	.takes = VIEW_TAKES_GROUPING,
	.plan = plan,
	.write = write_pprof,
};
