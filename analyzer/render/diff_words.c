#include "analyzer/render/diff_words.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "formats/output/out.h"

#define RUNS_SHOWN 6
#define CALLERS_SHOWN 4
#define CALLERS_ENOUGH 0.9 /* of the change */

uint64_t round_mean(double mean)
{
	return mean < (double)INT64_MAX ? (uint64_t)llround(mean) : UINT64_MAX;
}

struct figure as_mean_duration(double ns)
{
	struct figure figure = as_duration(round_mean(ns));

	if (ns > 0 && ns < 10)
		snprintf(figure.text, sizeof(figure.text), "%.2g ns", ns);
	return figure;
}

struct figure as_mean_count(double count)
{
	struct figure figure = as_count(round_mean(count));

	if (count < 100)
		snprintf(figure.text, sizeof(figure.text), count < 1 ? "%.2g" : "%.3g", count);
	return figure;
}

struct figure as_change(double before, double after)
{
	struct figure figure = { "0%" };

	if (before <= 0 || after <= 0)
		return after > 0    ? (struct figure){ "new" }
		       : before > 0 ? (struct figure){ "gone" }
				    : figure;

	double percent = 100 * (after / before - 1);

	if (after >= 3 * before)
		snprintf(figure.text, sizeof(figure.text),
			 after < 10 * before ? "%.1f times" : "%.0f times",
			 fmin(after / before, 1e20));
	else if (fabs(percent) >= 0.5)
		snprintf(figure.text, sizeof(figure.text), "%+.0f%%", fmax(percent, -99));
	return figure;
}

static const struct {
	const char *title, *key;
} activities[ACTIVITY_KINDS] = {
	[ACTIVITY_SWITCHES] = { "context switches", "switches" },
	[ACTIVITY_PREEMPTIONS] = { "preemptions", "preemptions" },
	[ACTIVITY_MIGRATIONS] = { "migrations", "migrations" },
	[ACTIVITY_TRACE_PACKETS] = { "trace packets", "trace_packets" },
	[ACTIVITY_UNMATCHED_PACKETS] = { "trace packets of no known thread", "unmatched_packets" },
	[ACTIVITY_CONFLICTS] = { "trace contexts that conflict with switches", "conflicts" },
};

const char *activity_title(enum recording_activity activity)
{
	return activities[activity].title;
}

const char *activity_key(enum recording_activity activity)
{
	return activities[activity].key;
}

char *side_sentence(const struct comparison *comparison, enum side side)
{
	const struct side_totals *totals = &comparison->sides[side];
	const struct recording *first = totals->recordings;
	struct out *out = out_open_memory();
	const char *kernel = first->kernel;

	for (size_t i = 1; i < totals->count; i++)
		kernel = totals->recordings[i].kernel == kernel ? kernel : NULL;
	if (totals->count == 1)
		out_printf(out, "%s: %s", first->name, as_duration(totals->span_ns).text);
	else
		out_printf(out, "%s recordings of %s on average", as_count(totals->count).text,
			   as_duration(totals->span_ns).text);
	if (kernel)
		out_printf(out, ", Linux %s", kernel);
	if (comparison->has_waits)
		out_printf(out, "; %s wait%s, %s in all", as_count(totals->contended).text,
			   plural(totals->contended), as_duration(totals->wait_total_ns).text);
	return out_take(out, NULL);
}

char *method_sentence(const struct comparison *comparison)
{
	const struct thresholds *thresholds = &comparison->thresholds;
	struct out *out = out_open_memory();

	out_printf(out,
		   "Wait time %s. A verdict needs a change of %g%% that is also %g%% of all wait",
		   basis_phrase(comparison->options.basis), 100 * thresholds->min_change,
		   100 * thresholds->min_share);
	if (thresholds->min_time_ns)
		out_printf(out, " and %s", as_duration(thresholds->min_time_ns).text);
	out_printf(out, ", and stands out from the variation between %s (p <= %g over all rows).",
		   comparison->method == METHOD_RUNS ? "runs" : "blocks of time",
		   thresholds->alpha);
	if (comparison->method == METHOD_RUNS)
		out_printf(out,
			   " A severalfold change of the runs' longest waits, by %s, also counts.",
			   as_duration(thresholds->min_stall_ns).text);
	else
		out_text(out, " Noise between runs was not measured: for that, give several "
			      "recordings a side with --vs.");
	return out_take(out, NULL);
}

char *result_sentence(const struct comparison *comparison)
{
	if (!comparison->has_waits)
		return xstrdup("no locks to compare: neither side has lock events");
	if (!comparison->rows.count)
		return xstrdup("no waits on either side");

	struct out *out = out_open_memory();
	size_t others = 0;

	vec_each(row, &comparison->rows)
		others += row->judgement.verdict == VERDICT_NO_EVIDENCE &&
			  !undecided_rise(&row->judgement);
	out_printf(out, "%s worse, %s better, ", as_count(comparison->worse).text,
		   as_count(comparison->better).text);
	if (comparison->undecided)
		out_printf(out, "%s undecided rise%s, ", as_count(comparison->undecided).text,
			   plural(comparison->undecided));
	out_printf(out, "%s with no evidence of a change", as_count(others).text);
	if (comparison->options.budgets.broken)
		out_printf(out, "; %s budget%s broken",
			   as_count(comparison->options.budgets.broken).text,
			   plural(comparison->options.budgets.broken));
	return out_take(out, NULL);
}

const char *verdict_word(const struct compared_row *row)
{
	const struct judgement *judgement = &row->judgement;

	if (judgement->verdict == VERDICT_NO_EVIDENCE &&
	    (judgement->doubt == DOUBT_UNDECIDED || undecided_rise(judgement)))
		return doubt_name(DOUBT_UNDECIDED);
	return verdict_name(judgement->verdict);
}

static void write_runs(struct out *out, const struct comparison *comparison,
		       const struct compared_row *row, enum side side, enum aspect aspect)
{
	size_t count;
	struct run_figures *runs = side_runs(comparison, row, side, &count);
	double least = INFINITY, most = 0;

	for (size_t i = 0; i < count; i++) {
		double ns = aspect == ASPECT_TAIL ? (double)runs[i].max_ns : runs[i].wait_ns;

		least = fmin(least, ns);
		most = fmax(most, ns);
		if (count <= RUNS_SHOWN)
			out_printf(out, "%s%s", i ? ", " : "",
				   ns > 0 ? as_mean_duration(ns).text : "0");
	}
	if (count > RUNS_SHOWN)
		out_printf(out, "%s to %s", as_mean_duration(least).text,
			   as_mean_duration(most).text);
	out_text(out, count ? "" : "none");
	free(runs);
}

char *runs_sentence(const struct comparison *comparison, const struct compared_row *row)
{
	enum aspect last = row->judgement.tests[ASPECT_TAIL].is_large ? ASPECT_TAIL : ASPECT_TOTAL;
	struct out *out = out_open_memory();

	if (comparison->profile->recordings.count == SIDES)
		return out_take(out, NULL);
	for (enum aspect aspect = 0; aspect <= last; aspect++) {
		out_text(out, aspect == ASPECT_TAIL ? "; longest " : "");
		write_runs(out, comparison, row, BEFORE, aspect);
		out_text(out, " -> ");
		write_runs(out, comparison, row, AFTER, aspect);
	}
	return out_take(out, NULL);
}

char *verdict_sentence(const struct compared_row *row)
{
	const struct judgement *judgement = &row->judgement;
	const struct test *risen = undecided_rise(judgement);
	const struct test *test = risen ? risen : &judgement->tests[judgement->aspect];
	bool is_tail = test == &judgement->tests[ASPECT_TAIL];
	struct out *out = out_open_memory();

	if (is_tail || risen || test->doubt == DOUBT_UNDECIDED)
		out_printf(out, "the %s %s (%s)", is_tail ? "longest wait" : "wait time",
			   test_rises(test) ? "rose" : "fell",
			   as_change(test->mean[BEFORE], test->mean[AFTER]).text);
	if (test->doubt == DOUBT_UNDECIDED)
		out_printf(out, ", which %s %u runs a side would settle",
			   test->runs_needed < RUNS_NEEDED_MAX ? "about" : "no fewer than",
			   test->runs_needed);
	else if (risen)
		out_text(out, ", which blind spots could explain; record without them");
	return out_take(out, NULL);
}

char *culprit_sentence(const struct comparison *comparison, const struct compared_row *row)
{
	const struct holder_change *culprit = &row->culprit;

	if (!row->has_culprit)
		return xstrdup("");

	char *title = holder_title(comparison->profile, culprit->hold);
	char *sentence = xasprintf("%s: wait %s -> %s, max %s -> %s", title,
				   as_mean_duration(culprit->wait_ns[BEFORE]).text,
				   as_mean_duration(culprit->wait_ns[AFTER]).text,
				   as_duration(culprit->max_ns[BEFORE]).text,
				   as_duration(culprit->max_ns[AFTER]).text);

	free(title);
	return sentence;
}

char *row_remarks(const struct comparison *comparison, const struct compared_row *row)
{
	static const char *const titles[] = { "Runs", "Why", "Culprit" };
	char *parts[] = { runs_sentence(comparison, row), verdict_sentence(row),
			  culprit_sentence(comparison, row) };
	struct out *out = out_open_memory();
	size_t written = 0;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (*parts[i])
			out_printf(out, "%s%s: %s.", written++ ? " " : "", titles[i], parts[i]);
		free(parts[i]);
	}
	return out_take(out, NULL);
}

char *callers_sentence(const struct comparison *comparison, const struct compared_row *row)
{
	const struct grouping *grouping = &comparison->options.grouping;
	double whole = row_change_ns(row), explained = 0;
	struct out *out = out_open_memory();

	if (grouping_has(grouping, BY_CALLER) || grouping_has(grouping, BY_STACK))
		return out_take(out, NULL);
	for (size_t i = 0; i < MIN(row->callers.count, CALLERS_SHOWN); i++) {
		const struct caller_change *part = &row->callers.items[i];
		double change = part->wait_ns[AFTER] - part->wait_ns[BEFORE];

		if (change * whole <= 0 || explained >= CALLERS_ENOUGH * fabs(whole) ||
		    (!part->caller && row->callers.count == 1))
			break;
		out_printf(out, "%s%s %c%s", i ? ", " : "",
			   part->caller ? part->caller : "(unknown)", change < 0 ? '-' : '+',
			   as_mean_duration(fabs(change)).text);
		explained += fabs(change);
	}
	return out_take(out, NULL);
}

char *stack_sentence(const struct profile *profile, const struct stack *stack, const char *between)
{
	struct out *out = out_open_memory();

	for (size_t depth = 0; depth < stack->depth; depth++)
		out_printf(out, "%s%s", depth ? between : "",
			   stack_frame(profile, stack, depth)->function);
	return out_take(out, NULL);
}
