#include "analyzer/render/html/row_data.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/labels.h"

#define PARTS_MAX 8
#define FRAMES_MAX 32

/* One way to divide a row. */
struct division {
	const char *key;
	enum dimension dimension;

	/* For free(); NULL for a part about which nothing is known. */
	char *(*label)(const struct rows *parts, const struct row *part);
};

static char *waiter_of(const struct rows *parts, const struct row *part)
{
	const char *comm = row_thread(parts, part)->comm;

	return comm ? xstrdup(comm) : NULL;
}

static const struct division divisions[] = {
	{ "callers", BY_CALLER, caller_label },
	{ "waiters", BY_COMM, waiter_of },
	{ "holders", BY_HOLDER_COMM, holder_label },
	{ "instances", BY_LOCK, instance_label },
};

static void write_division(const struct division *division, const struct rows *parts,
			   struct html_page *page)
{
	size_t shown = html_limit(page, parts->all.count, PARTS_MAX);
	struct jw *json = &page->json;
	uint64_t rest_ns = parts->total_ns;

	jw_object(json, division->key);
	jw_array(json, "parts");
	for (size_t i = 0; i < shown; i++) {
		const struct row *part = &parts->all.items[i];

		jw_array(json, NULL);
		html_take_text(page, NULL, division->label(parts, part));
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

static void write_stack(const struct rows *stacks, struct html_page *page)
{
	const struct profile *profile = stacks->profile;
	const struct stack *stack = row_stack(stacks, stacks->all.items);
	size_t first = stack_first_shown(profile, stack);
	size_t shown = html_limit(page, stack->depth - first, FRAMES_MAX);
	struct jw *json = &page->json;

	jw_object(json, "stack");
	jw_uint(json, "ns", stacks->all.items->stats.total_ns);
	jw_int(json, "caller", stack->caller ? (int64_t)stack->caller_depth - (int64_t)first : -1);
	jw_uint(json, "more", stack->depth - first - shown);
	jw_array(json, "frames");
	for (size_t i = 0; i < shown; i++)
		html_take_text(page, NULL, frame_label(stack_frame(profile, stack, first + i)));
	jw_end(json);
	jw_end(json);
}

static void write_identity(const struct rows *rows, const struct row *row, struct html_page *page)
{
	const struct lock *lock = row_lock(rows, row);
	bool single = row->locks <= 1;

	if (grouping_has(&rows->grouping, BY_CLASS) || !lock->name.name)
		html_text(page, "name", lock->name.class);
	else
		html_take_text(page, "name", lock_label(rows->profile, lock));
	html_text(page, "class", lock->name.class);
	html_text(page, "type", lock_type_name(row_type(rows, row)));
	html_text(page, "address", single ? as_address(lock->address).text : NULL);
	html_text(page, "evidence", single ? name_evidence_name(lock->name.evidence) : NULL);
	jw_bool(&page->json, "inner", single && lock->name.part_of != NO_ID);
	jw_uint(&page->json, "locks", MAX(row->locks, 1));
}

void row_waits_to_page(const struct rows *rows, const struct row *row, struct html_page *page)
{
	struct rows parts;

	for (enum row_figure figure = 0; figure < FIGURE_KINDS; figure++) {
		struct value value = figure_value(figure, rows, row);

		if (figure != FIGURE_SHARE)
			value_to_json(&page->json, figure_names[figure], &value);
	}
	write_histogram(&row->stats.histogram, &page->json);
	for (size_t i = 0; i < ARRAY_SIZE(divisions); i++) {
		rows_divide(&parts, rows, row, GROUP_BY(divisions[i].dimension));
		write_division(&divisions[i], &parts, page);
		rows_fini(&parts);
	}
}

void row_to_page(const struct rows *rows, const struct row *row, struct html_page *page)
{
	struct rows parts;

	write_identity(rows, row, page);
	row_waits_to_page(rows, row, page);
	rows_divide(&parts, rows, row, GROUP_BY(BY_STACK));
	write_stack(&parts, page);
	rows_fini(&parts);
}
