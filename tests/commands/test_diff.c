/* `diff` on real recordings. */
#include "tests/support/test.h"

#define SLOW testdata("x86-7.3-d/sysfs-before.data")
#define FAST testdata("x86-7.3-d/sysfs-after.data")
#define SLOW_AGAIN testdata("x86-7.3-c/sysfs-before2.data")

static void assert_no_verdict(json_t *diff)
{
	assert_null(find_row(diff, "rows", "verdict", "worse"));
	assert_null(find_row(diff, "rows", "verdict", "better"));
}

static void opening_from_a_directory_makes_the_dentry_lock_better(UNUSED void **state)
{
	json_t *diff = plockan_json("diff --check %s %s", SLOW, FAST);

	assert_string_equal(text_at(diff, "rows[0].class"), "d_lock");
	assert_string_equal(text_at(diff, "rows[0].verdict"), "better");
	assert_int_equal(int_at(diff, "before.contended"), 1841);
	assert_int_equal(int_at(diff, "after.contended"), 137);
	assert_int_equal(sum_of(diff, "rows", "after_contended"),
			 sum_of(plockan_json("report --by class %s", FAST), "rows", "contended"));
	assert_status(run_plockan("diff --check %s %s", FAST, SLOW), 1);
	assert_status(run_plockan("diff %s %s", FAST, SLOW), 0);
}

static void the_same_load_on_another_boot_has_no_verdict(UNUSED void **state)
{
	const char *const options[] = { "", "--totals", "--by caller", "--by stack", "--by type" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		assert_no_verdict(
			plockan_json("diff --check %s %s %s", options[i], SLOW, SLOW_AGAIN));
		assert_no_verdict(
			plockan_json("diff --check %s %s %s", options[i], SLOW_AGAIN, SLOW));
	}
}

static void a_capture_against_itself_has_no_verdict(UNUSED void **state)
{
	json_t *diff =
		plockan_json("diff --min-change 0 --min-share 0 --alpha 1 %s %s", SLOW, SLOW);

	assert_int_not_equal(count_at(diff, "rows"), 0);
	assert_no_verdict(diff);
}

/* These are separate runs of one command, in different containers. */
static void equal_runs_have_no_verdict_in_any_pair(UNUSED void **state)
{
	const char *const forms[] = { "pipe",	 "pipe-zstd",	 "zstd",
				      "threads", "threads-zstd", "nocallchain" };

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		plockan_text("report --save %zu %s", i,
			     testdata(textf("x86-7.3-b/%s.data", forms[i])));
		for (size_t j = 0; j < i; j++)
			assert_no_verdict(plockan_json("diff %zu %zu", i, j));
	}
	assert_no_verdict(plockan_json("diff 0 1 --vs 2 3 4"));
}

static void mmap_lock_is_one_row_across_architectures(UNUSED void **state)
{
	json_t *diff = plockan_json("diff %s %s", testdata("x86-6.1/mmap.data"),
				    testdata("arm64-6.12/mmap.data"));
	json_t *row = row_where(diff, "rows", "class", "mmap_lock");

	assert_true(real_at(row, "before_wait") > 0.95 * real_at(diff, "before.wait"));
	assert_true(real_at(row, "after_wait") > 0.95 * real_at(diff, "after.wait"));
}

static void a_diff_of_summaries_is_the_diff_of_their_captures(UNUSED void **state)
{
	const char *const options[] = { "", "--format json --by class,stack,comm",
					"--format csv -L d_lock --by caller",
					"--format markdown --totals", "--format folded" };

	plockan_text("report --save fast %s", FAST);
	plockan_text("report --save slow %s %s", SLOW, SLOW_AGAIN);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		const struct run *run = run_plockan("diff %s fast slow", options[i]);
		const struct run *direct =
			run_plockan("diff %s %s --vs %s %s", options[i], FAST, SLOW, SLOW_AGAIN);

		assert_contains(run->out, "dput");
		assert_string_equal(run->out, direct->out);
		assert_string_equal(run->err, direct->err);
	}
}

static void switches_and_trace_are_compared(UNUSED void **state)
{
	const char *plain = testdata("x86-7.3-c/switch.data");
	const char *traced = testdata("etm-generated/wrong-ids.data");
	json_t *diff = plockan_json("diff --totals %s %s", plain, traced);

	assert_true(real_at(diff, "before.switches") >= 1031 + 794 + 960 + 770);
	assert_true(real_at(diff, "before.preemptions") > 0);
	assert_true(null_at(diff, "before.unmatched_packets"));
	assert_int_equal(real_at(diff, "after.conflicts"), 7);
	assert_contains(text_at(diff, "warnings[0]"), "the events differ");
	assert_contains(plockan_text("diff %s %s", traced, traced),
			"trace packets of no known thread");
	assert_refused(run_plockan("diff --check %s %s", plain, plain), "has no lock events");
	assert_refused(run_plockan("diff %s %s", SLOW, plain), "has no lock events");
}

static void idle_futex_waits_are_left_out_unless_asked_for(UNUSED void **state)
{
	const char *futex = testdata("x86-7.3-c/futex.data");

	assert_lacks(plockan_text("diff %s %s", futex, futex), "thread join");
	assert_contains(plockan_text("diff -Y futex %s %s", futex, futex), "thread join");
}

static void unlike_recordings_of_one_load_match(UNUSED void **state)
{
	const char *lockdep = shared_path("captures/x86-7.3-lockdep/lockdep-mmap.data");
	const char *contention = shared_path("captures/x86-7.3-lockdep/contention.data");

	assert_refused(run_plockan("diff %s %s", lockdep, contention), "only lockdep's events");

	json_t *diff = plockan_json("diff %s %s", shared_path("captures/x86-7.3-c/futex.data"),
				    shared_path("captures/x86-7.3-c/futex-pie.data"));
	assert_int_equal(count_at(diff, "rows"), 2);
	assert_no_verdict(diff);
}

static void what_cannot_apply_is_refused(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "s", "give BEFORE and AFTER" },
		{ "s s s", "--vs" },
		{ "--vs s s", "each side" },
		{ "s s --vs", "each side" },
		{ "s --vs s --vs s", "only two sides" },
		{ "- -", "only once" },
		{ "s missing", "missing" },
		{ "-i s s s", "-i" },
		{ "--by lock s s", "lock" },
		{ "--by caller --format folded s s", "--by" },
		{ "--work 1 s s", "each side" },
		{ "--work 0,1 s s", "'0'" },
		{ "--work nan,1 s s", "'nan'" },
		{ "--work 1,1 --totals s s", "--totals" },
		{ "--min-change -5 s s", "percentage" },
		{ "--min-share 101 s s", "100%" },
		{ "--alpha 0 s s", "--alpha" },
		{ "--min-wait 1ms s s", "--min-wait" },
		{ "--after-vmlinux x s s", "vmlinux" },
	};

	plockan_text("report --save s %s", FAST);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(run_plockan("diff %s </dev/null", cases[i][0]), cases[i][1]);
	assert_refused(run_plockan("diff --time 1,2 %s %s", FAST, FAST), "nothing within --time");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(opening_from_a_directory_makes_the_dentry_lock_better),
		cmocka_unit_test(the_same_load_on_another_boot_has_no_verdict),
		cmocka_unit_test(a_capture_against_itself_has_no_verdict),
		cmocka_unit_test(equal_runs_have_no_verdict_in_any_pair),
		cmocka_unit_test(mmap_lock_is_one_row_across_architectures),
		cmocka_unit_test(a_diff_of_summaries_is_the_diff_of_their_captures),
		cmocka_unit_test(switches_and_trace_are_compared),
		cmocka_unit_test(idle_futex_waits_are_left_out_unless_asked_for),
		cmocka_unit_test(unlike_recordings_of_one_load_match),
		cmocka_unit_test(what_cannot_apply_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
