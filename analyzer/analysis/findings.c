#include "analyzer/analysis/findings.h"

#include <math.h>

#include "analyzer/analysis/held_code.h"
#include "analyzer/modules/holders/stuck.h"
#include "analyzer/modules/scheduler/untraced.h"
#include "formats/output/units.h"

/* Contention matters from this share of CPU time or of its threads' time, or from one long wait. */
#define SHARE_THAT_MATTERS 0.05
#define WAIT_THAT_MATTERS_NS (50 * NS_PER_MS)

/* A smaller share matters if it is one row's spinning, or if a holder stalled a waiter. */
#define ROW_SHARE_THAT_MATTERS 0.01
#define LONG_HOLDER_SHARE_THAT_MATTERS 0.0025
#define STALL_NS (5 * NS_PER_MS)
#define HANG_NS NS_PER_S

#define ROWS_LOOKED_AT 12
#define ROW_SHARE_LEAST 0.05 /* of all wait time, for any finding but the first */
#define HOLDER_SHARE_LEAST 0.05
#define MOST 0.5
#define NEARLY_ALL 0.8

#define MUCH_SHORTER 0.67

/* Where a row's time went. */
struct division {
	uint64_t named_ns, unrecorded_ns;
	struct held_time held, handover;
};

static struct division divide(const struct rows *holders, const struct blame *blame)
{
	const struct hold_totals *totals = blame ? blame_totals(blame) : NULL;
	struct division division = { 0 };

	vec_each(member, &holders->members) {
		if (member->hold == NO_ID)
			continue;

		const struct hold *hold = &holders->profile->holds.items[member->hold];
		struct held_time time = { .activity_ns[ACTIVITY_WAITING] = hold->stats.total_ns };

		if (totals && member->hold < totals->holds.count)
			time = hold_totals_time(totals, holders->profile, member->hold);
		if (hold->evidence == HOLDER_HANDOVER) {
			held_time_add(&division.handover, &time);
		} else if (hold->evidence == HOLDER_UNRECORDED) {
			division.unrecorded_ns += hold->stats.total_ns;
		} else if (hold->thread != NO_ID) {
			division.named_ns += hold->stats.total_ns;
			held_time_add(&division.held, &time);
		}
	}
	return division;
}

static struct named_holder name_holder(const struct rows *holders, const struct row *part)
{
	const struct profile *profile = holders->profile;
	struct rows stacks;

	rows_divide(&stacks, holders, part, GROUP_BY(BY_HOLDER_STACK));

	struct named_holder named = { row_hold(&stacks, stacks.all.items),
				      share_of(part->stats.total_ns, holders->total_ns),
				      part->stats.max_ns, stats_mean_ns(&part->stats), false };

	rows_fini(&stacks);
	for (uint32_t i = part->first_member; i != NO_ID; i = holders->members.items[i].next) {
		const struct hold *hold = &profile->holds.items[holders->members.items[i].hold];

		named.is_many |= hold->has_many_instances ||
				 hold_thread(profile, hold)->instance !=
					 hold_thread(profile, named.hold)->instance;
	}
	return named;
}

/* Any busy holder is held up now and then, as when its virtual CPU is, so the mean counts too. */
static bool is_slow(uint64_t mean_ns, uint64_t longest_ns)
{
	return mean_ns >= LONG_HOLD_NS && longest_ns >= STALL_NS;
}

/* A rare long hold makes a latency spike, even where many short ones add up to more. */
static void find_holders(struct finding *finding, const struct rows *holders)
{
	const struct row *largest = NULL, *longest = NULL, *slow = NULL;
	uint64_t next_longest_ns = 0;

	vec_each(part, &holders->all) {
		if (row_hold(holders, part)->thread == NO_ID)
			continue;
		largest = largest ? largest : part;
		if (!slow && is_slow(stats_mean_ns(&part->stats), part->stats.max_ns) &&
		    share_of(part->stats.total_ns, holders->total_ns) >= HOLDER_SHARE_LEAST)
			slow = part;
		if (!longest || part->stats.max_ns > longest->stats.max_ns) {
			next_longest_ns = longest ? longest->stats.max_ns : 0;
			longest = part;
		} else {
			next_longest_ns = MAX(next_longest_ns, part->stats.max_ns);
		}
	}
	if (!largest || share_of(largest->stats.total_ns, holders->total_ns) < HOLDER_SHARE_LEAST)
		return;
	finding->largest = name_holder(holders, largest);
	if (longest != largest && longest->stats.max_ns >= LONG_HOLD_NS &&
	    share_of(next_longest_ns, longest->stats.max_ns) <= MUCH_SHORTER)
		finding->longest = name_holder(holders, longest);
	if (slow && slow != largest && !(slow == longest && finding->longest.hold))
		finding->slow = name_holder(holders, slow);
}

static bool is_recorders_own(const struct lock *lock)
{
	const char *class = lock->name.class;

	return lock->name.name && (!strcmp(class, "event_mutex") ||
				   !strncmp(class, "perf_event", strlen("perf_event")));
}

static bool is_spinning(const struct finding *finding)
{
	return finding->lock->type == LOCK_SPINLOCK || finding->lock->type == LOCK_RWLOCK;
}

/* A paravirtual spinlock's waiter halts its virtual CPU, and only the hypervisor can resume it. */
static enum pattern handover_pattern(const struct finding *finding, const struct profile *profile,
				     const uint64_t ns[ACTIVITY_COUNT])
{
	const struct recording *recording = &profile->recordings.items[finding->lock->recording];
	uint64_t all_ns = sum_of_activities(ns);

	if (share_of(ns[ACTIVITY_PREEMPTED] + ns[ACTIVITY_ASLEEP], all_ns) >= MOST)
		return PATTERN_SLOW_SCHEDULER;
	if (is_spinning(finding) && share_of(ns[ACTIVITY_UNKNOWN], all_ns) >= MOST)
		return PATTERN_TRACER;
	if (is_spinning(finding) && share_of(ns[ACTIVITY_RUNNING], all_ns) >= MOST &&
	    recording->spinlocks == SPINLOCKS_ALL && recording->arch &&
	    strstr(recording->arch, "86"))
		return PATTERN_SLOW_HYPERVISOR;
	return PATTERN_SLOW_HANDOVER;
}

static enum pattern holder_pattern(struct finding *finding, const struct division *division)
{
	const struct wait_stats *stats = &finding->row->stats;
	uint64_t preempted_ns = division->held.activity_ns[ACTIVITY_PREEMPTED];

	if (finding->largest.hold && share_of(preempted_ns, stats->total_ns) >= MOST) {
		finding->share = share_of(preempted_ns, stats->total_ns);
		return PATTERN_PREEMPTED_HOLDER;
	}
	return finding->largest.share >= MOST && finding->largest.longest_ns >= LONG_HOLD_NS &&
			       !finding->largest.is_many
		       ? PATTERN_LONG_HOLDER
		       : PATTERN_SHORT_HOLDS;
}

static void explain(struct finding *finding, const struct rows *rows, const struct blame *blame)
{
	uint64_t total_ns = finding->row->stats.total_ns;
	struct rows holders;

	rows_divide(&holders, rows, finding->row, GROUP_BY(BY_HOLDER_COMM));
	find_holders(finding, &holders);

	struct division division = divide(&holders, blame);
	uint64_t handover_ns = sum_of_activities(division.handover.activity_ns);
	uint64_t most_ns = MAX(division.named_ns, MAX(handover_ns, division.unrecorded_ns));
	uint64_t known_ns = division.named_ns + handover_ns + division.unrecorded_ns;

	rows_fini(&holders);
	finding->share = share_of(most_ns, total_ns);
	if (is_recorders_own(finding->lock))
		finding->pattern = PATTERN_RECORDER_LOCK;
	else if (share_of(known_ns, total_ns) < MOST)
		finding->share = 1 - share_of(known_ns, total_ns);
	else if (most_ns == division.named_ns)
		finding->pattern = holder_pattern(finding, &division);
	else if (most_ns == handover_ns)
		finding->pattern =
			handover_pattern(finding, rows->profile, division.handover.activity_ns);
	else
		finding->pattern = PATTERN_UNRECORDED;
}

static void find_lock(struct finding *finding, const struct rows *rows)
{
	struct rows locks;

	rows_divide(&locks, rows, finding->row, GROUP_BY(BY_LOCK));
	finding->lock = row_lock(&locks, locks.all.items);
	finding->is_one_lock =
		share_of(locks.all.items[0].stats.total_ns, locks.total_ns) >= NEARLY_ALL;
	rows_fini(&locks);
}

static void offer(struct findings *findings, struct finding finding)
{
	size_t at = findings->count;

	findings->count = MIN(findings->count + 1, FINDINGS_MAX);
	for (; at && findings->items[at - 1].cost_ns < finding.cost_ns; at--)
		if (at < FINDINGS_MAX)
			findings->items[at] = findings->items[at - 1];
	if (at < FINDINGS_MAX)
		findings->items[at] = finding;
}

/* An unknown share might be a large one. */
static bool matters(struct impact impact, uint64_t longest_ns, double least_share)
{
	return (impact.spin_ns && !(impact.spin_share < least_share)) ||
	       (impact.blocked_ns && !(impact.blocked_share < least_share)) ||
	       longest_ns >= WAIT_THAT_MATTERS_NS;
}

static void find_hang(struct findings *findings, const struct blame *blame)
{
	const struct profile *profile = findings->profile;
	struct finding hang = { .pattern = PATTERN_HANG };
	struct stuck stuck = { 0 };

	if (blame)
		stuck_find(&stuck, blame, profile);
	vec_each(wait, &profile->open_waits) {
		const struct lock *lock = &profile->locks.items[wait->lock];
		bool on_cycle =
			blame && stuck.waits.items[wait - profile->open_waits.items].cycle != NO_ID;

		if (wait->end_maybe_lost || wait_length_ns(wait) < HANG_NS ||
		    !profile->groups.items[wait->group].selected || !lock_is_contended_for(lock))
			continue;
		if (!hang.wait || (on_cycle && hang.pattern != PATTERN_DEADLOCK)) {
			hang.wait = wait;
			hang.lock = lock;
			hang.pattern = on_cycle ? PATTERN_DEADLOCK : PATTERN_HANG;
		}
		hang.impact.threads++;
		hang.cost_ns = add_saturating(hang.cost_ns, wait_length_ns(wait));
	}
	if (hang.wait)
		offer(findings, hang);
	stuck_fini(&stuck);
}

/* The CPU time of a load that mostly sleeps is too little to measure its spinning against. */
static bool spins_much(const struct finding *finding, const struct profile *profile)
{
	uint64_t selected_ns = 0;

	vec_each(recording, &profile->recordings)
		selected_ns = add_saturating(
			selected_ns, recording->selected_ns ? recording->selected_ns
							    : recording_duration_ns(recording));
	return finding->impact.spin_share >= ROW_SHARE_THAT_MATTERS &&
	       share_of(finding->impact.spin_ns, selected_ns) >= ROW_SHARE_THAT_MATTERS;
}

static bool stands_out(const struct finding *finding, const struct profile *profile)
{
	bool has_stall = finding->slow.hold ||
			 is_slow(finding->largest.mean_ns, finding->largest.longest_ns) ||
			 is_slow(finding->longest.mean_ns, finding->longest.longest_ns) ||
			 (finding->pattern == PATTERN_LONG_HOLDER &&
			  finding->largest.longest_ns >= STALL_NS);
	double least_share = finding->pattern == PATTERN_LONG_HOLDER
				     ? LONG_HOLDER_SHARE_THAT_MATTERS
				     : ROW_SHARE_THAT_MATTERS;

	return spins_much(finding, profile) ||
	       (has_stall && matters(finding->impact, 0, least_share));
}

static void find_in_rows(struct findings *findings, struct impact_meter *meter,
			 const struct blame *blame)
{
	const struct rows *rows = &findings->rows;
	struct finding found[ROWS_LOOKED_AT];
	size_t count = 0;

	vec_each(row, &rows->all) {
		if (!lock_is_contended_for(row_lock(rows, row)))
			continue;
		findings->longest_ns = MAX(findings->longest_ns, row->stats.max_ns);
		if (count == ROWS_LOOKED_AT ||
		    (count && share_of(row->stats.total_ns, found[0].cost_ns) < ROW_SHARE_LEAST))
			continue;
		found[count] = (struct finding){ .cost_ns = row->stats.total_ns,
						 .row = row,
						 .impact = impact_of_row(meter, rows, row) };
		find_lock(&found[count], rows);
		explain(&found[count++], rows, blame);
	}

	bool any_matters = matters(findings->impact, findings->longest_ns, SHARE_THAT_MATTERS);

	for (size_t i = 0; i < count; i++)
		any_matters |= stands_out(&found[i], findings->profile);
	for (size_t i = 0; i < count && any_matters; i++)
		if (!i || stands_out(&found[i], findings->profile) ||
		    matters(found[i].impact, found[i].row->stats.max_ns,
			    ROW_SHARE_THAT_MATTERS / 2))
			offer(findings, found[i]);
	if (count && !any_matters && !findings->count) {
		found[0].pattern = PATTERN_NEGLIGIBLE;
		offer(findings, found[0]);
	}
}

static uint64_t untraced_ns(const struct analysis *analysis)
{
	const struct untraced *untraced =
		analysis ? analysis_state(analysis, &untraced_module) : NULL;
	uint64_t ns = 0;
	size_t depth;

	if (!untraced)
		return 0;
	vec_each(sleep, &untraced->sleeps)
		if (untraced_lock_of(&analysis->profile,
				     &analysis->profile.stacks.items[sleep->key.stack], &depth))
			ns = add_saturating(ns, sleep->total_ns);
	return ns;
}

void findings_make(struct findings *findings, const struct profile *profile,
		   const struct analysis *analysis)
{
	const struct blame *blame = analysis ? analysis_state(analysis, &blame_module) : NULL;
	struct impact_meter meter;

	*findings = (struct findings){ .profile = profile, .untraced_ns = untraced_ns(analysis) };
	impact_meter_init(&meter, profile);
	findings->impact = impact_of_all(&meter);
	rows_build(&findings->rows, profile, GROUP_BY(BY_CLASS));
	find_hang(findings, blame);
	find_in_rows(findings, &meter, blame);
	impact_meter_fini(&meter);
	for (size_t i = 0; analysis && i < findings->count; i++) {
		struct finding *finding = &findings->items[i];

		if (finding->largest.hold && finding->pattern != PATTERN_NEGLIGIBLE)
			finding->ran = held_code_of_longest(
				analysis->pass, profile, finding->lock->name.class,
				hold_thread(profile, finding->largest.hold)->instance);
	}
}

void findings_fini(struct findings *findings)
{
	rows_fini(&findings->rows);
}
