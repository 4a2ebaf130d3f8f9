#include "analyzer/diff/statistics.h"

#include <math.h>

#include "formats/base/alloc.h"

#define TERMS_MAX 2000
#define PRECISION 1e-14
#define TINY 1e-300

static double away_from_zero(double value)
{
	return fabs(value) < TINY ? TINY : value;
}

/*
 * The regularised incomplete beta function as the continued fraction 1 / (1 + d1 / (1 + d2 / ...)),
 * evaluated forwards by Lentz's method. It converges fast for x below (a + 1) / (a + b + 2).
 */
static double beta_by_fraction(double a, double b, double x)
{
	double front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / a;
	double fraction = 1, upper = 1, lower = 0;

	for (unsigned term = 1; term < TERMS_MAX; term++) {
		double m = term >> 1;
		double d = (term & 1 ? -(a + m) * (a + b + m) : m * (b - m)) * x /
			   ((a + term - 1) * (a + term));

		lower = 1 / away_from_zero(1 + d * lower);
		upper = away_from_zero(1 + d / upper);
		fraction *= upper * lower;
		if (fabs(upper * lower - 1) < PRECISION)
			break;
	}
	return front / fraction;
}

double student_p_value(double t, double degrees)
{
	double a = degrees / 2, b = 0.5, x = degrees / (degrees + t * t);

	if (x <= 0 || x >= 1)
		return x;
	return x < (a + 1) / (a + b + 2) ? beta_by_fraction(a, b, x)
					 : 1 - beta_by_fraction(b, a, 1 - x);
}

static int strongest_first(const void *a, const void *b)
{
	const struct hypothesis *x = *(struct hypothesis *const *)a;
	const struct hypothesis *y = *(struct hypothesis *const *)b;
	int order = COMPARE(x->p_value / x->weight, y->p_value / y->weight);

	return order ? order : COMPARE(x, y);
}

void holm_correct(struct hypothesis *hypotheses, size_t count)
{
	struct hypothesis **order = xcalloc(count, sizeof(struct hypothesis *));
	double weight_left = 0, reached = 0;

	for (size_t i = 0; i < count; i++)
		order[i] = &hypotheses[i];
	qsort(order, count, sizeof(struct hypothesis *), strongest_first);
	for (size_t i = count; i-- > 0;) {
		weight_left += order[i]->weight;
		order[i]->p_value *= weight_left / order[i]->weight;
	}
	for (size_t i = 0; i < count; i++)
		order[i]->p_value = reached = fmin(1, fmax(reached, order[i]->p_value));
	free(order);
}
