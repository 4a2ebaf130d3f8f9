#include "analyzer/diff/cautions.h"

#include <inttypes.h>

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

/* 1 or -1 for a change that is big enough to matter, and else 0. */
static int direction_of(const double mean[SIDES], const double all[SIDES],
			const struct thresholds *thresholds)
{
	if (doubt_of_size(mean, MAX(all[BEFORE], all[AFTER]), thresholds) != DOUBT_NONE)
		return 0;
	return COMPARE(mean[AFTER], mean[BEFORE]);
}

/* A lock that is saturated waits at the same rate however long it makes the job take. */
static bool check_disagreement(struct comparison *comparison, const struct compared_row *row)
{
	struct thresholds thresholds = comparison->thresholds;
	double total[SIDES], all_total[SIDES], rate[SIDES], all_rate[SIDES];

	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct side_totals *totals = &comparison->sides[side];
		double seconds = (double)MAX(totals->span_ns, 1) / NS_PER_S;

		total[side] = (double)row->sides[side].wait_total_ns / (double)totals->count;
		all_total[side] = (double)totals->wait_total_ns / (double)totals->count;
		rate[side] = total[side] / seconds;
		all_rate[side] = all_total[side] / seconds;
	}
	thresholds.min_time_ns = 0;

	int by_total = direction_of(total, all_total, &thresholds);
	int by_rate = direction_of(rate, all_rate, &thresholds);
	double ratio = (double)MAX(comparison->sides[AFTER].span_ns, 1) /
		       (double)MAX(comparison->sides[BEFORE].span_ns, 1);

	/* A row that is only on one side, or only just past a threshold, is no paradox. */
	if (by_total == by_rate || row->presence != PRESENT_IN_BOTH ||
	    MAX(ratio, 1 / ratio) < 1 + thresholds.min_change / 2 || total[BEFORE] <= 0)
		return false;
	notes_add(&comparison->warnings,
		  "%s: totals and rates disagree: its wait changes by %+.0f%% in total and by "
		  "%+.0f%% "
		  "per second; for a fixed amount of work, go by --totals or --work",
		  row->title, 100 * (total[AFTER] / total[BEFORE] - 1),
		  100 * (rate[AFTER] / rate[BEFORE] - 1));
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
