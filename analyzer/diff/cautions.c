#include "analyzer/diff/cautions.h"

#include <inttypes.h>
#include <math.h>

#include "analyzer/model/spinlock_tracing.h"
#include "decoders/lock_events.h"
#include "formats/output/units.h"

#define DURATION_RATIO 1.25 /* beyond which durations differ */
#define LEFT_OUT_SHARE 0.1  /* of the completed wait, beyond which open and suspect waits matter */
#define DISAGREEMENTS_SHOWN 3

static const char *const side_words[SIDES] = { "before", "after" };

static const char *scope_of(const struct recording *recording)
{
	return recording->is_system_wide ? "system-wide"
	       : recording->is_per_task	 ? "of some tasks"
					 : NULL;
}

static const char *arch_of(const struct recording *recording)
{
	return recording->arch;
}

static const char *spinlocks_of(const struct recording *recording)
{
	return recording->spinlocks ? spinlock_tracing_label(recording->spinlocks) : NULL;
}

/* Says so if a recording differs from the first in a property that both are known to have. */
static void check_property(struct comparison *comparison, const char *name,
			   const char *(*value_of)(const struct recording *))
{
	const struct recording *first = comparison->sides[BEFORE].recordings;

	vec_each(other, &comparison->profile->recordings) {
		if (!value_of(first) || !value_of(other) ||
		    !strcmp(value_of(first), value_of(other)))
			continue;
		notes_add(&comparison->warnings, "the %s differs between %s (%s) and %s (%s)", name,
			  first->name, value_of(first), other->name, value_of(other));
		return;
	}
}

/* On PREEMPT_RT, rwsems and spinlocks are built on rt_mutex, and their waits have its flag. */
static void check_preemption(struct comparison *comparison)
{
	const struct profile *profile = comparison->profile;
	uint64_t rt[SIDES] = { 0 }, other[SIDES] = { 0 };

	vec_each(group, &profile->groups) {
		enum side side =
			recording_of_group(profile, group) >= comparison->sides[AFTER].first;
		uint32_t flags = group->key.flags;

		if (flags && !contention_is_spinning(flags))
			(flags & CONTENTION_RT ? rt : other)[side] += group->stats.count;
	}
	for (enum side side = BEFORE; side < SIDES; side++)
		if (rt[side] > other[side] && other[!side] > rt[!side])
			notes_add(&comparison->warnings,
				  "%s: the kernel seems to be PREEMPT_RT, unlike the other side's, "
				  "so "
				  "its locks are of other types",
				  side_words[side]);
}

/* Each recording is held against the first. */
static void check_setup(struct comparison *comparison)
{
	const struct recording *first = comparison->sides[BEFORE].recordings;
	const struct recording *other_events = NULL, *other_cpus = NULL;

	vec_each(recording, &comparison->profile->recordings) {
		if (!other_events && recording->events != first->events)
			other_events = recording;
		if (!other_cpus && first->cpus && recording->cpus && recording->cpus != first->cpus)
			other_cpus = recording;
	}
	if (other_events)
		notes_add(&comparison->warnings,
			  "the events differ, and so does the cost of recording: %s has %s, and %s "
			  "has %s",
			  first->name, *first->events ? first->events : "none", other_events->name,
			  *other_events->events ? other_events->events : "none");
	if (other_cpus)
		notes_add(&comparison->warnings,
			  "the CPU counts differ: %s has %" PRIu32 ", and %s has %" PRIu32,
			  first->name, first->cpus, other_cpus->name, other_cpus->cpus);
}

static void check_duration(struct comparison *comparison)
{
	uint64_t before = comparison->sides[BEFORE].span_ns,
		 after = comparison->sides[AFTER].span_ns;

	if ((double)MAX(before, after) > DURATION_RATIO * (double)MIN(before, after))
		notes_add(&comparison->warnings, "the durations differ: %s before, %s after",
			  as_duration(before).text, as_duration(after).text);
}

static void check_completeness(struct comparison *comparison, enum side side)
{
	const struct side_totals *totals = &comparison->sides[side];
	uint64_t lost = 0, records = 0, completed_ns = 0, left_out_ns = 0;
	bool is_blind = false;

	for (size_t i = 0; i < totals->count; i++) {
		const struct recording *recording = &totals->recordings[i];
		const uint64_t *ns = recording->waits.ns_by_state;

		lost = add_saturating(lost, recording->lost);
		records = add_saturating(records,
					 add_saturating(recording->samples, recording->lost));
		completed_ns = add_saturating(completed_ns, ns[WAIT_COMPLETED]);
		left_out_ns = add_saturating(left_out_ns,
					     add_saturating(ns[WAIT_OPEN], ns[WAIT_SUSPECT]));
		is_blind |= blind_totals_any(&recording->blind_spots);
	}
	if (lost)
		notes_add(&comparison->warnings,
			  "%s: %s of the records were lost, so its figures are too low",
			  side_words[side], as_percent(share_of(lost, records)).text);
	if (is_blind)
		notes_add(
			&comparison->warnings,
			"%s: has blind spots, so a change that they could explain gets no verdict; "
			"`plockan report` names them",
			side_words[side]);
	if ((double)left_out_ns > LEFT_OUT_SHARE * (double)completed_ns)
		notes_add(&comparison->warnings,
			  "%s: %s of waiting had not ended or spans a blind spot, and is on no "
			  "row; see "
			  "`plockan report`",
			  side_words[side], as_duration(left_out_ns).text);
}

/* A row's mean total and mean rate over its runs, as the table gives them under each basis. */
struct means {
	double total[SIDES], rate[SIDES];
};

static struct means means_of(const struct comparison *comparison, const struct compared_row *row)
{
	struct means means = { 0 };

	for (enum side side = BEFORE; side < SIDES; side++) {
		size_t count;
		struct run_figures *runs = side_runs(comparison, row, side, &count);

		for (size_t i = 0; i < count; i++) {
			double part = (double)runs[i].wait_total_ns / (double)count;

			means.total[side] += part;
			means.rate[side] +=
				part /
				recording_seconds(
					&comparison->summary->totals.items[runs[i].recording]);
		}
		free(runs);
	}
	return means;
}

/* 1 or -1 for a change of more than `least`, and else 0. */
static int direction_of(const double mean[SIDES], double least)
{
	return (mean[AFTER] > (1 + least) * mean[BEFORE]) -
	       (mean[BEFORE] > (1 + least) * mean[AFTER]);
}

/* One has changed by enough to matter, and the other by under half of that or the other way. */
static bool contradicts(const double changed[SIDES], const double other[SIDES], double min_change)
{
	int direction = direction_of(changed, min_change);

	return direction && direction != direction_of(other, min_change / 2);
}

/* A lock that is saturated waits at the same rate however long it makes the job take. */
static bool check_disagreement(struct comparison *comparison, const struct compared_row *row)
{
	const struct thresholds *thresholds = &comparison->thresholds;
	const struct side_totals *sides = comparison->sides;

	if (row->presence != PRESENT_IN_BOTH ||
	    fmax(row->sides[BEFORE].wait_ns, row->sides[AFTER].wait_ns) <
		    fmax(thresholds->min_share * fmax(sides[BEFORE].wait_ns, sides[AFTER].wait_ns),
			 (double)thresholds->min_time_ns))
		return false;

	struct means means = means_of(comparison, row);

	if (means.total[BEFORE] <= 0 ||
	    (!contradicts(means.total, means.rate, thresholds->min_change) &&
	     !contradicts(means.rate, means.total, thresholds->min_change)))
		return false;
	notes_add(&comparison->warnings,
		  "totals and rates disagree, so for a fixed amount of work go by --totals or "
		  "--work: the wait changes by %+.0f%% in total and by %+.0f%% per second for %s",
		  100 * (means.total[AFTER] / means.total[BEFORE] - 1),
		  100 * (means.rate[AFTER] / means.rate[BEFORE] - 1), row->title);
	return true;
}

void comparison_add_cautions(struct comparison *comparison)
{
	size_t disagreements = 0;

	check_setup(comparison);
	check_property(comparison, "scope", scope_of);
	check_property(comparison, "architecture", arch_of);
	check_property(comparison, "tracing of spinlocks", spinlocks_of);
	check_preemption(comparison);
	check_duration(comparison);
	for (enum side side = BEFORE; side < SIDES; side++)
		check_completeness(comparison, side);
	if (comparison->options.basis == BASIS_WORK)
		return;
	vec_each(row, &comparison->rows)
		if (disagreements < DISAGREEMENTS_SHOWN)
			disagreements += check_disagreement(comparison, row);
}
