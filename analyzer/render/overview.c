#include "analyzer/render/overview.h"

#include "analyzer/query/labels.h"
#include "formats/output/escape.h"

#define ROWS_SHOWN 8
#define ROWS_DETAILED 4
#define PARTS_SHOWN 4
#define DETAIL_INDENT 13
#define DETAILED_SHARE_LEAST 0.01
#define HOLDER_SHARE_LEAST 0.05
#define NESTED_SHARE_SHOWN 0.05
#define KEY_COLUMNS 3
#define TITLE_WIDTH 26 /* what the default figures leave of a line */

/* A line under a row that divides it one way. */
struct breakdown {
	const char *title;
	enum dimension dimension;

	char *(*label)(const struct rows *parts, const struct row *part); /* for free() */

	/* Whether there is anything to say of a part; NULL if there always is. */
	bool (*is_known)(const struct rows *parts, const struct row *part);
};

static char *marked_instance_label(const struct rows *parts, const struct row *part)
{
	const struct lock *lock = row_lock(parts, part);
	char *instance = instance_label(parts, part);

	if (lock->name.part_of == NO_ID)
		return instance;

	char *label = xasprintf("%s (its inner %s)", instance, lock_type_name(lock->type));

	free(instance);
	return label;
}

static char *waiter_label(const struct rows *parts, const struct row *part)
{
	return xstrdup(row_thread(parts, part)->comm);
}

static bool has_caller(const struct rows *parts, const struct row *part)
{
	return row_stack(parts, part)->caller;
}

static bool has_comm(const struct rows *parts, const struct row *part)
{
	return row_thread(parts, part)->comm;
}

/* A holder of very little would mislead as the first thing on the line. */
static bool has_holder(const struct rows *parts, const struct row *part)
{
	const struct hold *hold = row_hold(parts, part);

	return hold->evidence != HOLDER_UNKNOWN &&
	       share_of(part->stats.total_ns, parts->total_ns) >= HOLDER_SHARE_LEAST;
}

static char *holder_or_cause_label(const struct rows *parts, const struct row *part)
{
	const struct hold *hold = row_hold(parts, part);

	return hold->thread == NO_ID ? xstrdup(holder_cause_label(hold->evidence))
				     : holder_label(parts, part);
}

static const struct breakdown breakdowns[] = {
	{ "at", BY_LOCK, marked_instance_label, NULL },
	{ "callers", BY_CALLER, caller_label, has_caller },
	{ "waiters", BY_COMM, waiter_label, has_comm },
	{ "holders", BY_HOLDER_COMM, holder_or_cause_label, has_holder },
};

char *overview_part_label(const struct rows *parts, const struct row *part)
{
	const struct breakdown *breakdown = breakdowns;

	while (!grouping_has(&parts->grouping, breakdown->dimension))
		breakdown++;

	bool is_known = breakdown->is_known == has_holder
				? row_hold(parts, part)->evidence != HOLDER_UNKNOWN
				: !breakdown->is_known || breakdown->is_known(parts, part);

	return is_known ? breakdown->label(parts, part) : NULL;
}

/* As many of the largest parts as fit on a line, and how many more there are. */
static char *list_parts(const struct breakdown *breakdown, const struct rows *parts)
{
	const size_t room = PAGE_WIDTH - DETAIL_INDENT - strlen(", +99 more");
	struct out *line = out_open_memory();
	size_t shown = 0, more = 0, width = 0;

	vec_each(part, &parts->all) {
		if (breakdown->is_known && !breakdown->is_known(parts, part))
			continue;
		if (more) {
			more++;
			continue;
		}

		char *label = breakdown->label(parts, part);
		double percent = 100 * share_of(part->stats.total_ns, parts->total_ns);
		char *item = parts->all.count == 1 ? xstrdup(label)
			     : percent < 0.5	   ? xasprintf("%s <1%%", label)
						   : xasprintf("%s %.0f%%", label, percent);

		width += text_width(item) + (shown ? strlen(", ") : 0);
		if (!shown || (shown < PARTS_SHOWN && width <= room))
			out_printf(line, "%s%s", shown++ ? ", " : "", item);
		else
			more++;
		free(item);
		free(label);
	}
	if (more)
		out_printf(line, ", +%s more", as_count(more).text);
	return out_take(line, NULL);
}

static bool is_titled_by_address(const struct rows *rows, const struct row *row)
{
	const struct lock *lock = row_lock(rows, row);

	return !row->locks && !lock->name.name && !lock->facts.role;
}

static void write_breakdowns(const struct rows *rows, const struct row *row, struct sheet *sheet)
{
	for (size_t i = 0; i < ARRAY_SIZE(breakdowns); i++) {
		const struct breakdown *breakdown = &breakdowns[i];
		struct rows parts;

		if (breakdown->dimension == BY_LOCK && is_titled_by_address(rows, row))
			continue;
		rows_divide(&parts, rows, row, GROUP_BY(breakdown->dimension));

		char *list = list_parts(breakdown, &parts);

		if (*list)
			sheet_detail(sheet, STYLE_PLAIN, DETAIL_INDENT, "%*s  %s",
				     DETAIL_INDENT - 2, breakdown->title, list);
		free(list);
		rows_fini(&parts);
	}
	if (share_of(row->nested_ns, row->stats.total_ns) >= NESTED_SHARE_SHOWN)
		sheet_detail(sheet, STYLE_PLAIN, DETAIL_INDENT,
			     "%*s  %s of the total is inside other waits", DETAIL_INDENT - 2,
			     "nested", as_duration(row->nested_ns).text);
}

/* The count of locks matters more than the word after it. */
static char *short_title(const struct rows *rows, const struct row *row)
{
	char *title = row_title(rows, row);

	if (row->locks <= 1 || text_width(title) <= TITLE_WIDTH)
		return title;
	free(title);
	return xasprintf("%s (%s)", row_lock(rows, row)->name.class, as_count(row->locks).text);
}

static void write_row(const struct rows *rows, size_t index, const struct figure_list *figures,
		      struct sheet *sheet)
{
	const struct row *row = &rows->all.items[index];
	char *title = short_title(rows, row);
	struct value values[KEY_COLUMNS + FIGURE_KINDS] = {
		value_int(index + 1),
		value_styled(value_text(title), STYLE_NAME),
		value_text(lock_type_name(row_type(rows, row))),
	};

	for (size_t i = 0; i < figures->count; i++)
		values[KEY_COLUMNS + i] = figure_value(figures->items[i], rows, row);
	sheet_row(sheet, values);
	free(title);
}

const struct grouping *overview_grouping(const struct profile *profile)
{
	static const struct grouping by_class = { { BY_CLASS }, 1 }, by_lock = { { BY_LOCK }, 1 };

	vec_each(stack, &profile->stacks)
		if (stack->caller)
			return &by_class;
	vec_each(lock, &profile->locks)
		if (!lock->name.name && profile->recordings.count == 1)
			return &by_lock;
	return &by_class;
}

static void write_rest(const struct rows *rows, size_t shown, struct out *out)
{
	size_t more = rows->all.count - shown;
	uint64_t ns = 0;

	for (size_t i = shown; i < rows->all.count; i++)
		ns = add_saturating(ns, rows->all.items[i].stats.total_ns);
	if (more)
		out_paragraph(out, STYLE_DIM, 0,
			      "and %s more with %s of the time; -E N shows N, and --by lock all",
			      as_count(more).text, as_percent(share_of(ns, rows->total_ns)).text);
}

void overview_to_text(const struct rows *rows, const struct table_options *options, struct out *out)
{
	struct figure_list figures =
		options->figures.count ? options->figures : figures_by_default(true);
	struct column columns[KEY_COLUMNS + FIGURE_KINDS] = { { NULL, "#" },
							      { NULL, "lock" },
							      { NULL, "type" } };
	size_t shown = MIN(options->limit ? options->limit : ROWS_SHOWN, rows->all.count);

	for (size_t i = 0; i < figures.count; i++)
		columns[KEY_COLUMNS + i] = figure_column(figures.items[i]);

	struct sheet *sheet = sheet_text(out, columns, KEY_COLUMNS + figures.count);

	sheet_fit(sheet, 0);
	for (size_t i = 0; i < shown; i++) {
		if (i && row_is_kept_apart(rows, &rows->all.items[i]) &&
		    !row_is_kept_apart(rows, &rows->all.items[i - 1]))
			sheet_detail(sheet, STYLE_DIM, 0, "Of unknown role, and so perhaps idle:");
		write_row(rows, i, &figures, sheet);
		if (options->limit || options->stacks ||
		    (i < ROWS_DETAILED && share_of(rows->all.items[i].stats.total_ns,
						   rows->total_ns) >= DETAILED_SHARE_LEAST))
			write_breakdowns(rows, &rows->all.items[i], sheet);
		if (options->stacks)
			row_stacks_to_sheet(rows, &rows->all.items[i], sheet);
	}
	sheet_end(sheet);
	write_rest(rows, shown, out);
}
