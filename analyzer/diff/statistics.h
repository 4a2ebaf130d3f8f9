/* The statistics that a comparison uses. */
#ifndef ANALYZER_DIFF_STATISTICS_H
#define ANALYZER_DIFF_STATISTICS_H

#include "formats/base/util.h"

/* The chance that Student's t is at least this far from 0, on either side. */
double student_p_value(double t, double degrees);

/* Corrects p-values in place for their number, by Holm's step-down method. */
void holm_correct(double *p_values, size_t count);

#endif
