#include "analyzer/query/budget.h"

#include <math.h>

#include "analyzer/model/futex_role.h"
#include "analyzer/query/impact.h"
#include "analyzer/query/selection.h"
#include "formats/base/numbers.h"
#include "formats/output/units.h"

/* One budget being held against a profile. */
struct checker {
	const struct profile *profile;
	const struct budget *budget;
	size_t first;	     /* recording */
	bool *covers_lock;   /* by lock */
	bool *surely_waited; /* by group: it is of open waits, and no end of theirs can be lost */
};

void query_for_budgets(struct query *query, const struct budgets *budgets)
{
	if (!budgets->count)
		return;
	query->split_threads = query->keeps_waits = true;
	query->holders = query->holds_by_waiter = query->holds_by_stack = true;
	query->holders_by_name = false;
}

static uint32_t recording_of(const struct profile *profile, const struct wait_group *group)
{
	return profile->locks.items[group->key.lock].recording;
}

/* All locks means none that is idled on, and for a share, those of the report's impact. */
static bool covers(const struct checker *checker, const struct wait_group *group)
{
	const struct lock *lock = &checker->profile->locks.items[group->key.lock];

	if (!checker->budget->lock &&
	    (budget_is_share(checker->budget->figure) ? !lock_is_contended_for(lock)
						      : lock_is_idle(lock)))
		return false;
	return group->selected && checker->covers_lock[group->key.lock];
}

/* A task that hangs has no completed wait, and must not pass for that reason. */
static bool counts(const struct checker *checker, const struct wait_group *group)
{
	return covers(checker, group) &&
	       (group->key.state == WAIT_COMPLETED ||
		(checker->budget->figure == BUDGET_MAX &&
		 checker->surely_waited[group - checker->profile->groups.items]));
}

static uint64_t figure_of(enum budget_figure figure, const struct wait_stats *stats)
{
	if (figure == BUDGET_P99)
		return stats->count ? stats_percentile_ns(stats, 99) : 0;
	return figure == BUDGET_MAX ? stats->max_ns : stats->total_ns;
}

/* This and the next fill in a value for each recording. */
static void measure_times(const struct checker *checker, uint64_t *values)
{
	const struct profile *profile = checker->profile;
	struct wait_stats *stats = xcalloc(profile->recordings.count, sizeof(*stats));

	vec_each(group, &profile->groups)
		if (counts(checker, group))
			stats_merge(&stats[recording_of(profile, group)], &group->stats);
	for (size_t i = 0; i < profile->recordings.count; i++) {
		values[i] = figure_of(checker->budget->figure, &stats[i]);
		stats_fini(&stats[i]);
	}
	free(stats);
}

/* A recording's groups follow each other. */
static int measure_shares(const struct checker *checker, uint64_t *values, struct error *err)
{
	const struct profile *profile = checker->profile;
	const struct wait_group *groups = profile->groups.items;
	bool of_spinning = checker->budget->figure == BUDGET_SPIN_SHARE;
	struct impact_meter meter;
	uint32_t id = 0;
	int status = 0;

	impact_meter_init(&meter, profile);
	for (size_t i = 0; !status && i < profile->recordings.count; i++) {
		for (; id < profile->groups.count && recording_of(profile, &groups[id]) == i; id++)
			if (counts(checker, &groups[id]))
				impact_add(&meter, id);
		meter.cpu_ns = profile->recordings.items[i].cpu_ns;

		struct impact impact = impact_take(&meter);
		double share = of_spinning ? impact.spin_share : impact.blocked_share;

		if (!isnan(share))
			values[i] = (uint64_t)llround(share * WHOLE_SHARE);
		else if (of_spinning ? impact.spin_ns : impact.blocked_ns)
			status = error_set(err,
					   "%s: does not tell how much time its %s had, which the "
					   "budget %s needs; record with `plockan record`",
					   profile->recordings.items[i].name,
					   of_spinning ? "CPUs" : "threads", checker->budget->text);
	}
	impact_meter_fini(&meter);
	return status;
}

static int measure(const struct checker *checker, struct budget_result *result, struct error *err)
{
	size_t count = checker->profile->recordings.count;
	uint64_t *values = xcalloc(count, sizeof(*values));
	int status = 0;

	if (budget_is_share(checker->budget->figure))
		status = measure_shares(checker, values, err);
	else
		measure_times(checker, values);
	result->recording = checker->first;
	for (size_t i = checker->first; i < count; i++) {
		result->broken_in += values[i] > checker->budget->limit;
		if (values[i] > result->value) {
			result->value = values[i];
			result->recording = i;
		}
	}
	free(values);
	return status;
}

static uint32_t main_hold(const struct profile *profile, const struct wait_group *group)
{
	for (uint32_t id = group->first_hold; id != NO_ID; id = profile->holds.items[id].next) {
		const struct hold *hold = &profile->holds.items[id];

		if (hold->thread != NO_ID && hold->stats.total_ns > group->stats.total_ns / 2)
			return id;
	}
	return NO_ID;
}

/* What a group adds to a broken budget; 0 if it has no part in that. */
static uint64_t weight_of(const struct budget *budget, const struct wait_group *group)
{
	if (budget->figure == BUDGET_SPIN_SHARE)
		return group->stats.spin_ns;
	if (budget->figure == BUDGET_BLOCKED_SHARE)
		return elapsed(group->stats.spin_ns, group->stats.total_ns);
	if (budget->figure == BUDGET_TOTAL)
		return group->stats.total_ns;
	return group->stats.max_ns > budget->limit ? group->stats.max_ns : 0;
}

struct candidate {
	uint64_t weight;
	uint32_t group;
};

static int heaviest_first(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	return x->weight != y->weight ? COMPARE(y->weight, x->weight) : COMPARE(x->group, y->group);
}

static void find_offenders(const struct checker *checker, struct budget_result *result)
{
	const struct profile *profile = checker->profile;
	VEC(struct candidate) candidates = { 0 };

	vec_each(group, &profile->groups)
		if (counts(checker, group) && recording_of(profile, group) == result->recording &&
		    weight_of(checker->budget, group))
			vec_push(&candidates, (struct candidate){ weight_of(checker->budget, group),
								  group - profile->groups.items });
	vec_sort(&candidates, heaviest_first);
	result->offender_count = MIN(candidates.count, OFFENDERS_MAX);
	result->more_offenders = candidates.count - result->offender_count;
	for (size_t i = 0; i < result->offender_count; i++) {
		uint32_t id = candidates.items[i].group;
		const struct wait_group *group = &profile->groups.items[id];

		result->offenders[i] =
			(struct offender){ id, main_hold(profile, group),
					   group->stats.count == 1 ? group->first_ns : 0 };
	}
	vec_fini(&candidates);
}

static void warn_of_uncounted(const struct checker *checker, struct notes *warnings)
{
	const struct budget *budget = checker->budget;
	uint64_t longest_ns = 0;

	vec_each(group, &checker->profile->groups)
		if (covers(checker, group) && !counts(checker, group) &&
		    group->key.state != WAIT_UNMATCHED)
			longest_ns = MAX(longest_ns, group->stats.max_ns);
	if (longest_ns > budget->limit)
		notes_add(warnings,
			  "the budget %s is kept, but leaves out suspect or open waits of up to %s",
			  budget->text, as_duration(longest_ns).text);
}

/* A recording with a kernel lock that could be any, for want of stacks or symbols; or NULL. */
static const struct recording *find_nameless(const struct checker *checker)
{
	const struct profile *profile = checker->profile;
	bool *has_callers = xcalloc(profile->recordings.count, sizeof(bool));
	const struct recording *nameless = NULL;

	vec_each(group, &profile->groups)
		has_callers[recording_of(profile, group)] |=
			profile->stacks.items[group->key.stack].caller != NULL;
	vec_each(lock, &profile->locks)
		if (lock->recording >= checker->first && lock->process == NO_ID &&
		    !lock->name.name && !has_callers[lock->recording])
			nameless = &profile->recordings.items[lock->recording];
	free(has_callers);
	return nameless;
}

static int find_locks(struct checker *checker, struct notes *warnings, struct error *err)
{
	const struct profile *profile = checker->profile;
	const struct budget *budget = checker->budget;
	const struct recording *nameless = budget->lock ? find_nameless(checker) : NULL;
	bool found = false, found_in_nameless = false;
	uint64_t address;

	for (size_t i = 0; i < profile->locks.count; i++) {
		const struct lock *lock = &profile->locks.items[i];
		bool answers = !budget->lock || lock_answers_to(lock, budget->lock);

		checker->covers_lock[i] = answers && lock->recording >= checker->first;
		found |= answers;
		found_in_nameless |=
			answers && &profile->recordings.items[lock->recording] == nameless;
	}
	if (nameless && !found_in_nameless && !parse_unsigned(budget->lock, 16, &address))
		return error_set(
			err,
			"%s: has no call stacks or no symbols, which the budget %s needs to "
			"find its lock; record with -g, and keep kallsyms beside the capture",
			nameless->name, budget->text);
	if (!found && budget->lock)
		notes_add(
			warnings,
			"no contended lock is '%s', so its budget is kept; `--by lock` lists them",
			budget->lock);
	return 0;
}

static bool *find_sure_open_waits(const struct profile *profile)
{
	bool *sure = xcalloc(profile->groups.count, sizeof(bool));

	vec_each(wait, &profile->open_waits)
		if (!wait->end_maybe_lost &&
		    wait_length_ns(wait) == profile->groups.items[wait->group].stats.max_ns)
			sure[wait->group] = true;
	return sure;
}

int budgets_check(struct budget_results *results, const struct budgets *budgets,
		  const struct profile *profile, size_t first, struct notes *warnings,
		  struct error *err)
{
	*results =
		(struct budget_results){ profile, .recordings = profile->recordings.count - first };
	if (!budgets->count)
		return 0;

	struct checker checker = { .profile = profile,
				   .first = first,
				   .covers_lock = xcalloc(profile->locks.count, sizeof(bool)),
				   .surely_waited = find_sure_open_waits(profile) };
	int status = 0;

	for (size_t i = 0; i < budgets->count; i++) {
		struct budget_result *result = vec_add(&results->all);

		result->budget = checker.budget = &budgets->items[i];
		status = find_locks(&checker, warnings, err);
		if (!status)
			status = measure(&checker, result, err);
		if (status)
			break;
		results->broken += result->broken_in > 0;
		if (result->broken_in)
			find_offenders(&checker, result);
		else if (!budget_is_share(checker.budget->figure))
			warn_of_uncounted(&checker, warnings);
	}
	free(checker.covers_lock);
	free(checker.surely_waited);
	return status;
}

void budget_results_fini(struct budget_results *results)
{
	vec_fini(&results->all);
}

void budget_results_date(struct budget_results *results, struct wait_scan scan)
{
	struct wait wait;

	for (const struct wait_group *group;
	     results->broken && (group = wait_scan_next(&scan, &wait));) {
		if (wait_length_ns(&wait) != group->stats.max_ns)
			continue;
		vec_each(result, &results->all)
			for (size_t i = 0; i < result->offender_count; i++)
				if (result->offenders[i].group == wait.group)
					result->offenders[i].begin_ns = wait.begin_ns;
	}
	row_scan_fini(&scan.rows);
}
