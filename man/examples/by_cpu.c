/*
 * An example reducer for plockan: on each CPU, the waits for locks, and the wake-ups that were
 * aimed at it.
 *
 *	cc -shared -fPIC -o by_cpu.so by_cpu.c
 *	plockan report --reducer by_cpu.so perf.data
 */
#include <plockan/reducer.h>
#include <stdlib.h>

#define CPUS 8192

struct cpu {
	int64_t waits, wait_ns, wakeups;
};

static void *create(void)
{
	return calloc(CPUS, sizeof(struct cpu));
}

static void on_sample(void *state, const struct plockan_sample *sample)
{
	struct cpu *cpus = state;
	int64_t target;

	if (sample->number(sample, "target_cpu", &target) && target >= 0 && target < CPUS)
		cpus[target].wakeups++;
}

static void on_wait(void *state, const struct plockan_wait *wait)
{
	struct cpu *cpus = state;

	if (wait->task.cpu >= 0 && wait->task.cpu < CPUS) {
		cpus[wait->task.cpu].waits++;
		cpus[wait->task.cpu].wait_ns += (int64_t)(wait->end_ns - wait->begin_ns);
	}
}

static const char *finish(void *state, struct plockan_table *table)
{
	const struct cpu *cpus = state;

	for (int i = 0; i < CPUS; i++) {
		struct plockan_value row[] = { { .number = i },
					       { .number = cpus[i].waits },
					       { .number = cpus[i].wait_ns },
					       { .number = cpus[i].wakeups } };

		if (cpus[i].waits || cpus[i].wakeups)
			table->add_row(table, row);
	}
	return NULL;
}

static const char *const events[] = { "sched:sched_waking", NULL };

static const struct plockan_column columns[] = {
	{ "cpu", PLOCKAN_ID },
	{ "waits", PLOCKAN_COUNT },
	{ "wait_ns", PLOCKAN_NS },
	{ "wakeups", PLOCKAN_COUNT },
	{ 0 },
};

const struct plockan_reducer plockan_reducer = {
	.version = PLOCKAN_REDUCER_VERSION,
	.name = "by_cpu",
	.events = events,
	.columns = columns,
	.create = create,
	.sample = on_sample,
	.wait = on_wait,
	.finish = finish,
	.destroy = free,
};
