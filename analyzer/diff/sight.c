#include "analyzer/diff/sight.h"

static bool has_waits(const struct recording *recording)
{
	return recording->waits.by_state[WAIT_COMPLETED];
}

/* The blind spot that keeps a recording from showing waits, or BLIND_CAUSES. */
static enum blind_cause fatal_cause(const struct recording *recording,
				    const struct recording_totals *totals)
{
	const uint64_t *count = recording->blind_spots.count;

	if (count[BLIND_SAMPLED])
		return BLIND_SAMPLED;
	if (count[BLIND_EXCLUDED] && !has_waits(recording))
		return BLIND_EXCLUDED;
	if (count[BLIND_TASKS] && !has_waits(recording))
		return BLIND_TASKS;
	if (recording->blind_spots.tasks_roam && !has_waits(recording))
		return BLIND_CPUS;
	for (enum blind_cause cause = 0; cause < BLIND_TIMED_CAUSES; cause++)
		if (count[cause] && totals->has_waits && totals->blind_ns >= totals->span_ns)
			return cause;
	return BLIND_CAUSES;
}

/* lockdep's events time a wait from other points, and name locks in another way. */
static bool is_timed_by_lockdep(const struct recording *recording)
{
	return strstr(recording->events, "lock:lock_contended") &&
	       !strstr(recording->events, "lock:contention_begin");
}

static int check_sources(const struct profile *profile, struct error *err)
{
	const struct recording *lockdep = NULL, *contention = NULL;

	vec_each(recording, &profile->recordings) {
		if (is_timed_by_lockdep(recording))
			lockdep = recording;
		else if (strstr(recording->events, "lock:contention_begin"))
			contention = recording;
	}
	if (!lockdep || !contention)
		return 0;
	return error_set(
		err,
		"%s: has only lockdep's events, whose waits cannot be compared with those of "
		"%s; record the same events on both sides",
		lockdep->name, contention->name);
}

int sight_check(const struct summary *summary, struct error *err)
{
	for (size_t i = 0; i < summary->totals.count; i++) {
		const struct recording *recording = &summary->profile.recordings.items[i];
		enum blind_cause cause = fatal_cause(recording, &summary->totals.items[i]);

		if (cause == BLIND_CAUSES)
			continue;

		char *label = blind_cause_label(&recording->blind_spots, cause);

		error_set(err, "%s: has nothing that can be compared: %s; %s", recording->name,
			  label, blind_cause_remedy(cause));
		free(label);
		return -1;
	}
	return check_sources(&summary->profile, err);
}

const struct recording *sight_shortest(const struct profile *profile, uint64_t *whole_ns)
{
	const struct recording *shortest = NULL;

	*whole_ns = UINT64_MAX;
	vec_each(recording, &profile->recordings) {
		uint64_t ns = elapsed(recording->first_ns, recording->blind_spots.cut_ns);

		if (recording->blind_spots.cut_ns && ns < *whole_ns) {
			*whole_ns = ns;
			shortest = recording;
		}
	}
	vec_each(recording, &profile->recordings)
		if (recording != shortest &&
		    elapsed(recording->first_ns, recording->last_ns) > *whole_ns)
			return shortest;
	return NULL;
}
