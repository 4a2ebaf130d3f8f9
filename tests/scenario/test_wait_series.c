#include "analyzer/analysis/analysis.h"
#include "analyzer/engine/wait_series.h"
#include "tests/support/random.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

#define WAITS_MOST 1000

struct interval {
	uint64_t begin_ns, end_ns;
};

static uint64_t overlap_ns(const struct interval *waits, size_t count, uint64_t start_ns,
			   uint64_t stop_ns)
{
	uint64_t ns = 0;

	for (size_t i = 0; i < count; i++)
		ns += elapsed(MAX(waits[i].begin_ns, start_ns), MIN(waits[i].end_ns, stop_ns));
	return ns;
}

/* One task waits again and again, ever more slowly, so that the bins keep having to widen. */
static void check_waits(struct scenario *s, size_t count)
{
	struct interval waits[WAITS_MOST];
	uint64_t seed = count, now = 123456789, exact_ns[WAIT_SERIES_BINS] = { 0 },
		 even_ns[7] = { 0 };
	struct error err;

	for (size_t i = 0; i < count; i++) {
		waits[i].begin_ns = now += 1 + random_below(&seed, 1 + i * i);
		waits[i].end_ns = now +=
			1 + random_below(&seed, i % 100 == 50 ? i * i * 50 : 1 + i * i);
		emit_wait(s, waits[i].begin_ns, waits[i].end_ns, LOCK_A, F_MUTEX);
	}

	struct analysis *analysis =
		analysis_open(&(struct query){ .input.path = scenario_save(s) }, &err);
	const struct wait_series *series =
		pass_add(analysis->pass, &wait_series_module, NULL, &err);
	struct time_grid exact = time_grid_exact(waits[0].begin_ns, now);
	struct time_grid even = time_grid_even(waits[0].begin_ns, now, ARRAY_SIZE(even_ns));
	uint64_t total_ns = 0;

	assert_int_equal(analysis_run(analysis, &err), 0);
	wait_series_add(series, 0, &exact, exact_ns);
	for (size_t bin = 0; bin < exact.count; bin++) {
		uint64_t start_ns = exact.start_ns + bin * exact.width_ns;

		assert_int_equal(exact_ns[bin],
				 overlap_ns(waits, count, start_ns, start_ns + exact.width_ns));
	}
	wait_series_add(series, 0, &even, even_ns);
	for (size_t bin = 0; bin < even.count; bin++) {
		uint64_t start_ns = even.start_ns + bin * even.width_ns;
		uint64_t truth = overlap_ns(waits, count, start_ns, start_ns + even.width_ns);
		uint64_t slack = exact.width_ns + even.count;

		assert_in_range(even_ns[bin], elapsed(slack, truth), truth + slack);
		total_ns += even_ns[bin];
	}
	assert_int_equal(total_ns, overlap_ns(waits, count, 0, now));
	analysis_free(analysis);
}

static void one_wait_is_spread(void **state)
{
	check_waits(*state, 1);
}

static void listed_waits_are_spread(void **state)
{
	check_waits(*state, WAIT_SERIES_BINS / 2);
}

static void the_change_to_bins_loses_nothing(void **state)
{
	check_waits(*state, WAIT_SERIES_BINS / 2 + 1);
}

static void widening_bins_loses_nothing(void **state)
{
	check_waits(*state, WAITS_MOST);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(one_wait_is_spread),
		scenario_test(listed_waits_are_spread),
		scenario_test(the_change_to_bins_loses_nothing),
		scenario_test(widening_bins_loses_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
