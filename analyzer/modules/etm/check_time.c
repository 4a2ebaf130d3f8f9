#include "analyzer/modules/etm/check.h"

/* For the rounding of a counter that may tick as slowly as 1 MHz. */
#define SLACK_NS NS_PER_US

/* Among more turns than this, to find a thread would say little. */
#define TURNS_MAX 64

/* Whether every moment is in the turn of a thread that has a tid. */
static bool is_covered(const struct threads *threads, struct turn_list turns, uint64_t start_ns,
		       uint64_t end_ns)
{
	for (size_t i = 0; i < turns.count && turns.items[i].start_ns <= start_ns; i++) {
		if (threads_get(threads, turns.items[i].thread)->tid == TID_UNKNOWN)
			return false;
		if (turns.items[i].end_ns >= end_ns)
			return true;
		start_ns = MAX(start_ns, turns.items[i].end_ns);
	}
	return false;
}

void etm_check_by_time(const struct etm_sideband *sideband, int32_t cpu, struct etm_change *change)
{
	const struct threads *threads = &sideband->pass->threads;
	struct turn_list all = switch_log_of(&sideband->switches, cpu);
	struct turn_list turns = turns_within(all, elapsed(SLACK_NS, change->earliest_ns),
					      add_saturating(change->latest_ns, SLACK_NS));
	const struct logged_turn *turn = turn_at(all, change->time_ns);

	if (!change->time_ns)
		return;
	if (turn && threads_get(threads, turn->thread)->tid == change->who.tid)
		turns = (struct turn_list){ turn, 1 };
	if (turns.count > TURNS_MAX)
		return;
	for (size_t i = 0; i < turns.count; i++) {
		if (threads_get(threads, turns.items[i].thread)->tid == change->who.tid) {
			change->verdict = ETM_AGREES;
			change->switched_in = turns.items[i].thread;
			return;
		}
	}
	if (turn && is_covered(threads, turns, change->earliest_ns, change->latest_ns)) {
		change->verdict = ETM_CONFLICTS;
		change->switched_in = turn->thread;
	}
}

const char *etm_verdict_name(enum etm_verdict verdict)
{
	static const char *const names[] = { [ETM_UNCHECKED] = "unchecked",
					     [ETM_AGREES] = "agrees",
					     [ETM_CONFLICTS] = "conflicts" };

	return names[verdict];
}
