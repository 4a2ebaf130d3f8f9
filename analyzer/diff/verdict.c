#include "analyzer/diff/verdict.h"

#include <math.h>

#include "analyzer/diff/statistics.h"

/* Fewer would allow for longer bursts of waits, at the cost of power. */
#define BLOCKS 16

/* With fewer in all, the spread between runs would rest on one difference. */
#define RUNS_LEAST 4

/* Added before taking logarithms, as a share of the row's mean, since a run may have no wait. */
#define LOG_OFFSET 0.1

const char *verdict_name(enum verdict_kind kind)
{
	static const char *const names[] = { "no-evidence", "worse", "better" };

	return names[kind];
}

const char *doubt_name(enum doubt doubt)
{
	static const char *const names[] = {
		NULL,	 "small-change", "small-share", "small-time",
		"noise", "one-sided",	 "blind-spot",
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

static double mean_of(const struct sample *sample)
{
	double sum = 0;

	for (size_t i = 0; i < sample->seen_count; i++)
		sum += sample->seen[i].value;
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

static struct logarithms logarithms_of(const struct sample *sample, double offset)
{
	double unseen = (double)(sample->runs - sample->seen_count), sum = unseen * log(offset);
	struct logarithms logs = { 0 };

	for (size_t i = 0; i < sample->seen_count; i++)
		sum += log(sample->seen[i].value + offset);
	logs.mean = sum / (double)sample->runs;
	logs.spread = unseen * square(log(offset) - logs.mean);
	for (size_t i = 0; i < sample->seen_count; i++) {
		double value = sample->seen[i].value + offset;

		logs.spread += square(log(value) - logs.mean);
		logs.within += sample->seen[i].step_variance / square(value);
	}
	return logs;
}

/*
 * Student's test on logarithms, since noise between runs is in proportion. A few runs can agree by
 * luck, so the change must also stand out from the variance within a run.
 */
static double test_runs(const struct sample samples[SIDES], const double mean[SIDES])
{
	double offset = LOG_OFFSET * (mean[BEFORE] + mean[AFTER]) / 2;
	struct logarithms before = logarithms_of(&samples[BEFORE], offset);
	struct logarithms after = logarithms_of(&samples[AFTER], offset);
	double runs_before = (double)samples[BEFORE].runs, runs_after = (double)samples[AFTER].runs;
	double runs = runs_before + runs_after;
	double growth =
		mean[AFTER] > mean[BEFORE] ? after.mean - before.mean : before.mean - after.mean;
	double to_difference = 1 / runs_before + 1 / runs_after;
	double between = (before.spread + after.spread) / (runs - 2);
	double within = (before.within + after.within) / runs;

	return fmax(p_value_of(growth, between * to_difference, runs - 2),
		    p_value_of(growth, within * to_difference, BLOCKS - 1));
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

struct judgement judge_row(const struct sample samples[SIDES], double all_wait,
			   const struct thresholds *given)
{
	struct judgement row = {
		.method = method_for(samples[BEFORE].runs, samples[AFTER].runs),
		.mean = { mean_of(&samples[BEFORE]), mean_of(&samples[AFTER]) },
		.p_value = NAN,
	};
	struct thresholds thresholds = thresholds_for(given, row.method);
	double both = row.mean[BEFORE] + row.mean[AFTER];

	row.share = all_wait > 0 ? fabs(row.mean[AFTER] - row.mean[BEFORE]) / all_wait : 0;
	if (!samples[BEFORE].runs || !samples[AFTER].runs) {
		row.doubt = DOUBT_ONE_SIDED;
		return row;
	}
	row.doubt = doubt_of_size(row.mean, all_wait, &thresholds);

	/* Chosen by size and not by change, or the correction would count too few rows. */
	row.tested = both > 0 && both >= thresholds.min_share * all_wait;
	if (row.tested)
		row.p_value = row.method == METHOD_RUNS
				      ? test_runs(samples, row.mean)
				      : test_blocks(samples, row.mean, thresholds.min_change);
	return row;
}

void judge_together(struct judgement *const *rows, size_t count, const struct thresholds *given)
{
	struct hypothesis *family = xcalloc(count, sizeof(*family));
	size_t tested = 0;

	for (size_t i = 0; i < count; i++)
		if (rows[i]->tested)
			family[tested++] =
				(struct hypothesis){ rows[i]->p_value,
						     rows[i]->mean[BEFORE] + rows[i]->mean[AFTER] };
	holm_correct(family, tested);
	for (size_t i = 0, next = 0; i < count; i++) {
		struct judgement *row = rows[i];

		if (row->tested)
			row->p_value = family[next++].p_value;
		if (row->doubt != DOUBT_NONE)
			continue;
		if (row->tested && row->p_value <= thresholds_for(given, row->method).alpha)
			row->verdict = row->mean[AFTER] > row->mean[BEFORE] ? VERDICT_WORSE
									    : VERDICT_BETTER;
		else
			row->doubt = DOUBT_NOISE;
	}
	free(family);
}
