#include "analyzer/diff/comparison.h"

#include <math.h>

#include "analyzer/diff/cautions.h"
#include "analyzer/diff/level.h"
#include "formats/output/out.h"

/* The least part of a rise that one holder must account for, to be called its culprit. */
#define CULPRIT_SHARE 0.25

/* The recordings in which a row could have waited: all of them, or those of its host. */
struct host_group {
	const char *key;
	size_t runs[SIDES];
	double wait_ns[SIDES]; /* the sum of its runs', on the basis */
};

struct run {
	enum side side;
	struct host_group *host_group;
	double divisor; /* to the basis */
	double weight;	/* of one of its waits in its side's mean */
};

struct comparer {
	struct comparison *comparison;
	const struct summary *summary;
	struct run *runs; /* numbered like the recordings */
	TABLE(struct host_group) host_groups;
	VEC(struct observation) seen[SIDES]; /* of the present row */
};

const char *basis_name(enum basis basis)
{
	static const char *const names[] = { "second", "total", "work" };

	return names[basis];
}

const char *basis_phrase(enum basis basis)
{
	static const char *const phrases[] = { "per second of recording", "per recording",
					       "per unit of work" };

	return phrases[basis];
}

const char *presence_name(enum presence presence)
{
	static const char *const names[] = { NULL, "new", "vanished" };

	return names[presence];
}

double recording_seconds(const struct recording_totals *totals)
{
	return (double)MAX(elapsed(totals->blind_ns, totals->span_ns), 1) / NS_PER_S;
}

static double divisor_of(const struct comparer *comparer, size_t recording)
{
	const struct comparison_options *options = &comparer->comparison->options;
	const struct recording_totals *totals = &comparer->summary->totals.items[recording];

	if (options->basis == BASIS_SECOND)
		return recording_seconds(totals);
	return options->basis == BASIS_WORK ? options->work[recording] : 1;
}

static void find_runs(struct comparer *comparer, size_t before)
{
	struct comparison *comparison = comparer->comparison;
	bool by_host = grouping_has(&comparison->options.grouping, BY_HOST);
	size_t count = comparison->profile->recordings.count;

	comparer->runs = xcalloc(count, sizeof(*comparer->runs));
	vec_reserve(&comparer->host_groups, count); /* so that they never move */
	for (size_t i = 0; i < count; i++) {
		const char *host = by_host ? comparison->profile->recordings.items[i].host : NULL;
		struct run run = { .side = i < before ? BEFORE : AFTER,
				   .host_group = table_get(&comparer->host_groups, &host),
				   .divisor = divisor_of(comparer, i) };

		run.host_group->runs[run.side]++;
		comparer->runs[i] = run;
		if (comparison->options.basis == BASIS_WORK)
			comparison->options.thresholds.work += run.divisor / (double)count;
	}
	for (struct run *run = comparer->runs; run < comparer->runs + count; run++)
		run->weight = 1 / (run->divisor * (double)run->host_group->runs[run->side]);
	comparison->method = METHOD_RUNS;
	vec_each(host_group, &comparer->host_groups)
		if (method_for(host_group->runs[BEFORE], host_group->runs[AFTER]) == METHOD_BLOCKS)
			comparison->method = METHOD_BLOCKS;
	comparison->thresholds =
		thresholds_for(&comparison->options.thresholds, comparison->method);
}

static const struct run *run_of(const struct comparer *comparer, const struct wait_group *group)
{
	return &comparer->runs[recording_of_group(&comparer->summary->profile, group)];
}

static void total_side(const struct comparer *comparer, struct side_totals *side)
{
	uint64_t span_ns = 0;

	for (size_t i = side->first; i < side->first + side->count; i++) {
		const struct recording_totals *totals = &comparer->summary->totals.items[i];
		double divisor = comparer->runs[i].divisor * (double)side->count;

		span_ns = add_saturating(span_ns, elapsed(totals->blind_ns, totals->span_ns));
		for (enum recording_activity kind = 0; kind < ACTIVITY_KINDS; kind++)
			side->activity[kind] += recording_has_activity(totals, kind)
							? (double)totals->activity[kind] / divisor
							: NAN;
	}
	side->recordings = comparer->summary->profile.recordings.items + side->first;
	side->span_ns = span_ns / side->count;
}

/* Waits on CPUs that only the other side recorded, or in time that only it has, have no bound. */
static bool hides_without_bound(const struct comparer *comparer, size_t index)
{
	const struct comparison *comparison = comparer->comparison;
	const struct blind_totals *blind =
		&comparison->profile->recordings.items[index].blind_spots;

	if (comparison->options.windows_differ)
		return true;
	if (comparison->options.basis != BASIS_SECOND &&
	    (blind->count[BLIND_OVERWRITTEN] || blind->count[BLIND_PAUSED]))
		return true;
	vec_each(other, &comparison->profile->recordings)
		if (blind->tasks_roam && other->blind_spots.recorded_cpus != blind->recorded_cpus)
			return true;
	return false;
}

/* A rate is of the time in which every CPU was seen, so it takes only the waits from that time. */
static void total_hidden(struct comparer *comparer, struct profile *profile)
{
	struct comparison *comparison = comparer->comparison;

	for (size_t i = 0; i < profile->recordings.count; i++) {
		struct side_totals *side = &comparison->sides[comparer->runs[i].side];

		if (hides_without_bound(comparer, i))
			side->hidden_ns = side->hidden_max_ns = INFINITY;
	}
	vec_each(group, &profile->groups) {
		const struct run *run = run_of(comparer, group);
		bool is_left_out =
			group->key.partly_seen && comparison->options.basis == BASIS_SECOND;

		if (group->selected && (is_left_out || group->key.state == WAIT_SUSPECT)) {
			struct side_totals *side = &comparison->sides[run->side];

			side->hidden_ns += (double)group->stats.total_ns * run->weight;
			side->hidden_max_ns =
				fmax(side->hidden_max_ns, (double)group->stats.max_ns);
		}
		group->selected &= !is_left_out;
	}
}

static void total_waits(struct comparer *comparer)
{
	vec_each(group, &comparer->summary->profile.groups) {
		const struct run *run = run_of(comparer, group);
		struct side_totals *side = &comparer->comparison->sides[run->side];
		double ns = (double)group->stats.total_ns;

		if (!group_counts(group))
			continue;
		side->contended = add_saturating(side->contended, group->stats.count);
		side->wait_total_ns = add_saturating(side->wait_total_ns, group->stats.total_ns);
		side->wait_ns += ns * run->weight;
		run->host_group->wait_ns[run->side] += ns * run->weight;
	}
}

static const struct wait_group *group_at(const struct rows *rows, uint32_t member)
{
	return &rows->profile->groups.items[rows->members.items[member].group];
}

/* In rows by holder, those of the group's part behind one holder. */
static const struct wait_stats *stats_at(const struct rows *rows, uint32_t member)
{
	uint32_t hold = rows->members.items[member].hold;

	return hold == NO_ID ? &group_at(rows, member)->stats
			     : &rows->profile->holds.items[hold].stats;
}

/*
 * A hold has no slices of its own. Its time is put in the heaviest of its group's, so that it looks
 * no steadier than it may have been.
 */
static void add_slices(const struct comparer *comparer, uint32_t member, double slice_ns[SLICES])
{
	const struct rows *rows = &comparer->comparison->joined;
	struct member at = rows->members.items[member];
	double group_ns[SLICES] = { 0 }, left_ns = (double)stats_at(rows, member)->total_ns;

	if (at.hold == NO_ID) {
		summary_add_slices(comparer->summary, at.group, slice_ns);
		return;
	}
	summary_add_slices(comparer->summary, at.group, group_ns);
	for (size_t round = 0; round < SLICES && left_ns > 0; round++) {
		size_t heaviest = 0;

		for (size_t i = 1; i < SLICES; i++)
			heaviest = group_ns[i] > group_ns[heaviest] ? i : heaviest;
		slice_ns[heaviest] += fmin(left_ns, group_ns[heaviest]);
		left_ns -= group_ns[heaviest];
		group_ns[heaviest] = 0;
	}
}

/*
 * Takes in the members of a row that are of one recording, which follow each other, and returns
 * the next.
 */
static uint32_t observe_run(struct comparer *comparer, uint32_t member, struct compared_row *row,
			    struct wait_stats stats[SIDES], const bool has_whole_waits[SIDES])
{
	const struct rows *rows = &comparer->comparison->joined;
	const struct run *run = run_of(comparer, group_at(rows, member));
	struct side_figures *figures = &row->sides[run->side];
	uint64_t earlier = stats[run->side].count;
	struct run_figures own = { .recording = run - comparer->runs };
	double slice_ns[SLICES] = { 0 };

	for (; member != NO_ID && run_of(comparer, group_at(rows, member)) == run;
	     member = rows->members.items[member].next) {
		const struct wait_stats *part = stats_at(rows, member);

		add_slices(comparer, member, slice_ns);
		if (has_whole_waits[run->side] && rows_take_as_step(rows, group_at(rows, member)))
			stats_merge_time(&stats[run->side], part);
		else
			stats_merge(&stats[run->side], part);
		own.wait_total_ns = add_saturating(own.wait_total_ns, part->total_ns);
		own.max_ns = MAX(own.max_ns, part->max_ns);
	}
	figures->waits += (double)(stats[run->side].count - earlier) * run->weight;
	for (size_t i = 0; i < SLICES; i++)
		figures->slice_ns[i] += slice_ns[i] * run->weight;

	struct observation seen = observe(slice_ns, run->divisor);

	seen.longest_ns = (double)own.max_ns;
	own.wait_ns = seen.value;
	vec_push(&comparer->seen[run->side], seen);
	vec_push(&figures->seen, own);
	return member;
}

/* Withholds the verdict on a change that the lesser side's blind spots could explain. */
static void allow_for_hidden(const struct comparison *comparison, struct judgement *judgement)
{
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
		struct test *test = &judgement->tests[aspect];
		const struct side_totals *lesser =
			&comparison->sides[test_rises(test) ? BEFORE : AFTER];

		if (test->doubt == DOUBT_NONE &&
		    fabs(test->mean[AFTER] - test->mean[BEFORE]) <=
			    (aspect == ASPECT_TAIL ? lesser->hidden_max_ns : lesser->hidden_ns))
			test->doubt = DOUBT_BLIND;
	}
}

static void measure_row(struct comparer *comparer, struct compared_row *row)
{
	struct comparison *comparison = comparer->comparison;
	const struct run *any_run = run_of(comparer, row_group(&comparison->joined, row->row));
	const struct host_group *host_group = any_run->host_group;
	struct wait_stats stats[SIDES] = { 0 };
	const struct rows *rows = &comparison->joined;
	bool has_whole_waits[SIDES] = { 0 };
	struct sample samples[SIDES];

	for (uint32_t i = row->row->first_member; i != NO_ID; i = rows->members.items[i].next)
		has_whole_waits[run_of(comparer, group_at(rows, i))->side] |=
			!rows_take_as_step(rows, group_at(rows, i));
	comparer->seen[BEFORE].count = comparer->seen[AFTER].count = 0;
	for (uint32_t member = row->row->first_member; member != NO_ID;)
		member = observe_run(comparer, member, row, stats, has_whole_waits);
	for (enum side side = BEFORE; side < SIDES; side++)
		samples[side] =
			(struct sample){ comparer->seen[side].items, comparer->seen[side].count,
					 host_group->runs[side] };
	row->judgement =
		judge_row(samples, fmax(host_group->wait_ns[BEFORE], host_group->wait_ns[AFTER]),
			  &comparison->options.thresholds);
	allow_for_hidden(comparison, &row->judgement);
	row->presence = !stats[BEFORE].count  ? PRESENT_NEW
			: !stats[AFTER].count ? PRESENT_VANISHED
					      : PRESENT_IN_BOTH;
	for (enum side side = BEFORE; side < SIDES; side++) {
		struct side_figures *figures = &row->sides[side];

		figures->wait_ns = row->judgement.tests[ASPECT_TOTAL].mean[side];
		figures->wait_total_ns = stats[side].total_ns;
		figures->contended = stats[side].count;
		figures->p99_ns = stats_percentile_ns(&stats[side], 99);
		figures->max_ns = stats[side].max_ns;
		stats_fini(&stats[side]);
	}
}

static void split_wait(const struct comparer *comparer, const struct rows *rows,
		       const struct row *row, double wait_ns[SIDES])
{
	for (uint32_t i = row->first_member; i != NO_ID; i = rows->members.items[i].next) {
		const struct run *run = run_of(comparer, group_at(rows, i));

		wait_ns[run->side] += (double)stats_at(rows, i)->total_ns * run->weight;
	}
}

static int by_caller_name(const struct caller_change *x, const struct caller_change *y)
{
	return strcmp(x->caller ? x->caller : "", y->caller ? y->caller : "");
}

static int by_growth(const struct caller_change *x, const struct caller_change *y)
{
	return COMPARE(x->wait_ns[AFTER] - x->wait_ns[BEFORE],
		       y->wait_ns[AFTER] - y->wait_ns[BEFORE]);
}

static int most_grown_first(const void *a, const void *b)
{
	return by_growth(b, a) ? by_growth(b, a) : by_caller_name(a, b);
}

static int most_shrunk_first(const void *a, const void *b)
{
	return by_growth(a, b) ? by_growth(a, b) : by_caller_name(a, b);
}

static void find_callers(const struct comparer *comparer, struct compared_row *row)
{
	struct rows parts;

	rows_divide(&parts, &comparer->comparison->joined, row->row, GROUP_BY(BY_CALLER));
	vec_each(part, &parts.all) {
		struct caller_change *change = vec_add(&row->callers);

		change->caller = row_stack(&parts, part)->caller;
		split_wait(comparer, &parts, part, change->wait_ns);
	}
	vec_sort(&row->callers, row_change_ns(row) < 0 ? most_shrunk_first : most_grown_first);
	rows_fini(&parts);
}

static struct holder_change holder_change_of(const struct comparer *comparer,
					     const struct rows *parts, const struct row *part)
{
	struct holder_change change = { .hold = row_hold(parts, part) };

	split_wait(comparer, parts, part, change.wait_ns);
	for (uint32_t i = part->first_member; i != NO_ID; i = parts->members.items[i].next) {
		uint64_t *max_ns = &change.max_ns[run_of(comparer, group_at(parts, i))->side];

		*max_ns = MAX(*max_ns, stats_at(parts, i)->max_ns);
	}
	return change;
}

/* It may be the time with no known holder, so that no lesser holder is blamed for that. */
static void find_culprit(const struct comparer *comparer, struct compared_row *row,
			 const struct test *risen)
{
	bool by_tail = risen == &row->judgement.tests[ASPECT_TAIL];
	double most = CULPRIT_SHARE * (risen->mean[AFTER] - risen->mean[BEFORE]);
	struct rows parts;

	rows_divide(&parts, &comparer->comparison->joined, row->row, GROUP_BY(BY_HOLDER_COMM));
	vec_each(part, &parts.all) {
		struct holder_change change = holder_change_of(comparer, &parts, part);
		double growth =
			by_tail ? (double)change.max_ns[AFTER] - (double)change.max_ns[BEFORE]
				: change.wait_ns[AFTER] - change.wait_ns[BEFORE];

		if (growth > most) {
			most = growth;
			row->culprit = change;
			row->has_culprit = true;
		}
	}
	rows_fini(&parts);
}

char *holder_title(const struct profile *profile, const struct hold *hold)
{
	const char *comm = hold_thread(profile, hold)->comm;
	const char *caller = profile->stacks.items[hold->stack].caller;

	if (hold->thread == NO_ID)
		return xstrdup(holder_cause_label(hold->evidence));

	bool is_read = hold->evidence == HOLDER_RELEASE;

	return xasprintf("%s%s%s%s%s%s", comm ? comm : "(unknown comm)", is_read ? "" : " (by ",
			 is_read ? "" : holder_evidence_name(hold->evidence), is_read ? "" : ")",
			 caller ? " in " : "", caller ? caller : "");
}

static void write_key(const struct rows *rows, const struct row *row, enum dimension dimension,
		      struct out *out)
{
	const struct group_key *key = &row_group(rows, row)->key;
	const struct lock *lock = row_lock(rows, row);
	const char *text = dimension == BY_CLASS  ? lock->name.class
			   : dimension == BY_TYPE ? lock_type_name(key->type)
			   : dimension == BY_COMM ? row_thread(rows, row)->comm
			   : dimension == BY_HOST
				   ? rows->profile->recordings.items[lock->recording].host
				   : row_stack(rows, row)->caller;

	if (dimension == BY_HOLDER) {
		char *title = holder_title(rows->profile, row_hold(rows, row));

		out_text(out, title);
		free(title);
		return;
	}
	if (text)
		out_text(out, text);
	else
		out_printf(out, "(unknown %s)", dimension_names[dimension]);
	if (dimension == BY_TYPE && key->mode != MODE_NONE)
		out_printf(out, " (%s)", lock_mode_name(key->mode));
}

static const char *make_title(struct comparison *comparison, const struct row *row)
{
	const struct grouping *grouping = &comparison->options.grouping;
	struct out *out = out_open_memory();
	size_t size;

	for (size_t i = 0; i < grouping->count; i++) {
		out_text(out, i ? " / " : "");
		write_key(&comparison->joined, row, grouping->order[i], out);
	}

	char *text = out_take(out, &size);
	const char *title = pool_copy(&comparison->pool, text, size);

	free(text);
	return title;
}

static int largest_change_first(const void *a, const void *b)
{
	const struct compared_row *x = a, *y = b;
	int order = COMPARE(fabs(row_change_ns(y)), fabs(row_change_ns(x)));

	return order ? order : COMPARE(x->row, y->row);
}

static void compare_rows(struct comparer *comparer)
{
	struct comparison *comparison = comparer->comparison;
	VEC(struct judgement *) judgements = { 0 };
	struct grouping grouping = comparison->options.grouping;

	/* A tid means nothing in another run. */
	for (size_t i = 0; i < grouping.count; i++)
		if (grouping.order[i] == BY_HOLDER)
			grouping.order[i] = BY_HOLDER_COMM;
	rows_build(&comparison->joined, comparison->profile, &grouping);
	vec_each(joined, &comparison->joined.all) {
		struct compared_row *row = vec_add(&comparison->rows);

		row->row = joined;
		row->title = make_title(comparison, joined);
		measure_row(comparer, row);
		find_callers(comparer, row);
	}
	vec_sort(&comparison->rows, largest_change_first);
	vec_each(row, &comparison->rows)
		vec_push(&judgements, &row->judgement);
	judge_together(judgements.items, judgements.count, &comparison->options.thresholds);
	vec_each(row, &comparison->rows) {
		const struct judgement *judgement = &row->judgement;
		const struct test *risen = undecided_rise(judgement);

		comparison->worse += judgement->verdict == VERDICT_WORSE;
		comparison->better += judgement->verdict == VERDICT_BETTER;
		comparison->undecided += risen != NULL;
		if (judgement->verdict == VERDICT_WORSE)
			risen = &judgement->tests[judgement->aspect];
		if (risen && !grouping_has_holders(&grouping))
			find_culprit(comparer, row, risen);
	}
	vec_fini(&judgements);
}

static void compare_stacks(const struct comparer *comparer)
{
	struct comparison *comparison = comparer->comparison;
	struct rows rows;

	rows_build(&rows, comparison->profile, &(struct grouping){ { BY_CLASS, BY_STACK }, 2 });
	vec_each(row, &rows.all) {
		struct compared_stack *stack = vec_add(&comparison->stacks);

		stack->class = row_lock(&rows, row)->name.class;
		stack->stack = row_stack(&rows, row);
		split_wait(comparer, &rows, row, stack->wait_ns);
	}
	rows_fini(&rows);
}

void comparison_make(struct comparison *comparison, struct summary *summary, size_t before,
		     const struct comparison_options *options)
{
	struct comparer comparer = { .comparison = comparison, .summary = summary };

	*comparison = (struct comparison){
		.summary = summary,
		.profile = &summary->profile,
		.options = *options,
		.sides = { { .count = before },
			   { .first = before, .count = summary->totals.count - before } },
		.has_waits = summary->totals.items[0].has_waits,
	};
	level_stacks(&summary->profile);
	find_runs(&comparer, before);
	for (enum side side = BEFORE; side < SIDES; side++)
		total_side(&comparer, &comparison->sides[side]);
	total_hidden(&comparer, &summary->profile);
	total_waits(&comparer);
	compare_rows(&comparer);
	if (options->stacks)
		compare_stacks(&comparer);
	comparison_add_cautions(comparison);

	free(comparer.runs);
	table_fini(&comparer.host_groups);
	for (enum side side = BEFORE; side < SIDES; side++)
		vec_fini(&comparer.seen[side]);
}

void comparison_fini(struct comparison *comparison)
{
	vec_each(row, &comparison->rows) {
		vec_fini(&row->callers);
		for (enum side side = BEFORE; side < SIDES; side++)
			vec_fini(&row->sides[side].seen);
	}
	vec_fini(&comparison->rows);
	vec_fini(&comparison->stacks);
	notes_fini(&comparison->warnings);
	rows_fini(&comparison->joined);
	pool_fini(&comparison->pool);
}

struct run_figures *side_runs(const struct comparison *comparison, const struct compared_row *row,
			      enum side side, size_t *count)
{
	const struct side_totals *totals = &comparison->sides[side];
	const struct recording *recordings = comparison->profile->recordings.items;
	const char *host = recordings[row_lock(&comparison->joined, row->row)->recording].host;
	bool by_host = grouping_has(&comparison->options.grouping, BY_HOST);
	struct run_figures *runs = xcalloc(totals->count, sizeof(*runs));

	vec_each(seen, &row->sides[side].seen)
		runs[seen->recording - totals->first] = *seen;
	*count = 0;
	for (size_t i = 0; i < totals->count; i++) {
		runs[i].recording = totals->first + i;
		if (!by_host || totals->recordings[i].host == host)
			runs[(*count)++] = runs[i];
	}
	return runs;
}
