#include "analyzer/diff/verdict.h"

#include <math.h>

#include "analyzer/diff/statistics.h"

/* Fewer would allow for longer bursts of waits, at the cost of power. */
#define BLOCKS 16

/* With fewer in all, the spread between runs would rest on one difference. */
#define RUNS_LEAST 4

/* Added before taking logarithms, as a share of the row's mean, since a run may have no wait. */
#define LOG_OFFSET 0.1

/*
 * A change is large if one side is this many times the other. Equal runs of real programs often
 * differ by half as much.
 */
#define LARGE_FACTOR 3

/* For planning more runs: the deviations of the logarithms between runs, where none was measured.
 */
static const double assumed_noise[ASPECTS] = { 0.3, 0.5 };

/* The normal quantile of the chance, 80%, with which the planned runs give a verdict. */
#define POWER_QUANTILE 0.84
#define RUNS_NEEDED_LEAST 3

const char *aspect_name(enum aspect aspect)
{
	return aspect == ASPECT_TAIL ? "tail" : "total";
}

const char *verdict_name(enum verdict_kind kind)
{
	static const char *const names[] = { "no-evidence", "worse", "better" };

	return names[kind];
}

const char *doubt_name(enum doubt doubt)
{
	static const char *const names[] = {
		NULL,	 "small-change", "small-share", "small-time",
		"noise", "one-sided",	 "blind-spot",	"undecided",
	};

	return names[doubt];
}

const char *method_name(enum method method)
{
	return method == METHOD_RUNS ? "runs" : "blocks";
}

enum method method_for(size_t runs_before, size_t runs_after)
{
	return runs_before + runs_after >= RUNS_LEAST ? METHOD_RUNS : METHOD_BLOCKS;
}

/* Where the noise between runs is not measured, wider margins have to stand in for it. */
struct thresholds thresholds_for(const struct thresholds *given, enum method method)
{
	struct thresholds thresholds = *given;

	if (thresholds.min_change < 0)
		thresholds.min_change = method == METHOD_RUNS ? 0.1 : 0.5;
	if (thresholds.min_share < 0)
		thresholds.min_share = method == METHOD_RUNS ? 0.01 : 0.05;
	if (thresholds.min_time_ns == MIN_TIME_UNSET)
		thresholds.min_time_ns =
			(uint64_t)fmin(MIN_TIME_DEFAULT_NS / (given->work > 0 ? given->work : 1),
				       (double)INT64_MAX);
	else if (given->work <= 0)
		thresholds.min_stall_ns = MAX(thresholds.min_stall_ns, thresholds.min_time_ns);
	if (thresholds.alpha < 0)
		thresholds.alpha = 0.05;
	return thresholds;
}

static double square(double x)
{
	return x * x;
}

/* The variance of a sum of n parts is n times that of one. */
struct observation observe(const double slice_ns[SLICES], double divisor)
{
	double block_ns[BLOCKS] = { 0 }, total_ns = 0, spread = 0, steps = 0;

	for (size_t i = 0; i < SLICES; i++) {
		block_ns[i * BLOCKS / SLICES] += slice_ns[i];
		total_ns += slice_ns[i];
		steps += i ? square(slice_ns[i] - slice_ns[i - 1]) : 0;
	}
	for (size_t i = 0; i < BLOCKS; i++)
		spread += square(block_ns[i] - total_ns / BLOCKS);
	return (struct observation){
		.value = total_ns / divisor,
		.block_variance = BLOCKS * spread / (BLOCKS - 1) / square(divisor),
		.step_variance = SLICES * steps / (2 * (SLICES - 1)) / square(divisor),
	};
}

static double value_of(const struct observation *seen, enum aspect aspect)
{
	return aspect == ASPECT_TAIL ? seen->longest_ns : seen->value;
}

static double mean_of(const struct sample *sample, enum aspect aspect)
{
	double sum = 0;

	for (size_t i = 0; i < sample->seen_count; i++)
		sum += value_of(&sample->seen[i], aspect);
	return sample->runs ? sum / (double)sample->runs : 0;
}

static double p_value_of(double difference, double variance, double degrees)
{
	if (difference <= 0)
		return 1;
	return variance > 0 ? student_p_value(difference / sqrt(variance), degrees) : 0;
}

/* Welch's test, of whether the greater side exceeds the lesser by more than a margin. */
static double test_blocks(const struct sample samples[SIDES], const double mean[SIDES],
			  double margin)
{
	enum side lesser = mean[BEFORE] < mean[AFTER] ? BEFORE : AFTER;
	double variance = 0, squares = 0;

	for (enum side side = BEFORE; side < SIDES; side++) {
		double weight = (side == lesser ? 1 + margin : 1) / (double)samples[side].runs;

		for (size_t i = 0; i < samples[side].seen_count; i++) {
			double part = square(weight) * samples[side].seen[i].block_variance;

			variance += part;
			squares += square(part);
		}
	}
	return p_value_of(mean[!lesser] - (1 + margin) * mean[lesser], variance,
			  squares > 0 ? (BLOCKS - 1) * square(variance) / squares : 1);
}

struct logarithms {
	double mean;
	double spread; /* the sum of squares about it */
	double within; /* the sum of the variances that the runs' own slices show */
};

static struct logarithms logarithms_of(const struct sample *sample, enum aspect aspect,
				       double offset)
{
	double unseen = (double)(sample->runs - sample->seen_count), sum = unseen * log(offset);
	struct logarithms logs = { 0 };

	for (size_t i = 0; i < sample->seen_count; i++)
		sum += log(value_of(&sample->seen[i], aspect) + offset);
	logs.mean = sum / (double)sample->runs;
	logs.spread = unseen * square(log(offset) - logs.mean);
	for (size_t i = 0; i < sample->seen_count; i++) {
		double value = value_of(&sample->seen[i], aspect) + offset;

		logs.spread += square(log(value) - logs.mean);
		if (aspect == ASPECT_TOTAL)
			logs.within += sample->seen[i].step_variance / square(value);
	}
	return logs;
}

/* The two sides' logarithms: how far the greater lies above the lesser, and their variances. */
struct contrast {
	double growth, between, within;
};

static struct contrast contrast_of(const struct sample samples[SIDES], enum aspect aspect,
				   const struct test *test)
{
	double offset = LOG_OFFSET * (test->mean[BEFORE] + test->mean[AFTER]) / 2;
	struct logarithms before = logarithms_of(&samples[BEFORE], aspect, offset);
	struct logarithms after = logarithms_of(&samples[AFTER], aspect, offset);
	double runs = (double)(samples[BEFORE].runs + samples[AFTER].runs);

	return (struct contrast){
		.growth = test_rises(test) ? after.mean - before.mean : before.mean - after.mean,
		.between = runs > 2 ? (before.spread + after.spread) / (runs - 2) : 0,
		.within = (before.within + after.within) / runs,
	};
}

/*
 * Student's test on logarithms, since noise between runs is in proportion. A few runs can agree by
 * luck, so the change must also stand out from the variance within a run.
 */
static double test_runs(const struct sample samples[SIDES], struct contrast contrast)
{
	double runs_before = (double)samples[BEFORE].runs, runs_after = (double)samples[AFTER].runs;
	double to_difference = 1 / runs_before + 1 / runs_after;

	return fmax(p_value_of(contrast.growth, contrast.between * to_difference,
			       runs_before + runs_after - 2),
		    p_value_of(contrast.growth, contrast.within * to_difference, BLOCKS - 1));
}

enum doubt doubt_of_size(const double mean[SIDES], double all_wait,
			 const struct thresholds *thresholds)
{
	double change = fabs(mean[AFTER] - mean[BEFORE]);

	if (change <= 0 || change < thresholds->min_change * fmin(mean[BEFORE], mean[AFTER]))
		return DOUBT_SMALL_CHANGE;
	if (change < thresholds->min_share * all_wait)
		return DOUBT_SMALL_SHARE;
	return change < (double)thresholds->min_time_ns ? DOUBT_SMALL_TIME : DOUBT_NONE;
}

static bool differs_by_much(const double mean[SIDES], const struct thresholds *thresholds)
{
	return fmax(mean[BEFORE], mean[AFTER]) >=
	       fmax(LARGE_FACTOR, 1 + thresholds->min_change) * fmin(mean[BEFORE], mean[AFTER]);
}

static void run_test(struct judgement *row, enum aspect aspect, const struct sample samples[SIDES],
		     const struct thresholds *thresholds)
{
	struct test *test = &row->tests[aspect];
	struct contrast contrast = contrast_of(samples, aspect, test);
	double variance = fmax(contrast.between, contrast.within);

	test->tested = true;
	if (row->method == METHOD_RUNS) {
		test->p_value = test_runs(samples, contrast);
	} else {
		variance += square(assumed_noise[aspect]);

		/* A recording has one longest wait, and so nothing to tell its variation by. */
		test->p_value = aspect == ASPECT_TOTAL
					? test_blocks(samples, test->mean, thresholds->min_change)
					: 1;
	}
	test->separation = variance > 0 ? contrast.growth / sqrt(variance) : INFINITY;
}

/* Only a large change of the tail counts, as the longest of many waits varies much by chance. */
static enum doubt doubt_of_tail(const double mean[SIDES], const struct thresholds *thresholds)
{
	double change = fabs(mean[AFTER] - mean[BEFORE]);

	if (change <= 0 || !differs_by_much(mean, thresholds))
		return DOUBT_SMALL_CHANGE;
	return change < (double)thresholds->min_stall_ns ? DOUBT_SMALL_TIME : DOUBT_NONE;
}

struct judgement judge_row(const struct sample samples[SIDES], double all_wait,
			   const struct thresholds *given)
{
	struct judgement row = { .method = method_for(samples[BEFORE].runs, samples[AFTER].runs),
				 .fewer_runs = MIN(samples[BEFORE].runs, samples[AFTER].runs) };
	struct thresholds thresholds = thresholds_for(given, row.method);
	struct test *total = &row.tests[ASPECT_TOTAL], *tail = &row.tests[ASPECT_TAIL];

	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
		row.tests[aspect] = (struct test){ .doubt = DOUBT_ONE_SIDED,
						   .mean = { mean_of(&samples[BEFORE], aspect),
							     mean_of(&samples[AFTER], aspect) },
						   .p_value = NAN };
	row.share = all_wait > 0 ? fabs(total->mean[AFTER] - total->mean[BEFORE]) / all_wait : 0;
	if (!samples[BEFORE].runs || !samples[AFTER].runs)
		return row;

	double both = total->mean[BEFORE] + total->mean[AFTER];
	double both_tails = tail->mean[BEFORE] + tail->mean[AFTER];

	/* A stall matters in however small a row, unless the user has asked for a least share. */
	bool tail_counts = both >= given->min_share * all_wait;

	total->doubt = doubt_of_size(total->mean, all_wait, &thresholds);
	tail->doubt = tail_counts ? doubt_of_tail(tail->mean, &thresholds) : DOUBT_SMALL_SHARE;
	total->is_large = total->doubt == DOUBT_NONE && differs_by_much(total->mean, &thresholds);
	tail->is_large = tail->doubt == DOUBT_NONE;

	/* Chosen by size and not by change, or the correction would count too few rows. */
	if (both > 0 && both >= thresholds.min_share * all_wait)
		run_test(&row, ASPECT_TOTAL, samples, &thresholds);
	if (tail_counts && both_tails > 0 && both_tails >= (double)thresholds.min_stall_ns)
		run_test(&row, ASPECT_TAIL, samples, &thresholds);
	return row;
}

/* The runs a side at which Student's test would probably find a change of the size that was seen.
 */
static unsigned runs_needed(const struct test *test, double alpha, size_t runs_now)
{
	unsigned runs = MIN(MAX(runs_now + 1, RUNS_NEEDED_LEAST), RUNS_NEEDED_MAX);

	while (runs < RUNS_NEEDED_MAX &&
	       p_value_of(test->separation * sqrt(runs / 2.0) - POWER_QUANTILE, 1, 2.0 * runs - 2) >
		       alpha)
		runs++;
	return runs;
}

static double weight_of(const struct test *test)
{
	return test->mean[BEFORE] + test->mean[AFTER];
}

static void judge_aspect(struct judgement *const *rows, size_t count, enum aspect aspect,
			 double alpha)
{
	struct hypothesis *family = xcalloc(count, sizeof(*family));
	double all_weight = 0;
	size_t tested = 0;

	for (size_t i = 0; i < count; i++) {
		const struct test *test = &rows[i]->tests[aspect];

		if (test->tested) {
			family[tested++] = (struct hypothesis){ test->p_value, weight_of(test) };
			all_weight += weight_of(test);
		}
	}
	holm_correct(family, tested);
	for (size_t i = 0, next = 0; i < count; i++) {
		struct test *test = &rows[i]->tests[aspect];
		bool is_decisive = aspect == ASPECT_TOTAL || rows[i]->method == METHOD_RUNS;

		if (test->tested)
			test->p_value = family[next++].p_value;
		if (!is_decisive)
			test->p_value = NAN;
		if (test->doubt != DOUBT_NONE)
			continue;
		if (test->p_value <= alpha)
			test->verdict = test_rises(test) ? VERDICT_WORSE : VERDICT_BETTER;
		else
			test->doubt = test->is_large ? DOUBT_UNDECIDED : DOUBT_NOISE;
		if (test->doubt == DOUBT_UNDECIDED)
			test->runs_needed = runs_needed(test, alpha * weight_of(test) / all_weight,
							rows[i]->fewer_runs);
	}
	free(family);
}

static bool rose_without_verdict(const struct test *test)
{
	return test->is_large && test->verdict == VERDICT_NO_EVIDENCE && test_rises(test);
}

/* The total speaks for a row, unless the tail has worse news, or the only news. */
static enum aspect leading_aspect(const struct judgement *row)
{
	const struct test *total = &row->tests[ASPECT_TOTAL], *tail = &row->tests[ASPECT_TAIL];

	if (total->verdict != VERDICT_WORSE && tail->verdict == VERDICT_WORSE)
		return ASPECT_TAIL;
	if (total->verdict != VERDICT_NO_EVIDENCE || rose_without_verdict(total))
		return ASPECT_TOTAL;
	if (rose_without_verdict(tail) || (tail->verdict == VERDICT_BETTER && !test_rises(total)))
		return ASPECT_TAIL;
	return ASPECT_TOTAL;
}

void judge_together(struct judgement *const *rows, size_t count, const struct thresholds *given)
{
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
		judge_aspect(rows, count, aspect, thresholds_for(given, METHOD_RUNS).alpha);
	for (size_t i = 0; i < count; i++) {
		struct judgement *row = rows[i];

		row->aspect = leading_aspect(row);
		row->verdict = row->tests[row->aspect].verdict;
		row->doubt = row->tests[row->aspect].doubt;
	}
}

const struct test *undecided_rise(const struct judgement *row)
{
	for (enum aspect aspect = 0; row->verdict != VERDICT_WORSE && aspect < ASPECTS; aspect++)
		if (rose_without_verdict(&row->tests[aspect]))
			return &row->tests[aspect];
	return NULL;
}
