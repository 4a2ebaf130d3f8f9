/* The statistical functions that `diff` needs: Student's t distribution and Holm's correction. */
#ifndef ANALYZER_DIFF_STATISTICS_H
#define ANALYZER_DIFF_STATISTICS_H

#include "formats/base/util.h"

/* The chance that Student's t is at least this far from 0, on either side. */
double student_p_value(double t, double degrees);

struct hypothesis {
	double p_value;
	double weight; /* above 0: its part of the accepted chance of an error is in proportion */
};

/* Corrects the p-values in place for their number, by Holm's weighted step-down method. */
void holm_correct(struct hypothesis *hypotheses, size_t count);

#endif
