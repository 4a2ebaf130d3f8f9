#include "analyzer/render/row_table.h"

#include "analyzer/query/impact.h"
#include "analyzer/query/keys.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/findings.h"

#define COLUMNS_MAX (ROW_KEYS_MAX + FIGURE_KINDS)
#define STACKS_SHOWN 3
#define STACK_INDENT 8

/* People get the figures first, so that a long name pushes nothing out of line. */
struct layout {
	const struct row_key *keys[ROW_KEYS_MAX];
	struct figure_list figures;
	struct column columns[COLUMNS_MAX];
	size_t key_count, first_key, first_figure, count;
};

static void layout_init(struct layout *layout, const struct rows *rows,
			const struct table_options *options, bool for_people)
{
	layout->figures =
		options->figures.count ? options->figures : figures_by_default(for_people);
	layout->key_count = row_keys_of(&rows->grouping, layout->keys);
	layout->first_key = for_people ? layout->figures.count : 0;
	layout->first_figure = for_people ? 0 : layout->key_count;
	layout->count = layout->key_count + layout->figures.count;
	for (size_t i = 0; i < layout->key_count; i++)
		layout->columns[layout->first_key + i] = layout->keys[i]->column;
	for (size_t i = 0; i < layout->figures.count; i++)
		layout->columns[layout->first_figure + i] = figure_column(layout->figures.items[i]);
}

static void write_row(const struct layout *layout, const struct rows *rows, const struct row *row,
		      struct sheet *sheet)
{
	struct value values[COLUMNS_MAX];
	char *owned[ROW_KEYS_MAX] = { 0 };

	for (size_t i = 0; i < layout->key_count; i++)
		values[layout->first_key + i] = layout->keys[i]->value(rows, row, &owned[i]);
	for (size_t i = 0; i < layout->figures.count; i++)
		values[layout->first_figure + i] =
			figure_value(layout->figures.items[i], rows, row);
	sheet_row(sheet, values);
	for (size_t i = 0; i < layout->key_count; i++)
		free(owned[i]);
}

size_t table_row_count(const struct table_options *options, const struct rows *rows)
{
	return options->limit ? MIN(options->limit, rows->all.count) : rows->all.count;
}

static enum dimension stack_dimension(const struct rows *rows)
{
	return grouping_has(&rows->grouping, BY_HOLDER) ? BY_HOLDER_STACK : BY_STACK;
}

void row_stacks_to_sheet(const struct rows *rows, const struct row *row, struct sheet *sheet)
{
	struct rows parts;

	rows_divide(&parts, rows, row, GROUP_BY(stack_dimension(rows)));
	for (size_t i = 0; i < MIN(parts.all.count, STACKS_SHOWN); i++) {
		const struct row *part = &parts.all.items[i];

		sheet_detail(sheet, STYLE_DIM, 0,
			     "%*s%s stack of %s (%s, %s wait%s):", STACK_INDENT - 2, "",
			     stack_dimension(rows) == BY_STACK ? "waiter's" : "holder's",
			     as_percent(share_of(part->stats.total_ns, parts.total_ns)).text,
			     as_duration(part->stats.total_ns).text,
			     as_count(part->stats.count).text, plural(part->stats.count));
		stack_to_sheet(rows->profile, row_subject_stack(&parts, part), STACK_INDENT, sheet);
	}
	if (parts.all.count > STACKS_SHOWN)
		sheet_detail(sheet, STYLE_DIM, 0, "%*sand %s more; %s lists all", STACK_INDENT - 2,
			     "", as_count(parts.all.count - STACKS_SHOWN).text,
			     stack_dimension(rows) == BY_STACK ? "--by stack" : "--format json");
	rows_fini(&parts);
}

void rows_to_text(const struct rows *rows, const struct table_options *options, struct out *out)
{
	size_t shown = table_row_count(options, rows);
	bool by_stack = grouping_has(&rows->grouping, BY_STACK);
	struct layout layout;

	layout_init(&layout, rows, options, true);

	struct sheet *sheet = sheet_text(out, layout.columns, layout.count);

	for (size_t i = 0; i < shown && !out_stopped(out); i++) {
		const struct row *row = &rows->all.items[i];

		write_row(&layout, rows, row, sheet);
		if (by_stack)
			stack_to_sheet(rows->profile, row_stack(rows, row), STACK_INDENT, sheet);
		if (options->stacks && (!by_stack || stack_dimension(rows) != BY_STACK))
			row_stacks_to_sheet(rows, row, sheet);
	}
	sheet_end(sheet);
	if (shown < rows->all.count)
		out_paragraph(out, STYLE_DIM, 0, "and %s more row%s",
			      as_count(rows->all.count - shown).text,
			      plural(rows->all.count - shown));
}

void rows_to_csv(const struct rows *rows, const struct table_options *options, struct out *out)
{
	struct layout layout;

	layout_init(&layout, rows, options, false);

	struct sheet *sheet = sheet_csv(out, layout.columns, layout.count);

	for (size_t i = 0; i < table_row_count(options, rows) && !out_stopped(out); i++)
		write_row(&layout, rows, &rows->all.items[i], sheet);
	sheet_end(sheet);
}

static void row_stacks_to_json(const struct rows *rows, const struct row *row, struct jw *json)
{
	struct rows parts;

	rows_divide(&parts, rows, row, GROUP_BY(stack_dimension(rows)));
	jw_array(json, "stacks");
	vec_each(part, &parts.all) {
		jw_object(json, NULL);
		jw_uint(json, "contended", part->stats.count);
		jw_uint(json, "wait_total_ns", part->stats.total_ns);
		stack_to_json(rows->profile, row_subject_stack(&parts, part), json, "frames");
		jw_end(json);
	}
	jw_end(json);
	rows_fini(&parts);
}

static void object_to_json(const struct lock_object *object, struct jw *json)
{
	if (!object->type) {
		jw_null(json, "object");
		return;
	}
	jw_object(json, "object");
	jw_string(json, "type", object->type);
	if (object->address)
		jw_address(json, "address", object->address);
	else
		jw_null(json, "address");
	jw_id(json, "fd", (int64_t)object->descriptor - 1);
	jw_string(json, "path", object->path);
	jw_end(json);
}

void rows_to_json(const struct rows *rows, const struct table_options *options, struct jw *json,
		  const char *key)
{
	struct impact_meter meter = { 0 };
	struct layout layout;

	if (rows->all.count)
		impact_meter_init(&meter, rows->profile);
	layout_init(&layout, rows, options, false);

	struct sheet *sheet = sheet_json(json, key, layout.columns, layout.count);

	for (size_t i = 0; i < table_row_count(options, rows) && !out_stopped(json->out); i++) {
		const struct row *row = &rows->all.items[i];

		write_row(&layout, rows, row, sheet);
		if (grouping_has(&rows->grouping, BY_LOCK))
			object_to_json(&row_lock(rows, row)->name.object, json);
		if (!grouping_has_holders(&rows->grouping))
			impact_to_json(impact_of_row(&meter, rows, row), json);
		if (grouping_has(&rows->grouping, BY_STACK))
			stack_to_json(rows->profile, row_stack(rows, row), json, "frames");
		if (options->stacks)
			row_stacks_to_json(rows, row, json);
	}
	sheet_end(sheet);
	impact_meter_fini(&meter);
}
