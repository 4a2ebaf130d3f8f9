/* `report --save`, and `report` on summaries. */
#include "tests/support/scenario.h"
#include "tests/support/test.h"

#define SMALL testdata("x86-7.3-d/sysfs-after.data")
#define SAMPLE testdata("summaries/version-1.summary")

static void assert_same_member(json_t *a, json_t *b, const char *key, const char *what)
{
	if (!json_equal(value_at(a, "%s", key), value_at(b, "%s", key)))
		fail_with("%s: \"%s\" differs between the capture and its summary", what, key);
}

static void check_round_trip(const char *path, const char *options)
{
	json_t *direct = plockan_json("report %s %s", options, path);
	json_t *saved = plockan_json("report %s saved", options);
	const char *const keys[] = { "recordings", "waits", "total", "rows" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		assert_same_member(direct, saved, keys[i], path);
}

static void check_captures(const struct capture *capture)
{
	for (; capture->path; capture++) {
		if (!capture->waits)
			continue;
		plockan_text("report --save saved %s", capture->path);
		check_round_trip(capture->path, "--by lock,caller,type,thread,cgroup,holder");
	}
}

static void a_summary_reports_as_its_capture_does(UNUSED void **state)
{
	check_captures(testdata_captures());
}

static void stacks_filters_and_user_locks_survive(UNUSED void **state)
{
	const char *const paths[] = { testdata("x86-7.3-full/full.data"),
				      testdata("x86-7.3-c/futex.data"),
				      testdata("x86-7.3-lockdep/lockdep-all-zstd.data") };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		plockan_text("report --save saved %s", paths[i]);
		check_round_trip(paths[i], "--by lock -v");
		check_round_trip(paths[i], "--by class,process -Y rwsem:W,futex,mutex");
	}
}

static void locks_are_named_when_the_summary_is_read(void **state)
{
	struct scenario *s = *state;

	in_stack(s, "__mutex_lock mutex_lock my_driver_poll");
	emit_wait(s, 100, 200, LOCK_A, F_MUTEX);
	plockan_text("report --save saved %s", scenario_save(s));
	assert_true(null_at(plockan_json("report saved"), "rows[0].name"));
	run_shell("printf 'plockan-rules 1\\nlock my_lock mutex\\nin my_driver_*\\n' >rules");
	assert_string_equal(text_at(plockan_json("report --rules rules saved"), "rows[0].name"),
			    "my_lock");
	assert_string_equal(
		text_at(plockan_json("diff --rules rules saved saved"), "rows[0].class"),
		"my_lock");
}

static void recordings_merge_by_class_and_by_host(void **state)
{
	struct scenario *s = *state;

	in_stack(s, "__mutex_lock mutex_lock pipe_read");
	s->hostname = "alpha";
	emit_wait(s, 100, 200, LOCK_A, F_MUTEX);
	plockan_text("report --save alpha %s", scenario_save(s));
	s->hostname = "beta";
	emit_wait(s, 300, 350, LOCK_B, F_MUTEX);

	const char *beta = scenario_save(s);
	json_t *report = plockan_json("report --by class alpha %s", beta);

	assert_int_equal(count_at(report, "rows"), 1);
	assert_int_equal(int_at(report, "rows[0].wait_total_ns"), 250);
	assert_int_equal(int_at(report, "rows[0].locks"), 3);
	report = plockan_json("report --by host alpha %s", beta);
	assert_int_equal(int_at(row_where(report, "rows", "host", "alpha"), "wait_total_ns"), 100);
	assert_int_equal(int_at(row_where(report, "rows", "host", "beta"), "wait_total_ns"), 150);
}

static void merging_is_associative_to_the_byte(UNUSED void **state)
{
	plockan_text("report --save a %s", SMALL);
	plockan_text("report --save b %s", testdata("x86-7.3-e/midrun.data"));
	plockan_text("report --save ab a b");
	plockan_text("report --save bc b %s", SAMPLE);
	plockan_text("report --save left ab %s", SAMPLE);
	plockan_text("report --save right %s bc", SMALL);
	assert_status(run_shell("cmp left right"), 0);
	assert_status(run_shell("cat a bc | \"$PLOCKAN\" report --save - - | cmp left"), 0);
}

/* As plockan-summary(5) shows it, but on this machine only. */
static void gnu_parallel_does_the_work(UNUSED void **state)
{
	needs_program("parallel");

	const char *captures = textf("%s %s", SMALL, testdata("x86-6.1/mmap.data"));

	assert_status(run_shell("HOME=$PWD parallel -k -S : \"$PLOCKAN\" report --save - {} ::: %s "
				">fleet",
				captures),
		      0);
	assert_string_equal(plockan_text("report --by host,class fleet"),
			    plockan_text("report --by host,class %s", captures));
}

/* The sample is of x86-7.3-e/midrun.data. Never save it again: it stands for users' old files. */
static void version_1_is_still_read(UNUSED void **state)
{
	json_t *report = plockan_json("report --by class %s", SAMPLE);
	json_t *now = plockan_json("report --by class %s", testdata("x86-7.3-e/midrun.data"));

	assert_string_equal(text_at(report, "rows[0].class"), "mmap_lock");
	assert_int_equal(int_at(report, "waits.open"), 5);
	assert_same_member(report, now, "waits", SAMPLE);
	assert_same_member(report, now, "total", SAMPLE);
	assert_int_equal(int_at(report, "rows[0].wait_p99_ns"), int_at(now, "rows[0].wait_p99_ns"));
}

static void newer_and_damaged_summaries_are_refused_by_name(UNUSED void **state)
{
	run_shell("{ printf 'PLOCKSUM\\2'; tail -c +10 %s; } >newer", SAMPLE);
	run_shell("head -c 5000 %s >cut; { cat cut; printf xy; tail -c +5003 %s; } >changed",
		  SAMPLE, SAMPLE);
	assert_refused(run_plockan("report %s newer", SAMPLE), "newer: a summary of version 2");
	assert_refused(run_plockan("diff %s cut", SAMPLE), "cut: a damaged summary");
	assert_refused(run_plockan("report --save merged changed"), "changed: a damaged summary");
	assert_status(run_shell("test -e merged"), 1);
}

static void what_needs_a_capture_is_refused(UNUSED void **state)
{
	const char *const options[] = { "--time",  "-C",	 "--min-wait",
					"--worst", "--kallsyms", "--reducer" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		assert_refused(run_plockan("report %s 1 %s", options[i], SAMPLE), options[i]);
	assert_refused(run_plockan("report --by cpu %s", SAMPLE), "--by cpu");
	assert_refused(run_plockan("info %s", SAMPLE), "summary");
	assert_refused(run_plockan("report --save x -L d_lock %s", SMALL), "--save");
	assert_refused(run_plockan("report --save x --format json %s", SMALL), "--save");
	plockan_text("report --save own %s", SMALL);
	assert_refused(run_plockan("report --save own own"), "own");
	plockan_text("report --save no-locks %s", testdata("x86-7.3-c/switch.data"));
	assert_refused(run_plockan("report no-locks"), "has no lock events");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_summary_reports_as_its_capture_does),
		cmocka_unit_test(stacks_filters_and_user_locks_survive),
		scenario_test(locks_are_named_when_the_summary_is_read),
		scenario_test(recordings_merge_by_class_and_by_host),
		cmocka_unit_test(merging_is_associative_to_the_byte),
		cmocka_unit_test(gnu_parallel_does_the_work),
		cmocka_unit_test(version_1_is_still_read),
		cmocka_unit_test(newer_and_damaged_summaries_are_refused_by_name),
		cmocka_unit_test(what_needs_a_capture_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
