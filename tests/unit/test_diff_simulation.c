/*
 * Puts generated runs through the verdicts, and measures false alarms and power. The tables that it
 * prints are those of plockan-diff(1), which come from PLOCKAN_TRIALS=20000.
 */
#include <math.h>
#include <stdio.h>

#include "analyzer/diff/verdict.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

#define ROWS 20
#define CHANGED_ROW 1 /* it has 16% of the wait */
#define RUNS_MOST 5
#define TICKS 128
#define WAITS_IN_FIRST_ROW 1000
#define TRIALS 400

static const size_t run_counts[] = { 1, 2, 3, RUNS_MOST };
static const double noises[] = { 0, 0.15, 0.3 };
static const double effects[] = { 1, 1.5, 2, 3, 5 };

/* Indexes in those three. */
enum {
	ONE_RUN,
	THREE_RUNS = 2,
	FIVE_RUNS
};
enum {
	SOME_NOISE = 1
};
enum {
	NO_EFFECT,
	TWOFOLD = 2,
	THREEFOLD,
	FIVEFOLD
};

/* Within a run, the logarithm of a row's rate of waits wanders: an AR(1) process. */
struct load {
	const char *name;
	double deviation, correlation_ticks;
};

struct run_row {
	struct observation seen;
	double luck; /* standard normal: how this run differs from the others */
};

struct tally {
	unsigned trials;

	/* Trials with any verdict if there is no effect, and else with the changed row worse. */
	unsigned hits[ARRAY_SIZE(run_counts)][ARRAY_SIZE(noises)][ARRAY_SIZE(effects)];
};

static double uniform(uint64_t *seed)
{
	return ((double)(random_next(seed) >> 11) + 0.5) / (double)(UINT64_C(1) << 53);
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));

	return radius * cos(2 * M_PI * uniform(seed));
}

/* Waits arrive at that rate in convoys, and their lengths are log-normal. */
static struct observation simulate_row(const struct load *load, double waits, uint64_t *seed)
{
	const double convoy = 4, kept = exp(-1 / load->correlation_ticks);
	double slice_ns[SLICES] = { 0 }, level = normal(seed), due = -log(uniform(seed));

	for (size_t tick = 0; tick < TICKS; tick++) {
		level = kept * level + sqrt(1 - kept * kept) * normal(seed);
		due -= waits / convoy / TICKS * exp(load->deviation * level);
		while (due < 0) {
			slice_ns[tick * SLICES / TICKS] += convoy * exp(normal(seed));
			due -= log(uniform(seed));
		}
	}
	return observe(slice_ns, 1);
}

/* Half of the variance between runs is common to all rows, and half is each row's own. */
static void simulate_run(const struct load *load, struct run_row rows[ROWS], uint64_t *seed)
{
	double common = normal(seed);

	for (size_t row = 0; row < ROWS; row++) {
		rows[row].seen =
			simulate_row(load, WAITS_IN_FIRST_ROW / pow((double)row + 1, 1.5), seed);
		rows[row].luck = (common + normal(seed)) / sqrt(2);
	}
}

static struct observation scaled(struct observation seen, double factor)
{
	return (struct observation){ seen.value * factor, seen.block_variance * factor * factor,
				     seen.step_variance * factor * factor,
				     seen.longest_ns * factor };
}

static bool is_hit(struct run_row trial[SIDES][RUNS_MOST][ROWS], size_t runs, double noise,
		   double effect)
{
	struct thresholds defaults = THRESHOLDS_UNSET;
	struct observation seen[ROWS][SIDES][RUNS_MOST];
	struct judgement rows[ROWS], *all[ROWS];
	double all_wait[SIDES] = { 0 };
	bool any = false;

	defaults.min_time_ns = 0; /* these times have no unit */
	for (size_t i = 0; i < ROWS * runs * SIDES; i++) {
		size_t row = i % ROWS, run = i / ROWS % runs, side = i / ROWS / runs;
		const struct run_row *base = &trial[side][run][row];
		double factor = side == AFTER && row == CHANGED_ROW ? effect : 1;

		seen[row][side][run] = scaled(base->seen, factor * exp(noise * base->luck));
		all_wait[side] += seen[row][side][run].value / (double)runs;
	}
	for (size_t row = 0; row < ROWS; row++) {
		struct sample samples[SIDES] = { { seen[row][BEFORE], runs, runs },
						 { seen[row][AFTER], runs, runs } };

		rows[row] = judge_row(samples, fmax(all_wait[BEFORE], all_wait[AFTER]), &defaults);
		all[row] = &rows[row];
	}
	judge_together(all, ROWS, &defaults);
	for (size_t row = 0; row < ROWS; row++)
		any |= rows[row].verdict != VERDICT_NO_EVIDENCE;
	return effect > 1 ? rows[CHANGED_ROW].verdict == VERDICT_WORSE : any;
}

static double rate_of(const struct tally *tally, size_t runs, size_t noise, size_t effect)
{
	return 100.0 * tally->hits[runs][noise][effect] / tally->trials;
}

static void print_tally(const struct load *load, const struct tally *tally)
{
	printf("# %s, %u trials: runs a side, noise, false alarms, power for each effect\n",
	       load->name, tally->trials);
	for (size_t r = 0; r < ARRAY_SIZE(run_counts); r++) {
		for (size_t n = 0; n < ARRAY_SIZE(noises); n++) {
			printf("# %zu %3.0f%%", run_counts[r], 100 * noises[n]);
			for (size_t e = 0; e < ARRAY_SIZE(effects); e++)
				printf(" %5.1f%%", rate_of(tally, r, n, e));
			printf("\n");
		}
	}
}

static unsigned trial_count(void)
{
	const char *asked = getenv("PLOCKAN_TRIALS");

	return asked ? strtoul(asked, NULL, 10) : TRIALS;
}

static struct tally measure(const struct load *load)
{
	struct tally tally = { .trials = trial_count() };
	struct run_row trial[SIDES][RUNS_MOST][ROWS];
	uint64_t seed = 1;

	for (unsigned i = 0; i < tally.trials; i++) {
		for (size_t run = 0; run < (size_t)SIDES * RUNS_MOST; run++)
			simulate_run(load, trial[run % SIDES][run / SIDES], &seed);
		for (size_t r = 0; r < ARRAY_SIZE(run_counts); r++)
			for (size_t n = 0; n < ARRAY_SIZE(noises); n++)
				for (size_t e = 0; e < ARRAY_SIZE(effects); e++)
					tally.hits[r][n][e] +=
						is_hit(trial, run_counts[r], noises[n], effects[e]);
	}
	print_tally(load, &tally);
	return tally;
}

/* One run a side cannot see the noise between runs, and is good only up to 15% of it. */
static void assert_few_false_alarms(const struct tally *tally)
{
	for (size_t r = 0; r < ARRAY_SIZE(run_counts); r++)
		for (size_t n = 0; n < ARRAY_SIZE(noises); n++)
			if (r != ONE_RUN || n <= SOME_NOISE)
				assert_true(rate_of(tally, r, n, NO_EFFECT) <= 5);
}

static void steady_load_has_few_false_alarms_and_finds_regressions(UNUSED void **state)
{
	struct tally tally = measure(&(struct load){ "steady", 0.3, 2 });

	assert_few_false_alarms(&tally);
	assert_true(rate_of(&tally, ONE_RUN, SOME_NOISE, FIVEFOLD) >= 85);
	assert_true(rate_of(&tally, THREE_RUNS, SOME_NOISE, THREEFOLD) >= 80);
	assert_true(rate_of(&tally, FIVE_RUNS, SOME_NOISE, TWOFOLD) >= 80);
}

static void bursty_load_has_few_false_alarms_and_finds_regressions(UNUSED void **state)
{
	struct tally tally = measure(&(struct load){ "bursty", 0.8, 6 });

	assert_few_false_alarms(&tally);
	assert_true(rate_of(&tally, ONE_RUN, SOME_NOISE, FIVEFOLD) >= 60);
	assert_true(rate_of(&tally, FIVE_RUNS, SOME_NOISE, THREEFOLD) >= 85);
}

/* The totals are equal. Each row's longest wait is log-normal about 10 ms. */
static bool is_tail_hit(size_t runs, double noise, double effect, uint64_t *seed)
{
	const struct thresholds defaults = THRESHOLDS_UNSET;
	struct judgement rows[ROWS], *all[ROWS];
	bool any = false;

	for (size_t row = 0; row < ROWS; row++) {
		struct observation seen[SIDES][RUNS_MOST];

		for (size_t i = 0; i < SIDES * runs; i++) {
			double factor = i % SIDES == AFTER && row == CHANGED_ROW ? effect : 1;

			seen[i % SIDES][i / SIDES] = (struct observation){
				.value = 1e9, .longest_ns = 1e7 * factor * exp(noise * normal(seed))
			};
		}
		rows[row] = judge_row((struct sample[]){ { seen[BEFORE], runs, runs },
							 { seen[AFTER], runs, runs } },
				      ROWS * 1e9, &defaults);
		all[row] = &rows[row];
	}
	judge_together(all, ROWS, &defaults);
	for (size_t row = 0; row < ROWS; row++)
		any |= rows[row].verdict != VERDICT_NO_EVIDENCE;
	return effect > 1 ? rows[CHANGED_ROW].verdict == VERDICT_WORSE : any;
}

static double tail_rate(size_t runs, double noise, double effect)
{
	unsigned trials = trial_count(), hits = 0;
	uint64_t seed = 1;

	for (unsigned i = 0; i < trials; i++)
		hits += is_tail_hit(runs, noise, effect, &seed);
	printf("# tails, %zu runs a side, noise %.0f%%, x%g: %.1f%%\n", runs, 100 * noise, effect,
	       100.0 * hits / trials);
	return 100.0 * hits / trials;
}

static void tails_have_few_false_alarms_and_find_stalls(UNUSED void **state)
{
	for (size_t runs = 2; runs <= RUNS_MOST; runs++)
		assert_true(tail_rate(runs, 0.5, 1) <= 5);
	assert_true(tail_rate(3, 0.5, 10) >= 40);
	assert_true(tail_rate(5, 0.5, 10) >= 95);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steady_load_has_few_false_alarms_and_finds_regressions),
		cmocka_unit_test(tails_have_few_false_alarms_and_find_stalls),
		cmocka_unit_test(bursty_load_has_few_false_alarms_and_finds_regressions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
