/*
 * etm_switches COUNT timed|untimed DIRECTORY
 *
 * Writes DIRECTORY/perf.data with so many switches on four CPUs, each with a slice of its own.
 */
#include "tests/support/etm.h"

#define CPUS 4
#define TURN_NS 10000

int main(int argc, char **argv)
{
	struct scenario *s = scenario_new(NULL);
	uint64_t offsets[CPUS] = { 0 };
	struct bytes saved[CPUS] = { 0 };

	if (argc != 4)
		give_up("usage: etm_switches COUNT timed|untimed DIRECTORY");
	emit_coresight(s, (struct etm_setup){ .config = ETM_CONTEXT_ID | ETM_TIMESTAMPS,
					      .converts = !strcmp(argv[2], "timed") });
	for (uint64_t i = 0, count = strtoull(argv[1], NULL, 10); i < count; i++) {
		uint64_t time = NS_PER_S + i * TURN_NS;
		unsigned cpu = i % CPUS;
		int tid = (int)(100 + i % 28), last = (int)(100 + (i + 28 - CPUS) % 28);
		size_t before = saved[cpu].count;

		on_cpu(s, cpu);
		as_task(s, last, last);
		switch_to(s, time, tid, tid);
		etm_sync(&saved[cpu]);
		etm_timestamp(&saved[cpu], time + 1);
		etm_context(&saved[cpu], 0, tid);
		etm_atoms(&saved[cpu], "ENENEEEN");
		emit_aux(s, time + 2, offsets[cpu] + before, saved[cpu].count - before, AUX_RAW);
		if (saved[cpu].count < 64 * KIB && i + CPUS < count)
			continue;
		emit_auxtrace(s, time + 2, offsets[cpu], saved[cpu].items, saved[cpu].count);
		offsets[cpu] += saved[cpu].count;
		bytes_fini(&saved[cpu]);
		emit_round(s);
	}
	scenario_save_as(s, argv[3], "perf.data");
	scenario_free(s);
	return 0;
}
