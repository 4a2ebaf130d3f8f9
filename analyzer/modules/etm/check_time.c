#include "analyzer/modules/etm/check.h"

/* For the rounding of a counter that may tick as slowly as 1 MHz. */
#define SLACK_NS NS_PER_US

/* Among more turns than this, to find a thread would say little. */
#define TURNS_MAX 64

/* Whether every moment is in the turn of a thread that has a tid. */
static bool is_covered(const struct threads *threads, struct turn_list turns, uint64_t start_ns,
		       uint64_t end_ns)
{
	for (size_t i = 0; i < turns.count; i++) {
		struct logged_slice turn = turn_get(turns, i);

		if (turn.start_ns > start_ns ||
		    threads_get(threads, turn.thread)->tid == TID_UNKNOWN)
			return false;
		if (turn.end_ns >= end_ns)
			return true;
		start_ns = MAX(start_ns, turn.end_ns);
	}
	return false;
}

static bool agrees_with(const struct threads *threads, uint32_t thread, struct etm_change *change)
{
	if (thread == NO_ID || threads_get(threads, thread)->tid != change->who.tid)
		return false;
	change->verdict = ETM_AGREES;
	change->switched_in = thread;
	return true;
}

void etm_check_by_time(const struct etm_sideband *sideband, int32_t cpu, struct etm_change *change)
{
	const struct threads *threads = &sideband->pass->threads;
	uint32_t ran = turn_at(&sideband->switches, cpu, change->time_ns).thread;
	struct turn_list turns;

	if (!change->time_ns || agrees_with(threads, ran, change))
		return;
	turns = turns_within(&sideband->switches, cpu, elapsed(SLACK_NS, change->earliest_ns),
			     add_saturating(change->latest_ns, SLACK_NS));
	if (turns.count > TURNS_MAX)
		return;
	for (size_t i = 0; i < turns.count; i++)
		if (agrees_with(threads, turn_get(turns, i).thread, change))
			return;
	if (ran != NO_ID && is_covered(threads, turns, change->earliest_ns, change->latest_ns)) {
		change->verdict = ETM_CONFLICTS;
		change->switched_in = ran;
	}
}

const char *etm_verdict_name(enum etm_verdict verdict)
{
	static const char *const names[] = { [ETM_UNCHECKED] = "unchecked",
					     [ETM_AGREES] = "agrees",
					     [ETM_CONFLICTS] = "conflicts" };

	return names[verdict];
}
