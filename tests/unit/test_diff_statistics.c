/* The expected p-values are SciPy 1.10's: stats.t.sf and stats.ttest_ind. */
#include <math.h>

#include "analyzer/diff/statistics.h"
#include "analyzer/diff/verdict.h"
#include "tests/support/test.h"

static void assert_close(double got, double expected)
{
	if (!(fabs(got - expected) <= 1e-8 * expected))
		fail_with("%.12g is not %.12g", got, expected);
}

static void student_agrees_with_scipy(UNUSED void **state)
{
	static const struct {
		double t, degrees, p_value;
	} cases[] = {
		{ 0, 3, 1 },
		{ 0.001, 1, 0.99936338044 },
		{ 1, 1, 0.5 },
		{ 12.706, 1, 0.0500008023581 },
		{ 0.5, 2, 0.666666666667 },
		{ -4.303, 2, 0.0499925249852 },
		{ 2.776, 4, 0.05002277832 },
		{ 30, 4, 7.35285609766e-06 },
		{ 1.7, 7.3, 0.131165368353 },
		{ 2.2, 15, 0.0438955751275 },
		{ 9, 28.6, 7.71763283044e-10 },
		{ 1.96, 1998, 0.0501346000305 },
		{ 5, 1998, 6.23341519877e-07 },
		{ 1.5, 100000, 0.133617559523 },
		{ INFINITY, 4, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_close(student_p_value(cases[i].t, cases[i].degrees), cases[i].p_value);
}

static void holm_steps_down_and_never_falls(UNUSED void **state)
{
	struct hypothesis equal[] = { { 0.01, 1 }, { 0.04, 1 }, { 0.03, 1 }, { 0.005, 1 } };
	struct hypothesis weighted[] = { { 0.02, 1 }, { 0.03, 8 }, { 0.9, 1 } };

	holm_correct(equal, ARRAY_SIZE(equal));
	assert_close(equal[3].p_value, 4 * 0.005);
	assert_close(equal[0].p_value, 3 * 0.01);
	assert_close(equal[2].p_value, 2 * 0.03);
	assert_close(equal[1].p_value, 2 * 0.03);
	holm_correct(weighted, ARRAY_SIZE(weighted));
	assert_close(weighted[1].p_value, 0.03 * 10 / 8);
	assert_close(weighted[0].p_value, 0.02 * 2);
	assert_close(weighted[2].p_value, 0.9);
}

static struct test judge(const struct observation *before, size_t runs_before,
			 const struct observation *after, size_t runs_after)
{
	struct sample samples[SIDES] = { { before, runs_before, runs_before },
					 { after, runs_after, runs_after } };
	struct thresholds defaults = THRESHOLDS_UNSET;

	defaults.min_time_ns = 0;

	struct judgement row = judge_row(samples, 1, &defaults), *rows = &row;

	judge_together(&rows, 1, &defaults);
	return row.tests[ASPECT_TOTAL];
}

static void blocks_are_tested_as_welch_does_against_the_margin(UNUSED void **state)
{
	double before_ns[SLICES], after_ns[SLICES];

	for (int i = 0; i < SLICES; i++) {
		before_ns[i] = 10 + i * 7 % 5;
		after_ns[i] = 12 + i * i % 23;
	}

	struct observation before = observe(before_ns, 2), after = observe(after_ns, 2);
	struct test row = judge(&before, 1, &after, 1);

	assert_close(row.mean[BEFORE], 382.0 / 2);
	assert_close(row.mean[AFTER], 634.0 / 2);
	assert_close(row.p_value, 0.10332199164302575);
	assert_int_equal(row.doubt, DOUBT_NOISE);
	assert_close(judge(&after, 1, &before, 1).p_value, row.p_value);
}

static void runs_are_tested_as_student_does_on_logarithms(UNUSED void **state)
{
	const struct observation before[] = { { .value = 100 }, { .value = 120 }, { .value = 90 } };
	const struct observation after[] = {
		{ .value = 150 }, { .value = 170 }, { .value = 400 }, { .value = 260 }
	};

	assert_close(judge(before, 3, after, 4).p_value, 0.036705513552094775);
	assert_int_equal(judge(before, 3, after, 4).verdict, VERDICT_WORSE);
	assert_int_equal(judge(after, 4, before, 3).verdict, VERDICT_BETTER);
}

static void runs_that_agree_by_luck_are_no_evidence(UNUSED void **state)
{
	double one_burst[SLICES] = { [7] = 100 }, a_longer_one[SLICES] = { [20] = 200 };
	struct observation short_run = observe(one_burst, 1), long_run = observe(a_longer_one, 1);
	const struct observation before[] = { short_run, short_run, short_run };
	const struct observation after[] = { long_run, long_run, long_run };

	assert_int_equal(judge(before, 3, after, 3).doubt, DOUBT_NOISE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(student_agrees_with_scipy),
		cmocka_unit_test(holm_steps_down_and_never_falls),
		cmocka_unit_test(blocks_are_tested_as_welch_does_against_the_margin),
		cmocka_unit_test(runs_are_tested_as_student_does_on_logarithms),
		cmocka_unit_test(runs_that_agree_by_luck_are_no_evidence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
