/* `diff --format html` */
#include <math.h>

#include "analyzer/query/labels.h"
#include "analyzer/render/diff_view.h"
#include "analyzer/render/diff_words.h"
#include "analyzer/render/html/flame.h"
#include "analyzer/render/html/frames.h"
#include "analyzer/render/html/row_data.h"

#define ROWS_MAX 500
#define HEAT_ROWS 12
#define CALLERS_MAX 100
#define RUNS_MAX 50

struct diff_page {
	const struct comparison *comparison;
	uint64_t limit;
	struct flame flame;
};

static bool side_has(const struct side_totals *side, uint32_t recording)
{
	return recording >= side->first && recording - side->first < side->count;
}

/* Enough of one side's profile to describe its recordings. Only its open waits are its own. */
static struct profile profile_of_side(const struct profile *both, const struct side_totals *side)
{
	struct profile profile = { .recordings = { .items = both->recordings.items + side->first,
						   .count = side->count } };

	vec_each(wait, &both->open_waits)
		if (side_has(side, both->locks.items[wait->lock].recording))
			vec_push(&profile.open_waits, *wait);
	return profile;
}

static void write_sides(const struct comparison *comparison, struct html_page *page)
{
	jw_array(&page->json, "sides");
	for (enum side side = BEFORE; side < SIDES; side++) {
		struct profile profile =
			profile_of_side(comparison->profile, &comparison->sides[side]);

		jw_object(&page->json, NULL);
		html_source(page, "source", &profile);
		html_amount(page, "wait", comparison->sides[side].wait_ns);
		jw_end(&page->json);
		vec_fini(&profile.open_waits);
	}
	jw_end(&page->json);
}

static void write_activity(const struct comparison *comparison, struct jw *json)
{
	jw_array(json, "activity");
	for (enum recording_activity activity = 0; activity < ACTIVITY_KINDS; activity++) {
		double before = comparison->sides[BEFORE].activity[activity];
		double after = comparison->sides[AFTER].activity[activity];

		if (isnan(before) || isnan(after))
			continue;
		jw_array(json, NULL);
		jw_string(json, NULL, activity_title(activity));
		jw_string(json, NULL, as_mean_count(before).text);
		jw_string(json, NULL, as_mean_count(after).text);
		jw_string(json, NULL, as_change(before, after).text);
		jw_end(json);
	}
	jw_end(json);
}

/* The part of a joined row that is on one side, as one row or none. */
static void rows_of_side(struct rows *result, const struct rows *joined, const struct row *row,
			 const struct side_totals *side)
{
	const struct profile *profile = joined->profile;
	struct rows members = { .profile = profile };
	struct row part = { .first_member = NO_ID };

	for (uint32_t i = row->first_member; i != NO_ID; i = joined->members.items[i].next) {
		struct member member = joined->members.items[i];

		if (!side_has(side,
			      recording_of_group(profile, &profile->groups.items[member.group])))
			continue;
		member.next = part.first_member;
		part.first_member = members.members.count;
		vec_push(&members.members, member);
	}
	rows_divide(result, &members, &part, &joined->grouping);
	rows_fini(&members);
}

static void write_runs(const struct comparison *comparison, const struct compared_row *row,
		       enum side side, struct html_page *page)
{
	size_t count;
	struct run_figures *runs = side_runs(comparison, row, side, &count);
	size_t shown = html_limit(page, count, RUNS_MAX);

	jw_array(&page->json, "runs");
	for (size_t i = 0; i < shown; i++) {
		jw_array(&page->json, NULL);
		jw_uint(&page->json, NULL, runs[i].recording - comparison->sides[side].first);
		html_amount(page, NULL, runs[i].wait_ns);
		jw_uint(&page->json, NULL, runs[i].max_ns);
		jw_end(&page->json);
	}
	jw_end(&page->json);
	if (shown < count)
		notes_add(&page->omissions, "A row shows the first %zu runs of each side.", shown);
	free(runs);
}

static void write_row_side(const struct comparison *comparison, const struct compared_row *row,
			   enum side side, struct row_writer *writer, struct html_page *page)
{
	struct jw *json = &page->json;
	struct rows all;

	jw_object(json, NULL);
	html_amount(page, "wait", row->sides[side].wait_ns);
	html_amount(page, "waits", row->sides[side].waits);
	write_runs(comparison, row, side, page);
	if (row - comparison->rows.items < HEAT_ROWS) {
		jw_array(json, "slices");
		for (size_t slice = 0; slice < SLICES; slice++)
			html_amount(page, NULL, row->sides[side].slice_ns[slice]);
		jw_end(json);
	}
	rows_of_side(&all, &comparison->joined, row->row, &comparison->sides[side]);
	if (all.all.count) {
		jw_object(json, "all");
		row_waits_to_page(writer, &all, all.all.items);
		jw_end(json);
	} else {
		jw_null(json, "all");
	}
	rows_fini(&all);
	jw_end(json);
}

static double size_of_change(const struct caller_change *caller)
{
	return fabs(caller->wait_ns[AFTER] - caller->wait_ns[BEFORE]);
}

static int largest_change_first(const void *a, const void *b)
{
	const struct caller_change *x = a, *y = b;
	int order = COMPARE(size_of_change(y), size_of_change(x));

	return order ? order : strcmp(x->caller ? x->caller : "", y->caller ? y->caller : "");
}

static void write_callers(const struct compared_row *row, struct html_page *page)
{
	size_t shown = html_limit(page, row->callers.count, CALLERS_MAX);
	VEC(struct caller_change) callers = { 0 };

	vec_each(caller, &row->callers)
		vec_push(&callers, *caller);
	vec_sort(&callers, largest_change_first);
	callers.count = shown;
	jw_array(&page->json, "callers");
	vec_each(caller, &callers) {
		jw_array(&page->json, NULL);
		html_text(page, NULL, caller->caller);
		for (enum side side = BEFORE; side < SIDES; side++)
			html_amount(page, NULL, caller->wait_ns[side]);
		jw_end(&page->json);
	}
	jw_end(&page->json);
	jw_uint(&page->json, "moreCallers", row->callers.count - shown);
	vec_fini(&callers);
}

static bool has_verdict(const struct compared_row *row)
{
	return row->judgement.verdict != VERDICT_NO_EVIDENCE || undecided_rise(&row->judgement);
}

static void write_keys(const struct comparison *comparison, const struct compared_row *row,
		       struct html_page *page)
{
	const struct rows *joined = &comparison->joined;

	html_text(page, "title", row->title);
	html_text(page, "type", lock_type_name(row_type(joined, row->row)));
	if (grouping_has(&joined->grouping, BY_CLASS))
		html_text(page, "class", row_lock(joined, row->row)->name.class);
	if (grouping_has(&joined->grouping, BY_STACK)) {
		jw_object(&page->json, "stack");
		frames_to_page(joined->profile, row_stack(joined, row->row), false, page);
		jw_end(&page->json);
	}
}

static void write_row(const struct comparison *comparison, const struct compared_row *row,
		      struct row_writer *writer, struct html_page *page)
{
	struct jw *json = &page->json;

	jw_object(json, NULL);
	write_keys(comparison, row, page);
	jw_string(json, "verdict", verdict_word(row));
	jw_string(json, "doubt", doubt_name(row->judgement.doubt));
	html_take_sentence(page, "why", verdict_sentence(row));
	html_take_sentence(page, "runs", runs_sentence(comparison, row));
	html_take_sentence(page, "origin",
			   has_verdict(row) ? callers_sentence(comparison, row) : xstrdup(""));
	html_take_sentence(page, "culprit", culprit_sentence(comparison, row));
	jw_real(json, "p", row->judgement.tests[row->judgement.aspect].p_value);
	jw_string(json, "change",
		  as_change(row->sides[BEFORE].wait_ns, row->sides[AFTER].wait_ns).text);
	jw_array(json, "sides");
	for (enum side side = BEFORE; side < SIDES; side++)
		write_row_side(comparison, row, side, writer, page);
	jw_end(json);
	write_callers(row, page);
	row_functions_to_page(writer, &comparison->joined, row->row);
	jw_end(json);
}

/* Where the page has no room for all rows, those with a verdict get it first. */
static void write_rows(const struct diff_page *content, struct html_page *page)
{
	const struct comparison *comparison = content->comparison;
	struct row_writer *writer = row_writer_new(page, comparison->profile);
	size_t count = comparison->rows.count;
	size_t wanted = content->limit ? MIN(content->limit, count) : count;
	size_t shown = html_limit(page, wanted, ROWS_MAX), verdicts = 0;

	for (size_t rank = 0; rank < wanted; rank++)
		verdicts += has_verdict(&comparison->rows.items[rank]);
	verdicts = MIN(verdicts, shown);

	size_t room[] = { [false] = shown - verdicts, [true] = verdicts };

	jw_uint(&page->json, "count", count);
	jw_array(&page->json, "rows");
	for (size_t rank = 0; rank < wanted; rank++) {
		const struct compared_row *row = &comparison->rows.items[rank];

		if (room[has_verdict(row)]) {
			room[has_verdict(row)]--;
			write_row(comparison, row, writer, page);
		}
	}
	jw_end(&page->json);
	row_writer_end(writer);
	if (shown < count)
		notes_add(&page->omissions, "The table has %s of the %s rows.",
			  as_count(shown).text, as_count(count).text);
}

static void write_data(struct html_page *page, const void *context)
{
	const struct diff_page *content = context;
	const struct comparison *comparison = content->comparison;
	const struct side_totals *sides = comparison->sides;
	char *method = method_sentence(comparison);
	struct jw *json = &page->json;

	jw_string(json, "basis", basis_phrase(comparison->options.basis));
	jw_string(json, "method", method);
	jw_string(json, "change", as_change(sides[BEFORE].wait_ns, sides[AFTER].wait_ns).text);
	html_take_sentence(page, "result", result_sentence(comparison));
	html_sentence(page, "filters", comparison->profile->filters);
	jw_uint(json, "worse", comparison->worse);
	jw_uint(json, "better", comparison->better);
	jw_uint(json, "undecided", comparison->undecided);
	write_sides(comparison, page);
	write_activity(comparison, json);
	write_rows(content, page);
	flame_to_page(&content->flame, page, "stacks");
	free(method);
}

void diff_to_html(const struct comparison *comparison, uint64_t limit, struct out *out)
{
	struct diff_page content = { comparison, limit, { .sides = SIDES } };

	vec_each(compared, &comparison->stacks)
		vec_push(&content.flame.stacks,
			 (struct flame_stack){
				 .class = compared->class,
				 .stack = compared->stack,
				 .ns = { compared->wait_ns[BEFORE], compared->wait_ns[AFTER] },
			 });
	flame_build(&content.flame, comparison->profile);
	html_write(out, "diff", &comparison->warnings, write_data, &content);
	flame_fini(&content.flame);
}
