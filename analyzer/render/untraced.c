/* The section of `report` on sleeps for locks that have no tracepoint. */
#include "analyzer/modules/scheduler/untraced.h"

#include "analyzer/model/frame_roles.h"
#include "analyzer/render/sections.h"
#include "formats/output/sheet.h"

#define ROWS_SHOWN 6

struct untraced_row {
	struct untraced_key {
		const char *lock, *caller, *waker;
	} key;
	uint64_t count, total_ns, max_ns;
	size_t order;
};

struct untraced_rows {
	TABLE(struct untraced_row) all;
};

static const char *caller_of(const struct profile *profile, const struct stack *stack, size_t depth)
{
	for (depth++; depth < stack->depth; depth++) {
		const char *function = stack_frame(profile, stack, depth)->function;

		if (!function ||
		    (frame_role_of(function) == FRAME_ORDINARY && !strstr(function, "lock_sock")))
			return function;
	}
	return NULL;
}

static int most_first(const void *a, const void *b)
{
	const struct untraced_row *x = a, *y = b;

	return x->total_ns != y->total_ns ? COMPARE(y->total_ns, x->total_ns)
					  : COMPARE(x->order, y->order);
}

static struct untraced_rows rows_of(const struct untraced *untraced, const struct profile *profile)
{
	struct untraced_rows rows = { 0 };

	vec_each(sleep, &untraced->sleeps) {
		const struct stack *stack = &profile->stacks.items[sleep->key.stack];
		size_t depth;
		struct untraced_key key = { .lock = untraced_lock_of(profile, stack, &depth) };

		if (!key.lock)
			continue;
		key.caller = caller_of(profile, stack, depth);
		key.waker =
			sleep->waker == NO_ID ? NULL : profile->threads.items[sleep->waker].comm;

		struct untraced_row *row = table_get(&rows.all, &key);

		row->order = row - rows.all.items;
		row->count += sleep->count;
		row->total_ns = add_saturating(row->total_ns, sleep->total_ns);
		row->max_ns = MAX(row->max_ns, sleep->max_ns);
	}
	vec_sort(&rows.all, most_first);
	return rows;
}

static const struct column columns[] = {
	{ "lock", "lock" },	  { "caller", "caller" },	{ "waker_comm", "woken by" },
	{ "contended", "count" }, { "wait_total_ns", "total" }, { "wait_max_ns", "max" },
};

static void write_rows(struct untraced_rows *rows, size_t most, struct sheet *sheet)
{
	for (size_t i = 0; i < MIN(rows->all.count, most); i++) {
		const struct untraced_row *row = &rows->all.items[i];

		sheet_row(sheet,
			  (struct value[]){ value_text(row->key.lock), value_text(row->key.caller),
					    value_text(row->key.waker), value_count(row->count),
					    value_duration(row->total_ns),
					    value_duration(row->max_ns) });
	}
	sheet_end(sheet);
	table_fini(&rows->all);
}

static void write_text(const void *state, const struct analysis *analysis, struct out *out)
{
	struct untraced_rows rows = rows_of(state, &analysis->profile);

	if (!rows.all.count)
		return;
	out_char(out, '\n');
	out_paragraph(out, STYLE_BOLD, 0,
		      "Sleeps for locks that have no tracepoint, outside the totals above");
	write_rows(&rows, ROWS_SHOWN, sheet_text(out, columns, ARRAY_SIZE(columns)));
}

static void write_json(const void *state, const struct analysis *analysis, struct jw *json)
{
	struct untraced_rows rows = rows_of(state, &analysis->profile);

	write_rows(&rows, SIZE_MAX, sheet_json(json, "untraced", columns, ARRAY_SIZE(columns)));
}

const struct section untraced_section = { &untraced_module, write_text, write_json };
