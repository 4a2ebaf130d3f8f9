#include "analyzer/render/html/row_data.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/hold_profile.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/html/frames.h"
#include "analyzer/render/overview.h"

#define PARTS_SURE 8	    /* that each list of each row may have */
#define PARTS_MAX 1000	    /* in one list */
#define SPARE_PARTS 10000   /* beyond the sure ones, in all the lists of a table */
#define FUNCTIONS_MAX 10000 /* different ones in a table */
#define MENTIONS_MAX 60000  /* of those, by all its rows */

struct listed_function {
	const char *key;
	uint32_t stamp; /* of the last row that listed it */
};

struct row_writer {
	struct html_page *page;
	const struct profile *profile;
	size_t spare_parts, spare_mentions;
	bool is_cut;
	TABLE(struct listed_function) functions;

	/* A stack or lock was visited for the present list if it has the present stamp. */
	uint32_t stamp, *stack_stamps, *lock_stamps;

	/* Each lock's hold samples, as a chain of their indexes plus 1; NULL without samples. */
	uint32_t *first_sample, *next_sample;
};

static const struct {
	const char *key;
	enum dimension dimension;
} divisions[] = {
	{ "callers", BY_CALLER },
	{ "waiters", BY_COMM },
	{ "holders", BY_HOLDER_COMM },
	{ "instances", BY_LOCK },
};

static void chain_samples(struct row_writer *writer)
{
	const struct profile *profile = writer->profile;

	writer->lock_stamps = xcalloc(profile->locks.count, sizeof(uint32_t));
	writer->first_sample = xcalloc(profile->locks.count, sizeof(uint32_t));
	writer->next_sample = xcalloc(profile->hold_samples.count, sizeof(uint32_t));
	for (size_t i = profile->hold_samples.count; i > 0; i--) {
		uint32_t *first = &writer->first_sample[profile->hold_samples.items[i - 1].lock];

		writer->next_sample[i - 1] = *first;
		*first = i;
	}
}

struct row_writer *row_writer_new(struct html_page *page, const struct profile *profile)
{
	struct row_writer *writer = xmalloc(sizeof(*writer));

	*writer = (struct row_writer){
		.page = page,
		.profile = profile,
		.spare_parts = html_limit(page, SPARE_PARTS, SPARE_PARTS),
		.spare_mentions = html_limit(page, MENTIONS_MAX, MENTIONS_MAX),
		.stack_stamps = xcalloc(profile->stacks.count, sizeof(uint32_t)),
	};
	if (profile->hold_samples.count)
		chain_samples(writer);
	return writer;
}

void row_writer_end(struct row_writer *writer)
{
	struct html_page *page = writer->page;

	jw_array(&page->json, "functions");
	vec_each(function, &writer->functions)
		html_text(page, NULL, function->key);
	jw_end(&page->json);
	jw_bool(&page->json, "isCut", writer->is_cut);
	table_fini(&writer->functions);
	free(writer->stack_stamps);
	free(writer->lock_stamps);
	free(writer->first_sample);
	free(writer->next_sample);
	free(writer);
}

/* How many parts of a list to write. */
static size_t take_room(struct row_writer *writer, size_t count)
{
	size_t sure = html_limit(writer->page, count, PARTS_SURE);
	size_t spare = MIN(html_limit(writer->page, count, PARTS_MAX) - sure, writer->spare_parts);

	writer->spare_parts -= spare;
	writer->is_cut |= sure + spare < count;
	return sure + spare;
}

static void write_division(struct row_writer *writer, const char *key, const struct rows *parts)
{
	size_t shown = take_room(writer, parts->all.count);
	struct jw *json = &writer->page->json;
	uint64_t rest_ns = parts->total_ns;

	jw_object(json, key);
	jw_array(json, "parts");
	for (size_t i = 0; i < shown; i++) {
		const struct row *part = &parts->all.items[i];

		jw_array(json, NULL);
		html_take_text(writer->page, NULL, overview_part_label(parts, part));
		jw_uint(json, NULL, part->stats.count);
		jw_uint(json, NULL, part->stats.total_ns);
		jw_end(json);
		rest_ns = elapsed(part->stats.total_ns, rest_ns);
	}
	jw_end(json);
	jw_uint(json, "more", parts->all.count - shown);
	jw_uint(json, "moreNs", rest_ns);
	jw_end(json);
}

/* Counts by power of two: the first is of waits under 2 ns, and the n-th of those from 2^n. */
static void write_histogram(const struct histogram *histogram, struct jw *json)
{
	struct histogram_bar bars[HISTOGRAM_BUCKETS];
	size_t count = histogram_bars(histogram, bars);
	uint64_t by_power[64] = { 0 };

	for (size_t i = 0; i < count; i++) {
		unsigned power = 63 - __builtin_clzll(histogram_bucket_start(bars[i].bucket) | 1);

		by_power[power] = add_saturating(by_power[power], bars[i].count);
	}
	jw_array(json, "histogram");
	for (size_t power = 0; power < ARRAY_SIZE(by_power); power++) {
		if (!by_power[power])
			continue;
		jw_array(json, NULL);
		jw_uint(json, NULL, power);
		jw_uint(json, NULL, by_power[power]);
		jw_end(json);
	}
	jw_end(json);
}

void row_waits_to_page(struct row_writer *writer, const struct rows *rows, const struct row *row)
{
	struct jw *json = &writer->page->json;
	struct rows parts;

	for (enum row_figure figure = 0; figure < FIGURE_KINDS; figure++) {
		struct value value = figure_value(figure, rows, row);

		if (figure != FIGURE_SHARE)
			value_to_json(json, figure_names[figure], &value);
	}
	write_histogram(&row->stats.histogram, json);
	for (size_t i = 0; i < ARRAY_SIZE(divisions); i++) {
		rows_divide(&parts, rows, row, GROUP_BY(divisions[i].dimension));
		write_division(writer, divisions[i].key, &parts);
		rows_fini(&parts);
	}
}

static void mention_function(struct row_writer *writer, const char *name)
{
	struct listed_function *function = table_find(&writer->functions, &name);
	size_t wanted = writer->functions.count + !function;

	if (function && function->stamp == writer->stamp)
		return;
	if (!writer->spare_mentions || html_limit(writer->page, wanted, FUNCTIONS_MAX) < wanted) {
		writer->is_cut = true;
		return;
	}
	function = table_get(&writer->functions, &name);
	function->stamp = writer->stamp;
	writer->spare_mentions--;
	jw_uint(&writer->page->json, NULL, function - writer->functions.items);
}

static void mention_stack(struct row_writer *writer, uint32_t id)
{
	const struct profile *profile = writer->profile;
	const struct stack *stack = &profile->stacks.items[id];

	if (writer->stack_stamps[id] == writer->stamp)
		return;
	writer->stack_stamps[id] = writer->stamp;
	for (size_t depth = stack_first_shown(profile, stack); depth < stack->depth; depth++)
		if (stack_frame(profile, stack, depth)->function)
			mention_function(writer, stack_frame(profile, stack, depth)->function);
}

void row_functions_to_page(struct row_writer *writer, const struct rows *rows,
			   const struct row *row)
{
	const struct profile *profile = writer->profile;

	writer->stamp++;
	jw_array(&writer->page->json, "functions");
	for (uint32_t i = row->first_member; i != NO_ID; i = rows->members.items[i].next) {
		const struct member *member = &rows->members.items[i];
		const struct wait_group *group = &profile->groups.items[member->group];

		mention_stack(writer, group->key.stack);
		if (member->hold != NO_ID) {
			mention_stack(writer, profile->holds.items[member->hold].stack);
			continue;
		}
		for (uint32_t hold = group->first_hold; hold != NO_ID;
		     hold = profile->holds.items[hold].next)
			mention_stack(writer, profile->holds.items[hold].stack);
	}
	jw_end(&writer->page->json);
}

static void add_samples(struct row_writer *writer, uint32_t lock,
			const struct time_windows *windows, struct hold_profile *holds)
{
	if (writer->lock_stamps[lock] == writer->stamp)
		return;
	writer->lock_stamps[lock] = writer->stamp;
	for (uint32_t i = writer->first_sample[lock]; i; i = writer->next_sample[i - 1]) {
		const struct hold_sample *sample = &writer->profile->hold_samples.items[i - 1];

		if (time_windows_overlap(windows, sample->time_ns, sample->time_ns + sample->ns))
			hold_profile_add(holds, writer->profile, sample, sample->ns);
	}
}

/* In the shape of a division, whose parts have no count. */
static void write_hold_profile(struct row_writer *writer, const struct hold_profile *holds)
{
	size_t shown = take_room(writer, holds->functions.count);
	struct jw *json = &writer->page->json;
	uint64_t rest_ns = holds->total_ns;

	jw_object(json, "holding");
	jw_array(json, "parts");
	for (size_t i = 0; i < shown; i++) {
		const struct hold_function *function = &holds->functions.items[i];
		const char *name = function->key.name ? function->key.name : "unknown code";

		jw_array(json, NULL);
		html_take_text(writer->page, NULL,
			       xasprintf("%s%s", function->key.asleep ? "asleep in " : "", name));
		jw_null(json, NULL);
		jw_uint(json, NULL, function->ns);
		jw_end(json);
		rest_ns = elapsed(function->ns, rest_ns);
	}
	jw_end(json);
	jw_uint(json, "more", holds->functions.count - shown);
	jw_uint(json, "moreNs", rest_ns);
	jw_end(json);
}

static void write_holding(struct row_writer *writer, const struct rows *rows, const struct row *row,
			  const struct time_windows *windows)
{
	const struct wait_group *groups = writer->profile->groups.items;
	struct hold_profile holds = { 0 };

	writer->stamp++;
	for (uint32_t i = row->first_member; writer->first_sample && i != NO_ID;
	     i = rows->members.items[i].next)
		add_samples(writer, groups[rows->members.items[i].group].key.lock, windows, &holds);
	hold_profile_sort(&holds);
	write_hold_profile(writer, &holds);
	hold_profile_fini(&holds);
}

static void write_heaviest_stack(const struct rows *rows, const struct row *row,
				 struct html_page *page)
{
	struct rows stacks;

	rows_divide(&stacks, rows, row, GROUP_BY(BY_STACK));
	jw_object(&page->json, "stack");
	jw_uint(&page->json, "ns", stacks.all.items->stats.total_ns);
	frames_to_page(rows->profile, row_stack(&stacks, stacks.all.items), true, page);
	jw_end(&page->json);
	rows_fini(&stacks);
}

char *row_name(const struct rows *rows, const struct row *row)
{
	return row->locks > 1 ? xstrdup(row_lock(rows, row)->name.class) : row_title(rows, row);
}

static void write_identity(const struct rows *rows, const struct row *row, struct html_page *page)
{
	const struct lock *lock = row_lock(rows, row);
	bool by_class = grouping_has(&rows->grouping, BY_CLASS), single = row->locks <= 1;

	html_take_text(page, "name",
		       by_class || !lock->name.name ? row_title(rows, row)
						    : lock_label(rows->profile, lock));
	html_text(page, "class", lock->name.class);
	html_text(page, "type", lock_type_name(row_type(rows, row)));
	html_text(page, "address", by_class ? NULL : as_address(lock->address).text);
	html_text(page, "evidence", single ? name_evidence_name(lock->name.evidence) : NULL);
	jw_bool(&page->json, "inner", !by_class && lock->name.part_of != NO_ID);
	jw_bool(&page->json, "maybeIdle", row_is_kept_apart(rows, row));
	if (by_class)
		html_take_text(page, "root", row_name(rows, row));
}

void row_to_page(struct row_writer *writer, const struct rows *rows, const struct row *row,
		 const struct time_windows *windows)
{
	write_identity(rows, row, writer->page);
	row_waits_to_page(writer, rows, row);
	row_functions_to_page(writer, rows, row);
	write_holding(writer, rows, row, windows);
	write_heaviest_stack(rows, row, writer->page);
}
