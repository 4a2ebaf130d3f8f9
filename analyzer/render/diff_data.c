/* A comparison for programs: JSON, CSV and differential folded stacks. */
#include <math.h>

#include "analyzer/query/keys.h"
#include "analyzer/render/budgets.h"
#include "analyzer/render/diff_view.h"
#include "analyzer/render/diff_words.h"
#include "analyzer/render/heading.h"
#include "formats/output/folded.h"

static const char *const side_keys[SIDES] = { "before", "after" };

/* The columns of one row, which are the same for every row, with its values. */
struct fields {
	VEC(struct column) columns;
	VEC(struct value) values;
	VEC(char *) owned;
};

static void add(struct fields *fields, const char *key, struct value value)
{
	if (fields->columns.count == fields->values.count)
		vec_push(&fields->columns, (struct column){ key, NULL });
	vec_push(&fields->values, value);
}

static void add_owned(struct fields *fields, const char *key, char *text)
{
	add(fields, key, value_text(*text ? text : NULL));
	vec_push(&fields->owned, text);
}

static void clear(struct fields *fields)
{
	vec_each(text, &fields->owned)
		free(*text);
	fields->values.count = fields->owned.count = 0;
}

/* These would be of one run's task, or count the locks of both sides. */
static bool is_left_out(const char *key)
{
	return !key || !strcmp(key, "locks") || !strcmp(key, "holder_pid") ||
	       !strcmp(key, "holder_tid") || !strcmp(key, "holder_shared");
}

/* Without a row, only the columns. */
static void add_keys(struct fields *fields, const struct comparison *comparison,
		     const struct row *row)
{
	const struct rows *rows = &comparison->joined;
	const struct row_key *keys[ROW_KEYS_MAX];
	size_t count = row_keys_of(&comparison->options.grouping, keys);

	for (size_t i = 0; i < count; i++) {
		const char *key = keys[i]->column.key;
		char *owned = NULL;

		if (is_left_out(key))
			continue;
		if (!row)
			add(fields, key, value_null());
		else if (!strcmp(key, "stack"))
			add_owned(fields, key,
				  stack_sentence(rows->profile, row_stack(rows, row), ";"));
		else
			add(fields, key, keys[i]->value(rows, row, &owned));
		vec_push(&fields->owned, owned);
	}
}

static struct value ratio_value(double before, double after)
{
	return before > 0 ? value_real(after / before) : value_null();
}

/* Of the waits that there were. */
static struct value length_value(const struct side_figures *side, uint64_t ns)
{
	return side->contended ? value_duration(ns) : value_null();
}

static struct value length_ratio(const struct compared_row *row, uint64_t before, uint64_t after)
{
	return row->presence == PRESENT_IN_BOTH ? ratio_value((double)before, (double)after)
						: value_null();
}

static void add_figures(struct fields *fields, const struct compared_row *row)
{
	const struct side_figures *before = &row->sides[BEFORE], *after = &row->sides[AFTER];

	add(fields, "verdict", value_text(verdict_name(row->judgement.verdict)));
	add(fields, "reason", value_text(doubt_name(row->judgement.doubt)));
	add(fields, "presence", value_text(presence_name(row->presence)));
	add(fields, "method", value_text(method_name(row->judgement.method)));
	add(fields, "p_value", value_real(row->judgement.tests[ASPECT_TOTAL].p_value));
	add(fields, "share", value_real(row->judgement.share));
	add(fields, "before_wait", value_real(before->wait_ns));
	add(fields, "after_wait", value_real(after->wait_ns));
	add(fields, "wait_change", value_real(row_change_ns(row)));
	add(fields, "wait_ratio", ratio_value(before->wait_ns, after->wait_ns));
	add(fields, "before_count", value_real(before->waits));
	add(fields, "after_count", value_real(after->waits));
	add(fields, "count_ratio", ratio_value(before->waits, after->waits));
	add(fields, "before_contended", value_count(before->contended));
	add(fields, "after_contended", value_count(after->contended));
	add(fields, "before_wait_total_ns", value_duration(before->wait_total_ns));
	add(fields, "after_wait_total_ns", value_duration(after->wait_total_ns));
	add(fields, "before_wait_p99_ns", length_value(before, before->p99_ns));
	add(fields, "after_wait_p99_ns", length_value(after, after->p99_ns));
	add(fields, "p99_ratio", length_ratio(row, before->p99_ns, after->p99_ns));
	add(fields, "before_wait_max_ns", length_value(before, before->max_ns));
	add(fields, "after_wait_max_ns", length_value(after, after->max_ns));
	add(fields, "max_ratio", length_ratio(row, before->max_ns, after->max_ns));
}

static void add_gate(struct fields *fields, const struct comparison *comparison,
		     const struct compared_row *row)
{
	static const struct hold nobody = { .thread = NO_ID, .stack = EMPTY_STACK };
	const struct judgement *judgement = &row->judgement;
	const struct test *risen = undecided_rise(judgement);
	unsigned runs_needed = (risen ? risen : &judgement->tests[judgement->aspect])->runs_needed;
	const struct hold *hold = row->has_culprit ? row->culprit.hold : &nobody;
	const struct profile *profile = comparison->profile;

	add(fields, "judged_by", value_text(aspect_name(judgement->aspect)));
	add(fields, "tail_p_value", value_real(judgement->tests[ASPECT_TAIL].p_value));
	add(fields, "undecided_rise", value_bool(risen != NULL));
	add(fields, "runs_needed", runs_needed ? value_count(runs_needed) : value_null());
	add(fields, "culprit_comm", value_text(hold_thread(profile, hold)->comm));
	add(fields, "culprit_caller", value_text(profile->stacks.items[hold->stack].caller));
	add(fields, "culprit_cause", value_text(holder_cause_name(hold->evidence)));
	add(fields, "culprit_evidence", value_text(holder_evidence_name(hold->evidence)));
}

/* Without a row, only the columns. */
static void add_spread(struct fields *fields, const struct comparison *comparison,
		       const struct compared_row *row)
{
	static const char *const keys[SIDES][2] = { { "before_wait_least", "before_wait_most" },
						    { "after_wait_least", "after_wait_most" } };

	for (enum side side = BEFORE; side < SIDES; side++) {
		size_t count = 0;
		struct run_figures *runs = row ? side_runs(comparison, row, side, &count) : NULL;
		double least = NAN, most = NAN;

		for (size_t i = 0; i < count; i++) {
			least = fmin(least, runs[i].wait_ns);
			most = fmax(most, runs[i].wait_ns);
		}
		add(fields, keys[side][0], value_real(least));
		add(fields, keys[side][1], value_real(most));
		free(runs);
	}
}

static void runs_to_json(const struct comparison *comparison, const struct compared_row *row,
			 enum side side, struct jw *json)
{
	size_t count;
	struct run_figures *runs = side_runs(comparison, row, side, &count);

	jw_array(json, side == BEFORE ? "before_runs" : "after_runs");
	for (size_t i = 0; i < count; i++) {
		jw_object(json, NULL);
		jw_uint(json, "recording", runs[i].recording - comparison->sides[side].first);
		jw_real(json, "wait", runs[i].wait_ns);
		jw_uint(json, "wait_max_ns", runs[i].max_ns);
		jw_end(json);
	}
	jw_end(json);
	free(runs);
}

static void callers_to_json(const struct compared_row *row, struct jw *json)
{
	jw_array(json, "callers");
	vec_each(part, &row->callers) {
		jw_object(json, NULL);
		jw_string(json, "caller", part->caller);
		jw_real(json, "before_wait", part->wait_ns[BEFORE]);
		jw_real(json, "after_wait", part->wait_ns[AFTER]);
		jw_end(json);
	}
	jw_end(json);
}

/* As CSV if `json` is NULL. */
static void write_rows(const struct comparison *comparison, uint64_t limit, struct out *out,
		       struct jw *json)
{
	size_t count = limit ? MIN(limit, comparison->rows.count) : comparison->rows.count;
	struct fields fields = { 0 };

	add_keys(&fields, comparison, NULL);
	add_figures(&fields, &(const struct compared_row){ 0 });
	add_gate(&fields, comparison, &(const struct compared_row){ 0 });
	add_spread(&fields, comparison, NULL);
	clear(&fields);

	struct sheet *sheet =
		json ? sheet_json(json, "rows", fields.columns.items, fields.columns.count)
		     : sheet_csv(out, fields.columns.items, fields.columns.count);

	for (size_t i = 0; i < count && !out_stopped(out); i++) {
		const struct compared_row *row = &comparison->rows.items[i];

		add_keys(&fields, comparison, row->row);
		add_figures(&fields, row);
		add_gate(&fields, comparison, row);
		add_spread(&fields, comparison, row);
		sheet_row(sheet, fields.values.items);
		if (json) {
			callers_to_json(row, json);
			runs_to_json(comparison, row, BEFORE, json);
			runs_to_json(comparison, row, AFTER, json);
		}
		clear(&fields);
	}
	sheet_end(sheet);
	vec_fini(&fields.columns);
	vec_fini(&fields.values);
	vec_fini(&fields.owned);
}

static void side_to_json(const struct comparison *comparison, enum side side, struct jw *json)
{
	const struct side_totals *totals = &comparison->sides[side];
	struct profile part = { .recordings = comparison->profile->recordings };

	part.recordings.items += totals->first;
	part.recordings.count = totals->count;
	jw_object(json, side_keys[side]);
	recordings_to_json(&part, json);
	jw_uint(json, "mean_duration_ns", totals->span_ns);
	jw_uint(json, "contended", totals->contended);
	jw_uint(json, "wait_total_ns", totals->wait_total_ns);
	jw_real(json, "wait", totals->wait_ns);
	for (enum recording_activity kind = 0; kind < ACTIVITY_KINDS; kind++)
		jw_real(json, activity_key(kind), totals->activity[kind]);
	jw_end(json);
}

static void method_to_json(const struct comparison *comparison, struct jw *json)
{
	jw_object(json, "method");
	jw_string(json, "name", method_name(comparison->method));
	jw_bool(json, "run_noise_measured", comparison->method == METHOD_RUNS);
	jw_real(json, "min_change", comparison->thresholds.min_change);
	jw_real(json, "min_share", comparison->thresholds.min_share);
	jw_uint(json, "min_time_ns", comparison->thresholds.min_time_ns);
	jw_uint(json, "min_stall_ns", comparison->thresholds.min_stall_ns);
	jw_real(json, "alpha", comparison->thresholds.alpha);
	jw_end(json);
}

void diff_to_json(const struct comparison *comparison, uint64_t limit, struct out *out)
{
	const struct grouping *grouping = &comparison->options.grouping;
	struct jw json;

	jw_document(&json, out, "diff");
	filters_to_json(comparison->profile->filters, &json);
	jw_string(&json, "basis", basis_name(comparison->options.basis));
	method_to_json(comparison, &json);
	for (enum side side = BEFORE; side < SIDES; side++)
		side_to_json(comparison, side, &json);
	jw_uint(&json, "worse", comparison->worse);
	jw_uint(&json, "better", comparison->better);
	jw_uint(&json, "undecided", comparison->undecided);
	jw_array(&json, "by");
	for (size_t i = 0; i < grouping->count; i++)
		jw_string(&json, NULL, dimension_names[grouping->order[i]]);
	jw_end(&json);
	write_rows(comparison, limit, out, &json);
	budgets_to_json(&comparison->options.budgets, &json);
	jw_array(&json, "warnings");
	vec_each(line, &comparison->warnings.lines)
		jw_string(&json, NULL, *line);
	jw_end(&json);
	jw_end(&json);
}

void diff_to_csv(const struct comparison *comparison, uint64_t limit, struct out *out)
{
	write_rows(comparison, limit, out, NULL);
}

void diff_to_folded(const struct comparison *comparison, UNUSED uint64_t limit, struct out *out)
{
	vec_each(line, &comparison->stacks) {
		for (size_t depth = line->stack->depth; depth-- > 0;) {
			folded_frame(
				out,
				stack_frame(comparison->profile, line->stack, depth)->function);
			out_char(out, ';');
		}
		folded_frame(out, line->class);
		for (enum side side = BEFORE; side < SIDES; side++) {
			out_char(out, ' ');
			out_uint(out, round_mean(line->wait_ns[side]));
		}
		out_char(out, '\n');
	}
}
