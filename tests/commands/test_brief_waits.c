/*
 * Brief waits take a way of their own, and must give what the usual way does. That is how every
 * wait of a capture in the other byte order goes.
 */
#include "analyzer/analysis/analysis.h"
#include "tests/support/random.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

#define SEEDS 5
#define STEPS 12000
#define CPUS 4
#define TASKS 12

/* Spinners have the first two addresses to themselves, and share the others with sleepers. */
#define LOCKS 5
#define SLEEPING_FROM 2

struct task {
	int32_t pid, tid;
	uint64_t sleeps_on; /* or 0 */
	uint64_t busy_until_ns;
};

struct world {
	struct scenario *s;
	uint64_t seed;
	struct task tasks[TASKS];
	uint64_t cpu_ns[CPUS];
};

static uint64_t below(struct world *world, uint64_t bound)
{
	return random_below(&world->seed, bound);
}

static uint64_t pick_spinlock(struct world *world)
{
	static const char *const callers[] = { "futex_wake", "shmem_fault", "do_exit | 0x401000" };

	in_stack(world->s,
		 textf("queued_spin_lock_slowpath _raw_spin_lock %s", callers[below(world, 3)]));
	return LOCK_A + 64 * below(world, LOCKS);
}

/* Each of these starts at `now`, and returns when it is over. */
static uint64_t spin(struct world *world, uint64_t now)
{
	uint64_t end = now + 1000 + below(world, 4000000);

	emit_wait(world->s, now, end, pick_spinlock(world),
		  below(world, 8) ? F_SPIN : F_SPIN | F_READ);
	return end;
}

/* An interrupt comes during a spin, or between the stamping of its begin and the writing. */
static uint64_t spin_interrupted(struct world *world, uint64_t now)
{
	bool before_writing = below(world, 2);
	uint64_t end = before_writing ? spin(world, now + 10) : 0, lock = pick_spinlock(world);

	emit_begin(world->s, now, lock, F_SPIN);
	end = before_writing ? end : spin(world, now + 10);
	emit_end(world->s, end + 10, lock);
	return end + 10;
}

static uint64_t sleep_or_wake(struct world *world, struct task *task, uint64_t now)
{
	if (task->sleeps_on) {
		emit_end_ret(world->s, now, task->sleeps_on, below(world, 10) ? 0 : -4);
		task->sleeps_on = 0;
		return now;
	}

	unsigned index = SLEEPING_FROM + below(world, LOCKS - SLEEPING_FROM);
	static const unsigned flags[LOCKS] = { [SLEEPING_FROM] = F_MUTEX, F_WRITE, F_RT };

	task->sleeps_on = LOCK_A + 64 * index;
	in_stack(world->s, "schedule_for_lock pipe_write");
	emit_begin(world->s, now, task->sleeps_on, flags[index]);
	return now;
}

static uint64_t act(struct world *world, struct task *task, uint64_t now)
{
	struct scenario *s = world->s;
	unsigned roll = below(world, 1000);

	if (roll < 2)
		emit_lost(s, now + 1, 3);
	else if (roll < 6)
		emit_begin(s, now++, pick_spinlock(world), F_SPIN); /* whose end is missing */
	else if (roll < 10)
		emit_end(s, now++, pick_spinlock(world));
	else if (roll < 20 && task->tid)
		emit_comm(s, now++, textf("name-%u", (unsigned)below(world, 4)));
	else if (roll < 40)
		return spin_interrupted(world, now);
	else if (roll < 100 && task->tid)
		return sleep_or_wake(world, task, now);
	return spin(world, now);
}

/* CPUs run side by side, and a task is on one at a time. All end in the middle of a spin. */
static struct scenario *busy_machine(uint64_t seed)
{
	struct world world = { .s = scenario_new(NULL), .seed = seed };
	struct task idle = { 0 };

	for (int32_t i = 0; i < TASKS; i++)
		world.tasks[i] = (struct task){ .pid = 100 + i / 3 * 3, .tid = 100 + i };
	for (unsigned step = 0; step < STEPS; step++) {
		unsigned cpu = 0;

		for (unsigned other = 1; other < CPUS; other++)
			cpu = world.cpu_ns[other] < world.cpu_ns[cpu] ? other : cpu;

		uint64_t now = MAX(world.cpu_ns[cpu], NS_PER_S) + 1 + below(&world, 1000000);
		struct task *task = &world.tasks[below(&world, TASKS)];

		task = task->busy_until_ns < now ? task : &idle;
		on_cpu(world.s, cpu);
		as_task(world.s, task->pid, task->tid);
		if (step + CPUS < STEPS) {
			world.cpu_ns[cpu] = task->busy_until_ns = act(&world, task, now);
		} else {
			emit_begin(world.s, now, pick_spinlock(&world), F_SPIN);
			world.cpu_ns[cpu] = task->busy_until_ns = UINT64_MAX;
		}
	}
	return world.s;
}

static uint64_t pairs_in_a_report(const char *path)
{
	struct query query = { .input = { .path = path, .quiet = true },
			       .holders = true,
			       .sections = true };
	struct error err;
	struct analysis *analysis = analysis_open(&query, &err);

	if (!analysis || analysis_run(analysis, &err))
		fail_with("%s", err.message);

	uint64_t pairs = perf_reader_stats(analysis->pass->reader)->pairs;

	analysis_free(analysis);
	return pairs;
}

static void save_as(struct scenario *s, struct layout layout, const char *directory)
{
	s->layout = layout;
	s->arch = "x86_64";
	assert_status(run_shell("rm -rf %s && mkdir %s", directory, directory), 0);
	scenario_save_as(s, directory, "perf.data");
}

static void assert_both_ways_agree(const char *question)
{
	const struct run *run = run_shell("for way in usual brief; do (cd $way && \"$PLOCKAN\" %s) "
					  ">$way.out 2>&1 || exit; done; "
					  "diff usual.out brief.out",
					  question);

	if (run->status)
		fail_with("%s: %.2000s", question, run->out);
}

static void both_ways_give_one_result(UNUSED void **state)
{
	static const char *const questions[] = {
		"report",
		"report --format json",
		"report --by lock,caller,thread,cpu --format json",
		"report --by comm,type --format csv",
		"report --by class,process --min-wait 1ms --cpu 1-2 --format json",
		"report --by holder --format json",
		"contention -t",
	};
	const struct layout forms[] = {
		{ .order = ORDER_ROUNDS, .round_records = 900 },
		{ .container = CONTAINER_DIRECTORY },
		{ .order = ORDER_ROUNDS,
		  .round_records = 500,
		  .compression = COMPRESSION_NEW,
		  .chunk_bytes = 30000 },
		{ .order = ORDER_NO_ROUNDS, .round_records = 90, .sample_type = SAMPLES_BY_ID },
		{ .order = ORDER_ROUNDS, .round_records = 300, .container = CONTAINER_PIPE },
	};

	for (unsigned seed = 0; seed < SEEDS; seed++) {
		struct scenario *s = busy_machine(seed);
		struct layout layout = forms[seed % ARRAY_SIZE(forms)];

		layout.big_endian = HOST_IS_BIG_ENDIAN;
		save_as(s, layout, "brief");
		layout.big_endian = !HOST_IS_BIG_ENDIAN;
		save_as(s, layout, "usual");
		assert_int_equal(pairs_in_a_report("usual/perf.data"), 0);
		assert_in_range(pairs_in_a_report("brief/perf.data"), STEPS / 5, STEPS);
		for (size_t i = 0; i < ARRAY_SIZE(questions); i++)
			assert_both_ways_agree(questions[i]);
		scenario_free(s);
	}
}

/* The first few thousand samples of a capture are never folded. */
static uint64_t fill_the_start(struct scenario *s)
{
	uint64_t now = 1000;

	for (unsigned i = 0; i < PROBE_SAMPLES; i++, now += 20)
		emit_wait(s, now, now + 10, LOCK_C, F_SPIN);
	return now;
}

static void the_last_taker_is_the_last_to_end(void **state)
{
	struct scenario *s = *state;
	uint64_t now = fill_the_start(s);

	s->layout.big_endian = HOST_IS_BIG_ENDIAN;
	for (int32_t i = 1; i <= 3; i++) {
		on_cpu(s, i);
		as_task(s, 100 + i, 100 + i);
		emit_begin(s, now + i, LOCK_A, F_SPIN);
		if (i < 3)
			emit_end(s, now + 100 - i, LOCK_A);
	}
	on_cpu(s, 0);
	as_task(s, 100, 100);
	emit_wait(s, now + 5000, now + 5010, LOCK_C, F_SPIN);
	assert_true(pairs_in_a_report(scenario_save(s)) > 0);
	assert_int_equal(
		int_at(plockan_json("report %s", scenario_save(s)), "open_waits[0].last_taker.tid"),
		101);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_ways_give_one_result),
		scenario_test(the_last_taker_is_the_last_to_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
