/* A comparison for people: on a terminal, and in Markdown. */
#include <math.h>

#include "analyzer/render/budgets.h"
#include "analyzer/render/diff_view.h"
#include "analyzer/render/diff_words.h"
#include "analyzer/render/heading.h"
#include "formats/output/sheet.h"

#define ROWS_SHOWN 10
#define DETAIL_INDENT 13

static const char *const side_titles[SIDES] = { "Before", "After" };

/* A figure on both sides. */
struct pair {
	struct figure before, after, change;
};

enum measure {
	MEASURE_WAIT,
	MEASURE_COUNT,
	MEASURE_P99,
	MEASURE_MAX,
	MEASURES
};

static const char *const measure_titles[MEASURES] = { "wait", "waits", "p99", "max" };

static double measure_of(const struct side_figures *figures, enum measure measure)
{
	const double values[MEASURES] = { figures->wait_ns, figures->waits, (double)figures->p99_ns,
					  (double)figures->max_ns };

	return values[measure];
}

static struct pair pair_of(const struct compared_row *row, enum measure measure)
{
	double before = measure_of(&row->sides[BEFORE], measure);
	double after = measure_of(&row->sides[AFTER], measure);
	struct figure (*show)(double) = measure == MEASURE_COUNT ? as_mean_count : as_mean_duration;
	const struct figure none = { "none" };

	return (struct pair){ row->presence == PRESENT_NEW ? none : show(before),
			      row->presence == PRESENT_VANISHED ? none : show(after),
			      as_change(before, after) };
}

/* "12.0 ms -> 3.00 ms (-75%)", for free(). */
static char *pair_label(const struct compared_row *row, enum measure measure, const char *arrow)
{
	struct pair pair = pair_of(row, measure);

	if (row->presence != PRESENT_IN_BOTH)
		return xasprintf("%s %s %s", pair.before.text, arrow, pair.after.text);
	return xasprintf("%s %s %s (%s)", pair.before.text, arrow, pair.after.text,
			 pair.change.text);
}

/* It has a verdict, or may be a regression. */
static bool is_notable(const struct compared_row *row)
{
	return row->judgement.verdict != VERDICT_NO_EVIDENCE || undecided_rise(&row->judgement);
}

static struct value verdict_value(const struct compared_row *row)
{
	static const enum style styles[] = { STYLE_DIM, STYLE_BAD, STYLE_GOOD };

	return value_styled(value_text(verdict_word(row)),
			    undecided_rise(&row->judgement) ? STYLE_WARNING
							    : styles[row->judgement.verdict]);
}

static bool is_shown(const struct comparison *comparison, uint64_t limit,
		     const struct compared_row *row)
{
	uint64_t rank = row - comparison->rows.items;

	return limit ? rank < limit : rank < ROWS_SHOWN || is_notable(row);
}

/* Returns whether there were any. */
static bool write_hidden(const struct comparison *comparison, uint64_t limit, struct out *out)
{
	size_t hidden = 0;

	vec_each(row, &comparison->rows)
		hidden += !is_shown(comparison, limit, row);
	if (hidden)
		out_paragraph(out, STYLE_DIM, 0, "and %s more%s; -E N shows N",
			      as_count(hidden).text, limit ? "" : " with no evidence of a change");
	return hidden;
}

/* "class / caller", for free(). */
static char *key_heading(const struct grouping *grouping)
{
	struct out *out = out_open_memory();

	for (size_t i = 0; i < grouping->count; i++)
		out_printf(out, "%s%s", i ? " / " : "", dimension_names[grouping->order[i]]);
	return out_take(out, NULL);
}

/* The row's stack if that is a key, and else the callers behind its verdict; for free(). */
static char *origin_of(const struct comparison *comparison, const struct compared_row *row)
{
	if (grouping_has(&comparison->options.grouping, BY_STACK))
		return stack_sentence(comparison->profile, row_stack(&comparison->joined, row->row),
				      " < ");
	return is_notable(row) ? callers_sentence(comparison, row) : xstrdup("");
}

static const char *origin_title(const struct comparison *comparison)
{
	return grouping_has(&comparison->options.grouping, BY_STACK) ? "stack" : "callers";
}

static struct value count_value(double count)
{
	return count < 100 ? value_real(count) : value_count(round_mean(count));
}

static void write_activity(const struct comparison *comparison, bool markdown, struct out *out)
{
	const struct column columns[] = { { NULL, basis_phrase(comparison->options.basis) },
					  { NULL, "before" },
					  { NULL, "after" },
					  { NULL, "change" } };
	struct sheet *sheet = NULL;

	for (enum recording_activity kind = 0; kind < ACTIVITY_KINDS; kind++) {
		double before = comparison->sides[BEFORE].activity[kind];
		double after = comparison->sides[AFTER].activity[kind];

		if (isnan(before) || isnan(after))
			continue;

		struct figure change = as_change(before, after);

		if (!sheet) {
			out_char(out, '\n');
			sheet = (markdown ? sheet_markdown : sheet_text)(out, columns,
									 ARRAY_SIZE(columns));
		}
		sheet_row(sheet,
			  (struct value[]){ value_text(activity_title(kind)), count_value(before),
					    count_value(after), value_text(change.text) });
	}
	if (sheet)
		sheet_end(sheet);
}

/* A duration is whole nanoseconds, and the wait for a small unit of work may be less. */
static struct value wait_value(const struct side_figures *side, const char *text)
{
	if (!side->contended)
		return value_null();
	return side->wait_ns < 10 ? value_text(text) : value_duration(round_mean(side->wait_ns));
}

/* Frees the text, and leaves out an empty one. */
static void write_detail(struct sheet *sheet, enum style style, const char *title, char *text)
{
	if (*text)
		sheet_detail(sheet, style, DETAIL_INDENT, "%*s  %s", DETAIL_INDENT - 2, title,
			     text);
	free(text);
}

static void write_text_row(const struct comparison *comparison, const struct compared_row *row,
			   struct sheet *sheet)
{
	struct pair wait = pair_of(row, MEASURE_WAIT);
	char *count = pair_label(row, MEASURE_COUNT, "->"),
	     *p99 = pair_label(row, MEASURE_P99, "->");
	char *max = pair_label(row, MEASURE_MAX, "->");
	enum style style = is_notable(row) ? STYLE_PLAIN : STYLE_DIM;
	enum doubt doubt =
		row->judgement.doubt == DOUBT_UNDECIDED ? DOUBT_NONE : row->judgement.doubt;

	sheet_row(sheet,
		  (struct value[]){ verdict_value(row),
				    value_styled(value_text(row->title), STYLE_NAME),
				    wait_value(&row->sides[BEFORE], wait.before.text),
				    wait_value(&row->sides[AFTER], wait.after.text),
				    value_text(wait.change.text), value_text(doubt_name(doubt)) });
	write_detail(sheet, style, "waits", xasprintf("%s, p99 %s, max %s", count, p99, max));
	write_detail(sheet, style, "runs", runs_sentence(comparison, row));
	write_detail(sheet, style, "why", verdict_sentence(row));
	write_detail(sheet, STYLE_PLAIN, origin_title(comparison), origin_of(comparison, row));
	write_detail(sheet, STYLE_PLAIN, "culprit", culprit_sentence(comparison, row));
	free(count);
	free(p99);
	free(max);
}

static void write_text_rows(const struct comparison *comparison, uint64_t limit, struct out *out)
{
	static const char *const headings[][SIDES] = {
		[BASIS_SECOND] = { "wait/s before", "wait/s after" },
		[BASIS_TOTAL] = { "wait before", "wait after" },
		[BASIS_WORK] = { "wait/unit before", "wait/unit after" },
	};
	const char *const *wait = headings[comparison->options.basis];
	char *keys = key_heading(&comparison->options.grouping);
	const struct column columns[] = { { NULL, "verdict" },	  { NULL, keys },
					  { NULL, wait[BEFORE] }, { NULL, wait[AFTER] },
					  { NULL, "change" },	  { NULL, "reason" } };
	struct sheet *sheet = sheet_text(out, columns, ARRAY_SIZE(columns));

	sheet_fit(sheet, 0);
	vec_each(row, &comparison->rows)
		if (is_shown(comparison, limit, row))
			write_text_row(comparison, row, sheet);
	sheet_end(sheet);
	write_hidden(comparison, limit, out);
	free(keys);
}

/* Frees the text. */
static void write_heading(struct out *out, const char *label, enum style style, char *text)
{
	heading_line(out, label, style, "%s", text);
	free(text);
}

void diff_to_text(const struct comparison *comparison, uint64_t limit, struct out *out)
{
	for (enum side side = BEFORE; side < SIDES; side++)
		write_heading(out, side_titles[side], STYLE_PLAIN, side_sentence(comparison, side));
	filters_to_text(comparison->profile->filters, out);
	if (comparison->has_waits)
		write_heading(out, "Method", STYLE_PLAIN, method_sentence(comparison));
	write_heading(out, "Result",
		      comparison->worse || comparison->options.budgets.broken ? STYLE_BAD
									      : STYLE_BOLD,
		      result_sentence(comparison));
	if (comparison->rows.count) {
		out_char(out, '\n');
		write_text_rows(comparison, limit, out);
	}
	budgets_to_text(&comparison->options.budgets, out);
	write_activity(comparison, false, out);
}

static void write_markdown_row(const struct comparison *comparison, const struct compared_row *row,
			       struct sheet *sheet)
{
	char *labels[MEASURES], *origin = origin_of(comparison, row);
	char *remarks = row_remarks(comparison, row);

	for (enum measure measure = 0; measure < MEASURES; measure++)
		labels[measure] = pair_label(row, measure, "\u2192");
	sheet_row(sheet, (struct value[]){ verdict_value(row), value_text(row->title),
					   value_text(labels[MEASURE_WAIT]),
					   value_text(labels[MEASURE_COUNT]),
					   value_text(labels[MEASURE_P99]),
					   value_text(labels[MEASURE_MAX]), value_text(origin),
					   value_text(remarks) });
	free(remarks);
	for (enum measure measure = 0; measure < MEASURES; measure++)
		free(labels[measure]);
	free(origin);
}

static void write_markdown_rows(const struct comparison *comparison, uint64_t limit,
				struct out *out)
{
	char *keys = key_heading(&comparison->options.grouping);
	struct column columns[2 + MEASURES + 2] = { { NULL, "verdict" }, { NULL, keys } };

	for (enum measure measure = 0; measure < MEASURES; measure++)
		columns[2 + measure].title = measure_titles[measure];
	columns[2 + MEASURES].title = origin_title(comparison);
	columns[2 + MEASURES + 1].title = "remarks";

	struct sheet *sheet = sheet_markdown(out, columns, ARRAY_SIZE(columns));

	vec_each(row, &comparison->rows)
		if (is_shown(comparison, limit, row))
			write_markdown_row(comparison, row, sheet);
	sheet_end(sheet);
	out_char(out, '\n');
	if (write_hidden(comparison, limit, out))
		out_char(out, '\n');
	free(keys);
}

/* Frees the text. */
static void write_fact(struct sheet *sheet, const char *label, char *text)
{
	sheet_row(sheet, (struct value[]){ value_text(label), value_text(text) });
	free(text);
}

/* The warnings are among them, since those who read a pull request do not see standard error. */
static void write_markdown_facts(const struct comparison *comparison, struct out *out)
{
	static const struct column columns[] = { { NULL, "" }, { NULL, "what was compared" } };
	struct sheet *sheet = sheet_markdown(out, columns, ARRAY_SIZE(columns));

	for (enum side side = BEFORE; side < SIDES; side++)
		write_fact(sheet, side_titles[side], side_sentence(comparison, side));
	if (comparison->profile->filters)
		write_fact(sheet, "Filters", xstrdup(comparison->profile->filters));
	if (comparison->has_waits)
		write_fact(sheet, "Method", method_sentence(comparison));
	vec_each(line, &comparison->warnings.lines)
		write_fact(sheet, "Warning", xstrdup(*line));
	sheet_end(sheet);
}

void diff_to_markdown(const struct comparison *comparison, uint64_t limit, struct out *out)
{
	char *result = result_sentence(comparison);

	out_printf(out, "### Lock contention%s: %s\n\n",
		   comparison->profile->filters ? ", filtered" : "", result);
	free(result);
	if (comparison->rows.count)
		write_markdown_rows(comparison, limit, out);
	write_markdown_facts(comparison, out);
	budgets_to_markdown(&comparison->options.budgets, out);
	write_activity(comparison, true, out);
}
