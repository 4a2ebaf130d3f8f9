/*
 * generate SHAPE COUNT DIRECTORY
 *
 * Writes DIRECTORY/perf.data and its kallsyms: a generated capture that is large in one direction.
 * The number of records grows in step with COUNT, so linear cost shows as a ratio of counts.
 */
#include <stdio.h>

#include "tests/support/scenario.h"

#define START_NS NS_PER_S
#define FIRST_TID 1000
#define CPUS 8
#define SPIN_STACK "queued_spin_lock_slowpath _raw_spin_lock shmem_fault do_user_addr_fault"
#define MUTEX_STACK "__mutex_lock pipe_write vfs_write ksys_write do_syscall_64"

/* Every CPU spins at once, on one of a few locks. */
static void many_cpus(struct scenario *s, unsigned count)
{
	const unsigned waits_each = 2000;

	in_stack(s, SPIN_STACK);
	for (uint64_t i = 0; i < waits_each; i++)
		for (unsigned cpu = 0; cpu < count; cpu++) {
			uint64_t begin = START_NS + i * 100000 + cpu * 7;

			on_cpu(s, cpu);
			as_task(s, FIRST_TID, FIRST_TID + cpu);
			emit_wait(s, begin, begin + 5000 + (i + cpu) % 97 * 100,
				  LOCK_A + cpu % 16 * 64, F_SPIN);
		}
	s->layout.round_records = 200 * count;
}

/* All are alive together, in processes of ten, and each waits a few times. */
static void many_threads(struct scenario *s, unsigned count)
{
	const unsigned waits_each = 4;
	uint64_t now = START_NS;

	in_stack(s, MUTEX_STACK);
	for (unsigned step = 0; step < waits_each + 2; step++)
		for (unsigned i = 0; i < count; i++, now += 1000) {
			int32_t pid = FIRST_TID + i / 10 * 10, tid = FIRST_TID + i;
			char name[32];

			on_cpu(s, i % CPUS);
			if (!step) {
				as_task(s, tid == pid ? 1 : pid, tid == pid ? 1 : pid);
				emit_fork(s, now, pid, tid);
			}
			as_task(s, pid, tid);
			snprintf(name, sizeof(name), "worker-%u", i);
			if (!step)
				emit_comm(s, now + 1, name);
			else if (step <= waits_each)
				emit_wait(s, now, now + 100 + i % 800, LOCK_A + i % 4 * 64,
					  F_MUTEX);
			else
				emit_exit(s, now);
		}
}

static void wait_once(struct scenario *s, uint64_t i, uint64_t lock)
{
	uint64_t begin = START_NS + i * 1000;

	on_cpu(s, i % CPUS);
	as_task(s, FIRST_TID, FIRST_TID + i % CPUS);
	emit_wait(s, begin, begin + 100 + i % 800, lock, F_SPIN);
}

static void many_locks(struct scenario *s, unsigned count)
{
	in_stack(s, SPIN_STACK);
	for (uint64_t i = 0; i < count; i++)
		wait_once(s, i, LOCK_A + i * 192);
}

/* The digits of a stack's number, in base 100, pick its functions. */
static void many_stacks(struct scenario *s, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		char frames[200];

		snprintf(frames, sizeof(frames),
			 "queued_spin_lock_slowpath _raw_spin_lock inner_%u middle_%u outer_%u "
			 "do_syscall_64",
			 i % 100, i / 100 % 100, i / 10000);
		in_stack(s, frames);
		wait_once(s, i, LOCK_A + i % 16 * 64);
	}
}

/* All queue on one mutex, and each is let in by the one before, again and again. */
static void many_waiters(struct scenario *s, unsigned count)
{
	const unsigned turns = 30;
	uint64_t now = START_NS;

	for (unsigned turn = 0; turn < turns; turn++) {
		in_stack(s, MUTEX_STACK);
		for (unsigned i = 1; i <= count; i++) {
			on_cpu(s, i % CPUS);
			as_task(s, FIRST_TID, FIRST_TID + i);
			emit_begin(s, now += 100, LOCK_A, F_MUTEX);
		}
		in_stack(s, "__mutex_unlock_slowpath pipe_write vfs_write");
		for (unsigned i = 0; i <= count; i++) {
			on_cpu(s, i % CPUS);
			as_task(s, FIRST_TID, FIRST_TID + i);
			if (i)
				emit_end(s, now += 100, LOCK_A);
			if (i < count)
				emit_release(s, now += 900, LOCK_A);
		}
	}
}

static const struct {
	const char *name;
	void (*tell)(struct scenario *s, unsigned count);
} shapes[] = {
	{ "cpus", many_cpus },	   { "threads", many_threads }, { "locks", many_locks },
	{ "stacks", many_stacks }, { "waiters", many_waiters },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 4 && i < ARRAY_SIZE(shapes); i++) {
		struct scenario *s;

		if (strcmp(argv[1], shapes[i].name) != 0)
			continue;
		s = scenario_new(&(struct layout){ .order = ORDER_ROUNDS, .round_records = 4000 });
		shapes[i].tell(s, strtoul(argv[2], NULL, 10));
		scenario_save_as(s, argv[3], "perf.data");
		scenario_free(s);
		return 0;
	}
	fputs("usage: generate cpus|threads|locks|stacks|waiters COUNT DIRECTORY\n", stderr);
	return 2;
}
