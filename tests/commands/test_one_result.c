/* A random story gives one result, however it is encoded and however it is read. */
#include "formats/perf/reader.h"
#include "tests/support/random.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

#define SEEDS 6
#define STEPS 600
#define TASKS 9
#define CPUS 5

#define QUESTION "report --by lock,stack,thread,cpu -v -q --format json"

static const struct layout forms[] = {
	{ .name = "rounds", .order = ORDER_ROUNDS, .round_records = 23 },
	{ .name = "no rounds", .order = ORDER_NO_ROUNDS, .round_records = 57 },
	{ .name = "overwrite", .order = ORDER_OVERWRITE },
	{ .name = "pipe", .container = CONTAINER_PIPE, .order = ORDER_ROUNDS },
	{ .name = "COMPRESSED", .compression = COMPRESSION_OLD, .order = ORDER_ROUNDS },
	{ .name = "COMPRESSED2", .compression = COMPRESSION_NEW, .chunk_bytes = 77 },
	{ .name = "compressed pipe",
	  .container = CONTAINER_PIPE,
	  .compression = COMPRESSION_NEW,
	  .order = ORDER_NO_ROUNDS },
	{ .name = "directory", .container = CONTAINER_DIRECTORY },
	{ .name = "compressed directory",
	  .container = CONTAINER_DIRECTORY,
	  .compression = COMPRESSION_NEW },
	{ .name = "killed", .killed = true, .order = ORDER_ROUNDS },
	{ .name = "killed directory",
	  .killed = true,
	  .container = CONTAINER_DIRECTORY,
	  .compression = COMPRESSION_OLD },
};

static const struct {
	uint64_t address;
	unsigned flags;
	const char *stack;
} kinds[] = {
	{ LOCK_A, F_SPIN | F_MUTEX, "__mutex_lock pipe_write vfs_write | 0x401000 0x402000" },
	{ LOCK_A, F_MUTEX, "__mutex_lock pipe_read vfs_read | 0x401000" },
	{ LOCK_B, F_READ, "rwsem_down_read_slowpath down_read do_user_addr_fault | 0x403000" },
	{ LOCK_B, F_WRITE, "rwsem_down_write_slowpath down_write_killable vm_mmap_pgoff" },
	{ LOCK_C, F_SPIN, "queued_spin_lock_slowpath _raw_spin_lock shmem_fault" },
	{ LOCK_C + 64, F_RT, "rtlock_slowlock_locked rt_spin_lock unix_stream_sendmsg" },
};

struct task {
	uint64_t waits_for; /* or 0 */
	unsigned cpu;
	bool may_lose;
};

/* Mostly a task begins a wait or ends one. Now and then something gets in the way. */
static void take_step(struct scenario *s, uint64_t *random, struct task *task, uint64_t now)
{
	unsigned roll = random_below(random, 200), kind = random_below(random, ARRAY_SIZE(kinds));

	if (roll == 0 && task->may_lose) {
		emit_lost(s, now, 1 + kind);
	} else if (roll < 6) {
		emit_comm(s, now, textf("name-%u", kind));
	} else if (roll < 30) {
		emit_cpu_switch(s, now, roll % 3, 0, 0);
	} else if (task->waits_for && roll > 36) {
		emit_end_ret(s, now, task->waits_for, roll % 20 ? 0 : -4);
		task->waits_for = 0;
	} else {
		in_stack(s, kinds[kind].stack);
		emit_begin(s, now, kinds[kind].address, kinds[kind].flags);
		task->waits_for = kinds[kind].address;
	}
}

/*
 * A killed recorder's file is whole up to each CPU's last record, so these come after the story.
 * The writer puts records of equal times in one ring, so every ring gets one of each CPU.
 */
static void end_story(struct scenario *s, uint64_t now)
{
	as_task(s, 99, 99);
	for (unsigned i = 0; i < CPUS * CPUS; i++) {
		on_cpu(s, (i / CPUS + i) % CPUS);
		emit_comm(s, now + 1 + i / CPUS, "last");
	}
}

/*
 * In half of the stories some records share a time, so that the order among equals matters. The
 * writer moves those between rings, which would move the start of a loss; so the others have
 * losses.
 */
static struct scenario *random_story(uint64_t seed, unsigned steps)
{
	struct scenario *s = scenario_new(NULL);
	struct task tasks[TASKS] = { 0 };
	uint64_t now = NS_PER_S;

	for (size_t i = 0; i < TASKS; i++)
		tasks[i].may_lose = seed % 2;
	for (unsigned step = 0; step < steps; step++) {
		unsigned index = random_below(&seed, TASKS);
		int32_t tid = index ? 100 + index : 0;

		if (!random_below(&seed, 8))
			tasks[index].cpu = random_below(&seed, CPUS);
		now += tasks->may_lose || random_below(&seed, 10) ? 1 + random_below(&seed, 100000)
								  : 0;
		on_cpu(s, tasks[index].cpu);
		as_task(s, tid / 4 * 4, tid);
		take_step(s, &seed, &tasks[index], now);
	}
	end_story(s, now);
	return s;
}

/* The parts of the report that do not describe the file. */
static json_t *result_of(const struct run *run)
{
	json_t *report;

	assert_status(run, 0);
	report = json_of(run);
	return json_pack("{sOsO}", "waits", value_at(report, "waits"), "rows",
			 value_at(report, "rows"));
}

static void assert_same(json_t *expected, const struct run *run, const char *what)
{
	json_t *result = result_of(run);

	if (!json_equal(expected, result)) {
		json_dump_file(expected, "expected", JSON_INDENT(1));
		json_dump_file(result, "result", JSON_INDENT(1));
		fail_with("%s gives another result: %s\n%s", what, run->command,
			  run_shell("diff -u expected result | head -n 60")->out);
	}
	json_decref(result);
}

/* Seeds take the sample layouts, byte orders and thread counts in turn, so each form meets each. */
static struct layout variant_of(size_t form, unsigned seed)
{
	const uint64_t sample_types[] = { SAMPLES_USUAL, SAMPLES_BY_ID, SAMPLES_WITH_EVERYTHING };
	struct layout layout = forms[form];

	layout.sample_type = sample_types[(seed + form) % 3];
	layout.big_endian = (seed + form) % 2;
	return layout;
}

static void try_every_form(unsigned seed, bool narrow)
{
	struct scenario *s = random_story(seed, STEPS);
	json_t *expected;

	s->layout.narrow = narrow;
	expected = result_of(run_plockan(QUESTION " -j 1 %s", scenario_save(s)));
	assert_true(int_at(expected, "waits.completed") > STEPS / 10);
	for (size_t form = 0; form < ARRAY_SIZE(forms); form++) {
		s->layout = variant_of(form, seed);
		s->layout.narrow = narrow;
		assert_same(expected,
			    run_plockan(QUESTION " -j %u %s", 1 + seed / 2 % 3, scenario_save(s)),
			    textf("seed %u as %s", seed, forms[form].name));
	}
	json_decref(expected);
	scenario_free(s);
}

static void every_form_gives_one_result(UNUSED void **state)
{
	for (unsigned seed = 0; seed < SEEDS; seed++)
		try_every_form(seed, false);
}

static void so_does_every_form_from_a_32_bit_machine(UNUSED void **state)
{
	try_every_form(SEEDS, true);
	try_every_form(SEEDS + 1, true);
}

static void standard_input_gives_what_the_file_does(UNUSED void **state)
{
	struct scenario *s = random_story(SEEDS + 2, STEPS);
	json_t *expected = result_of(run_plockan(QUESTION " %s", scenario_save(s)));

	for (size_t form = 0; form < ARRAY_SIZE(forms); form++) {
		const char *path;

		if (forms[form].container == CONTAINER_DIRECTORY)
			continue;
		s->layout = forms[form];
		path = scenario_save(s);
		assert_same(expected,
			    run_shell("cat %s | \"$PLOCKAN\" " QUESTION
				      " - --kallsyms \"$(dirname %s)/kallsyms\"",
				      path, path),
			    forms[form].name);
	}
	json_decref(expected);
	scenario_free(s);
}

/* Tasks are in system calls together, each of which waits twice and returns on any CPU. */
static struct scenario *system_calls(uint64_t seed, bool deferred)
{
	static const char *const user_frames[] = { "0x401000 0x402000", "0x403000", "0x404000" };
	struct scenario *s = scenario_new(&forms[0]);

	for (uint64_t call = 1; call <= STEPS / 4; call++) {
		const char *frames = user_frames[random_below(&seed, ARRAY_SIZE(user_frames))];
		uint64_t now = call * 1000;

		as_task(s, 100, 100 + call % TASKS);
		in_stack(s, textf("__mutex_lock pipe_write | %s", frames));
		defer_user_stack(s, deferred ? call : 0);
		for (int i = 0; i < 2; i++, now += 3000) {
			on_cpu(s, random_below(&seed, CPUS));
			emit_wait(s, now, now + random_below(&seed, 2900), LOCK_A, F_MUTEX);
		}
		on_cpu(s, random_below(&seed, CPUS));
		if (deferred)
			emit_deferred(s, now, call, frames);
	}
	end_story(s, NS_PER_MS);
	return s;
}

static void deferred_user_frames_give_the_same_stacks(UNUSED void **state)
{
	struct scenario *direct = system_calls(SEEDS, false), *deferred = system_calls(SEEDS, true);
	json_t *expected = result_of(run_plockan(QUESTION " %s", scenario_save(direct)));

	assert_contains(text_at(expected, "rows[0].stack"), ";0x40");
	for (size_t form = 0; form < ARRAY_SIZE(forms); form++) {
		deferred->layout = variant_of(form, 0);
		assert_same(expected, run_plockan(QUESTION " %s", scenario_save(deferred)),
			    forms[form].name);
	}
	json_decref(expected);
	scenario_free(direct);
	scenario_free(deferred);
}

/* A digest of the timed records, in the order in which they are handed out. */
static uint64_t digest_of(const char *path, struct perf_reader_options options)
{
	struct error err;
	struct perf_reader *reader = perf_reader_open(path, &options, &err);
	struct perf_batch batch;
	uint64_t digest = 0;
	int more = -1;

	while (reader && (more = perf_reader_next(reader, &batch, &err)) > 0)
		for (const struct perf_record *at; batch.count-- && (at = batch.items++->record);) {
			if (!at->time_ns)
				continue;
			digest ^=
				at->time_ns + ((uint64_t)at->tid << 48) + (at->type << 8) + at->cpu;
			digest = random_next(&digest);
		}
	if (more < 0)
		fail_with("%s", err.message);
	perf_reader_free(reader);
	return digest;
}

static void the_order_survives_any_shortage_of_memory(UNUSED void **state)
{
	static const size_t budgets[] = { 1, 65536, 0 };
	struct scenario *s = random_story(SEEDS + 3, 20 * STEPS);
	uint64_t expected = digest_of(scenario_save(s), (struct perf_reader_options){ 0 });

	for (size_t form = 0; form < ARRAY_SIZE(forms); form++) {
		const char *path;

		s->layout = forms[form];
		s->layout.chunk_bytes = 5000;
		path = scenario_save(s);
		for (size_t i = 0; i < ARRAY_SIZE(budgets); i++) {
			struct perf_reader_options options = { .memory = budgets[i],
							       .threads = 1 + (form + i) % 3 };

			if (digest_of(path, options) != expected)
				fail_with("%s is out of order with %zu bytes and %u threads",
					  forms[form].name, options.memory, options.threads);
		}
	}
	scenario_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_gives_one_result),
		cmocka_unit_test(so_does_every_form_from_a_32_bit_machine),
		cmocka_unit_test(standard_input_gives_what_the_file_does),
		cmocka_unit_test(deferred_user_frames_give_the_same_stacks),
		cmocka_unit_test(the_order_survives_any_shortage_of_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
