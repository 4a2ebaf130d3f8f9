/* `diff` on generated recordings, whose figures are known. */
#include <sys/stat.h>

#include "tests/support/scenario.h"
#include "tests/support/test.h"

#define PIPE_READ "__mutex_lock mutex_lock pipe_read vfs_read"
#define PIPE_WRITE "__mutex_lock mutex_lock pipe_write vfs_write"
#define DRIVER "queued_spin_lock_slowpath _raw_spin_lock my_driver_poll"

/* Every millisecond, each of these waits once, one after another. */
struct habit {
	const char *stack;
	unsigned us;
};

struct load {
	struct habit habits[3];
	unsigned ms; /* 0 means 100 */
	unsigned cpus;
	uint64_t lock_offset;
	const char *host;
	bool loses, hangs, no_kallsyms;
};

static void emit_habits(struct scenario *s, const struct load *load, uint64_t now)
{
	for (size_t i = 0; i < ARRAY_SIZE(load->habits) && load->habits[i].stack; i++) {
		const struct habit *habit = &load->habits[i];
		bool spins = strstr(habit->stack, "spin");

		in_stack(s, habit->stack);
		emit_wait(s, now, now + habit->us * NS_PER_US,
			  (spins ? LOCK_B : LOCK_A) + load->lock_offset, spins ? F_SPIN : F_MUTEX);
		now += habit->us * NS_PER_US;
	}
}

/* Each starts at another time, as real recordings do. */
static const char *record(struct load load)
{
	static unsigned made;
	struct scenario *s = scenario_new(NULL);
	const char *directory = textf("run%u", ++made);
	uint64_t start = made * NS_PER_S, ms = load.ms ? load.ms : 100;

	s->cpus = load.cpus ? load.cpus : s->cpus;
	s->hostname = load.host;
	s->no_kallsyms = load.no_kallsyms;
	declare_lock_events(s);
	emit_comm(s, start, "worker");
	if (load.loses)
		emit_lost(s, start, 50);
	if (load.hangs) {
		as_task(s, 100, 101);
		emit_begin(s, start, LOCK_C, F_MUTEX);
		as_task(s, 100, 100);
	}
	for (uint64_t i = 0; i < ms; i++)
		emit_habits(s, &load, start + i * NS_PER_MS);
	emit_comm(s, start + ms * NS_PER_MS, "worker");
	assert_int_equal(mkdir(directory, 0777), 0);
	scenario_save_as(s, directory, "perf.data");
	scenario_free(s);
	return textf("%s/perf.data", directory);
}

static const char *pipe_run(unsigned us)
{
	return record((struct load){ .habits = { { PIPE_READ, us } } });
}

static const char *first_verdict(const char *options, const char *before, const char *after)
{
	return text_at(plockan_json("diff %s %s %s", options, before, after), "rows[0].verdict");
}

static void a_row_has_both_sides_and_the_callers_behind_its_change(UNUSED void **state)
{
	const char *before =
		record((struct load){ .habits = { { PIPE_READ, 50 }, { PIPE_WRITE, 10 } } });
	const char *after = record((struct load){
		.habits = { { PIPE_READ, 50 }, { PIPE_WRITE, 250 } }, .lock_offset = 0x4000 });
	json_t *diff = plockan_json("diff %s %s", before, after), *row = value_at(diff, "rows[0]");

	assert_int_equal(count_at(diff, "rows"), 1);
	assert_string_equal(text_at(row, "verdict"), "worse");
	assert_int_equal(real_at(row, "before_wait"), 60 * NS_PER_MS);
	assert_int_equal(real_at(row, "after_wait"), 300 * NS_PER_MS);
	assert_int_equal(real_at(row, "after_count"), 2000);
	assert_int_equal(int_at(row, "after_contended"), 200);
	assert_int_equal(int_at(row, "after_wait_total_ns"), 30 * NS_PER_MS);
	assert_int_equal(int_at(row, "before_wait_max_ns"), 50 * NS_PER_US);
	assert_in_range(int_at(row, "after_wait_p99_ns"), 245 * NS_PER_US, 250 * NS_PER_US);
	assert_string_equal(text_at(row, "callers[0].caller"), "pipe_write");
	assert_false(bool_at(diff, "method.run_noise_measured"));
	assert_int_equal(count_at(diff, "warnings"), 0);
	assert_contains(plockan_text("diff %s %s", before, after), "callers  pipe_write +240 ms\n");
	assert_contains(plockan_text("diff %s %s --format folded", before, after),
			"vfs_write;pipe_write;pipe_inode_info.mutex 10000000 250000000\n");
}

static void rows_match_across_offsets_suffixes_and_architectures(UNUSED void **state)
{
	const char *before = record((struct load){
		.habits = { { "__mutex_lock mutex_lock frob.isra.0+0x20 __x64_sys_read", 50 } } });
	const char *after = record((struct load){
		.habits = { { "__mutex_lock.constprop.0 frob+0x44 __arm64_sys_read", 50 } },
		.lock_offset = 64 });
	const char *const keys[] = { "class", "caller", "stack", "type", "comm", "class,stack" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		json_t *diff = plockan_json("diff --by %s %s %s", keys[i], before, after);

		assert_int_equal(count_at(diff, "rows"), 1);
		assert_true(null_at(diff, "rows[0].presence"));
		assert_int_equal(real_at(diff, "rows[0].wait_change"), 0);
	}
	assert_string_equal(
		text_at(plockan_json("diff --by stack %s %s", before, after), "rows[0].stack"),
		"frob;sys_read");
}

static void rows_come_and_go_largest_change_first(UNUSED void **state)
{
	const char *before = pipe_run(100),
		   *after = record((struct load){ .habits = { { DRIVER, 40 } } });
	json_t *diff = plockan_json("diff %s %s", before, after);

	assert_string_equal(text_at(diff, "rows[0].presence"), "vanished");
	assert_string_equal(text_at(diff, "rows[0].verdict"), "better");
	assert_true(null_at(diff, "rows[0].after_wait_max_ns"));
	assert_string_equal(text_at(diff, "rows[1].presence"), "new");
	assert_string_equal(text_at(diff, "rows[1].verdict"), "worse");
	assert_status(run_plockan("diff --check -E 1 %s %s", before, after), 1);
}

static void a_capture_without_contention_is_a_side(UNUSED void **state)
{
	const char *calm = record((struct load){ 0 }), *busy = pipe_run(100);

	assert_string_equal(first_verdict("", calm, busy), "worse");
	assert_string_equal(first_verdict("", busy, calm), "better");
	assert_contains(plockan_text("diff --check %s %s", calm, calm), "no waits on either side");
	assert_contains(plockan_text("diff --format csv %s %s", calm, calm), "class,verdict,");
}

static void a_saturated_lock_shows_in_totals_and_per_unit_of_work(UNUSED void **state)
{
	const char *before = pipe_run(900);
	const char *after = record((struct load){ .habits = { { PIPE_READ, 900 } }, .ms = 300 });
	const struct run *run = run_plockan("diff --check %s %s", before, after);

	assert_status(run, 0);
	assert_contains(run->err, "durations differ: 100 ms before, 300 ms after");
	assert_contains(run->err, "the wait changes by +200% in total and by +0% per second");
	assert_string_equal(first_verdict("--totals", before, after), "worse");
	assert_string_equal(first_verdict("--work 10,10", before, after), "worse");
	assert_string_equal(first_verdict("--work 10,30", before, after), "no-evidence");
	assert_string_equal(first_verdict("--work 10,1e2", before, after), "better");
}

static void each_threshold_can_withhold_a_verdict(UNUSED void **state)
{
	const char *before =
		record((struct load){ .habits = { { PIPE_READ, 500 }, { DRIVER, 20 } } });
	const char *after =
		record((struct load){ .habits = { { PIPE_READ, 500 }, { DRIVER, 60 } } });
	static const char *const cases[][2] = {
		{ "--min-change 250", "small-change" },
		{ "--min-share 10%", "small-share" },
		{ "--min-time 41ms", "small-time" },
		{ "--alpha 1e-100", "undecided" },
	};

	assert_status(run_plockan("diff --check %s %s", before, after), 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json_t *diff = plockan_json("diff --check %s %s %s", cases[i][0], before, after);

		assert_string_equal(text_at(diff, "rows[0].reason"), cases[i][1]);
	}
}

static void several_runs_are_judged_by_their_spread(UNUSED void **state)
{
	const char *before = textf("%s %s %s --vs", pipe_run(100), pipe_run(103), pipe_run(98));
	const char *steady = textf("%s %s %s", pipe_run(130), pipe_run(127), pipe_run(133));
	const char *noisy = textf("%s %s %s", pipe_run(80), pipe_run(600), pipe_run(150));
	json_t *diff = plockan_json("diff %s %s", before, steady);

	assert_string_equal(text_at(diff, "rows[0].verdict"), "worse");
	assert_true(bool_at(diff, "method.run_noise_measured"));
	assert_int_equal(real_at(diff, "rows[0].after_wait"), 130 * NS_PER_MS);
	assert_string_equal(text_at(plockan_json("diff %s %s", before, noisy), "rows[0].reason"),
			    "noise");
	assert_string_equal(first_verdict("--work 100,103,98,130,127,133", before, steady),
			    "no-evidence");
}

static const char *on_host(const char *host, unsigned us)
{
	return record((struct load){ .habits = { { PIPE_READ, us } }, .host = host });
}

static void each_host_is_compared_with_itself(UNUSED void **state)
{
	json_t *diff = plockan_json("diff --by host %s %s --vs %s %s %s", on_host("a", 100),
				    on_host("b", 10), on_host("a", 100), on_host("b", 50),
				    on_host("c", 500));

	assert_string_equal(text_at(row_where(diff, "rows", "host", "a"), "verdict"),
			    "no-evidence");
	assert_string_equal(text_at(row_where(diff, "rows", "host", "b"), "verdict"), "worse");
	assert_int_equal(real_at(row_where(diff, "rows", "host", "b"), "after_wait"),
			 50 * NS_PER_MS);
	assert_string_equal(text_at(row_where(diff, "rows", "host", "c"), "reason"), "one-sided");
}

/* The slow host has one run before and three after, which says nothing of how it changed. */
static void headline_by_host_is_the_sum_of_the_rows_and_of_the_stacks(UNUSED void **state)
{
	const char *line =
		textf("%s %s %s %s --vs %s %s %s %s", on_host("a", 100), on_host("a", 100),
		      on_host("a", 100), on_host("b", 800), on_host("a", 100), on_host("b", 600),
		      on_host("b", 600), on_host("b", 600));
	json_t *diff = plockan_json("diff --by host,class %s", line);

	assert_int_equal(real_at(diff, "before.wait") + 0.5, 900 * NS_PER_MS);
	assert_int_equal(real_at(diff, "after.wait") + 0.5, 700 * NS_PER_MS);
	assert_int_equal(count_at(row_where(diff, "rows", "host", "b"), "before_runs"), 1);
	assert_contains(plockan_text("diff --by host,class --format html %s", line), "\"-22%\"");
}

static const char *timed_run(unsigned us, unsigned ms)
{
	return record((struct load){ .habits = { { PIPE_READ, us } }, .ms = ms });
}

static void totals_and_rates_are_held_against_each_other_as_means(UNUSED void **state)
{
	const char *before = textf("%s %s", timed_run(100, 100), timed_run(300, 300));

	/* The mean rate is 200 us a millisecond on both sides; pooled, it would fall by a fifth. */
	assert_contains(
		run_plockan("diff %s --vs %s %s", before, timed_run(200, 400), timed_run(200, 400))
			->err,
		"by +60% in total and by +0% per second");

	/* Both rise, though only one by more than --min-change. */
	assert_lacks(run_plockan("diff %s %s", timed_run(100, 100), timed_run(140, 130))->err,
		     "disagree");
}

static void long_warning_keeps_its_end_on_the_page(UNUSED void **state)
{
	const char *path = textf("%0200d/%0200d", 1, 2);

	run_shell("mkdir -p %s; cp $(dirname %s)/* %s", path, pipe_run(100), path);
	assert_contains(plockan_text("diff --format html %s/perf.data %s/perf.data --vs %s", path,
				     path, pipe_run(100)),
			"is counted each time");
}

static void a_window_has_its_own_duration(UNUSED void **state)
{
	json_t *diff = plockan_json("diff --time 50%%-100%% %s %s", pipe_run(100), pipe_run(300));

	assert_int_equal(int_at(diff, "before.mean_duration_ns"), 50 * NS_PER_MS);
	assert_int_equal(real_at(diff, "rows[0].before_wait"), 100 * NS_PER_MS);
	assert_string_equal(text_at(diff, "rows[0].verdict"), "worse");
}

static void what_makes_sides_unlike_is_warned_of(UNUSED void **state)
{
	const char *before = pipe_run(100);
	const char *after = record((struct load){
		.habits = { { PIPE_READ, 100 } }, .cpus = 8, .loses = true, .hangs = true });
	const struct run *run = run_plockan("diff %s %s", before, after);

	assert_contains(run->err, "the CPU counts differ");
	assert_contains(run->err, "after: 19.9% of the records were lost");
	assert_contains(run->err, "after: 100 ms of waiting had not ended");
	assert_contains(plockan_text("diff --format markdown %s %s", before, after),
			"| Warning | the CPU counts differ");
	assert_string_equal(run_plockan("diff -q %s %s", before, after)->err, "");
	assert_status(run_plockan("diff --strict %s %s", before, after), 3);
	assert_contains(run_plockan("diff %s %s --vs %s", before, before, after)->err,
			"given more than once");
}

static void missing_symbols_make_no_regression(UNUSED void **state)
{
	const char *named = pipe_run(100);
	const char *bare =
		record((struct load){ .habits = { { PIPE_READ, 100 } }, .no_kallsyms = true });
	json_t *diff = plockan_json("diff --check %s %s", named, bare);

	assert_int_equal(count_at(diff, "rows"), 1);
	assert_string_equal(text_at(diff, "rows[0].class"), "unnamed mutex");
	assert_refused(run_plockan("diff --by caller %s %s", named, bare), "--by caller needs");
	diff = plockan_json("diff --after-kallsyms $(dirname %s)/kallsyms %s %s", named, named,
			    bare);
	assert_string_equal(text_at(diff, "rows[0].class"), "pipe_inode_info.mutex");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_row_has_both_sides_and_the_callers_behind_its_change),
		cmocka_unit_test(rows_match_across_offsets_suffixes_and_architectures),
		cmocka_unit_test(rows_come_and_go_largest_change_first),
		cmocka_unit_test(a_capture_without_contention_is_a_side),
		cmocka_unit_test(a_saturated_lock_shows_in_totals_and_per_unit_of_work),
		cmocka_unit_test(each_threshold_can_withhold_a_verdict),
		cmocka_unit_test(several_runs_are_judged_by_their_spread),
		cmocka_unit_test(each_host_is_compared_with_itself),
		cmocka_unit_test(headline_by_host_is_the_sum_of_the_rows_and_of_the_stacks),
		cmocka_unit_test(totals_and_rates_are_held_against_each_other_as_means),
		cmocka_unit_test(long_warning_keeps_its_end_on_the_page),
		cmocka_unit_test(a_window_has_its_own_duration),
		cmocka_unit_test(what_makes_sides_unlike_is_warned_of),
		cmocka_unit_test(missing_symbols_make_no_regression),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
