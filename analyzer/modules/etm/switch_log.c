#include "analyzer/modules/etm/switch_log.h"

struct cpu_log {
	VEC(struct logged_turn) turns;
};

void switch_log_fini(struct switch_log *log)
{
	vec_each(cpu, &log->cpus)
		vec_fini(&cpu->turns);
	vec_fini(&log->cpus);
}

void switch_log_add(struct switch_log *log, int32_t cpu, struct logged_turn turn)
{
	struct cpu_log *own;

	if (cpu < 0)
		return;
	vec_extend(&log->cpus, (size_t)cpu + 1);
	own = &log->cpus.items[cpu];
	/* Records that came too late to be put in order must not spoil the searches. */
	if (own->turns.count)
		turn.start_ns = MAX(turn.start_ns, own->turns.items[own->turns.count - 1].end_ns);
	turn.end_ns = MAX(turn.end_ns, turn.start_ns);
	vec_push(&own->turns, turn);
}

struct turn_list switch_log_of(const struct switch_log *log, int32_t cpu)
{
	if (cpu < 0 || (size_t)cpu >= log->cpus.count)
		return (struct turn_list){ 0 };
	return (struct turn_list){ log->cpus.items[cpu].turns.items,
				   log->cpus.items[cpu].turns.count };
}

/* How many turns end before a time, or else how many start by it. */
static size_t count_before(struct turn_list turns, uint64_t time_ns, bool by_end)
{
	return vec_count_while(turn, &turns,
			       by_end ? turn->end_ns < time_ns : turn->start_ns <= time_ns);
}

struct turn_list turns_within(struct turn_list turns, uint64_t start_ns, uint64_t end_ns)
{
	size_t first = count_before(turns, start_ns, true);

	if (!turns.count)
		return turns;
	return (struct turn_list){ turns.items + first,
				   elapsed(first, count_before(turns, end_ns, false)) };
}

const struct logged_turn *turn_at(struct turn_list turns, uint64_t time_ns)
{
	size_t started = count_before(turns, time_ns, false);

	return started && turns.items[started - 1].end_ns >= time_ns ? &turns.items[started - 1]
								     : NULL;
}
