/*
 * The figures and sentences that the output formats of `diff` share. The caller must escape them.
 */
#ifndef ANALYZER_RENDER_DIFF_WORDS_H
#define ANALYZER_RENDER_DIFF_WORDS_H

#include "analyzer/diff/comparison.h"
#include "formats/output/units.h"

/* To the nearest whole number that fits. */
uint64_t round_mean(double mean);

/* A mean, which need not be whole: 12.3 ms, 0.25 ns; and 1,234 or 0.034. */
struct figure as_mean_duration(double ns);
struct figure as_mean_count(double count);

/* +12%, -98%, "14 times", "new" or "gone". */
struct figure as_change(double before, double after);

/* Such as "context switches"; and its key in JSON. */
const char *activity_title(enum recording_activity activity);
const char *activity_key(enum recording_activity activity);

/* As verdict_name, but "undecided" for a row that is. */
const char *verdict_word(const struct compared_row *row);

/* The others are for free(). */

/* What was recorded on one side, and how much it waited. */
char *side_sentence(const struct comparison *comparison, enum side side);

/* What a verdict takes, and what was not measured. */
char *method_sentence(const struct comparison *comparison);

/* "1 worse, 2 better, 5 with no evidence of a change" */
char *result_sentence(const struct comparison *comparison);

/* The callers that account for most of a row's change; empty if that says nothing new. */
char *callers_sentence(const struct comparison *comparison, const struct compared_row *row);

/* Each run's wait on both sides, or their range if there are many; empty for one run a side. */
char *runs_sentence(const struct comparison *comparison, const struct compared_row *row);

/* Why a row is undecided and what would settle it, or that its tail gave the verdict; or empty. */
char *verdict_sentence(const struct compared_row *row);

/* Empty if the row has no culprit. */
char *culprit_sentence(const struct comparison *comparison, const struct compared_row *row);

/* Those three as one text. */
char *row_remarks(const struct comparison *comparison, const struct compared_row *row);

/* Its functions, innermost first. */
char *stack_sentence(const struct profile *profile, const struct stack *stack, const char *between);

#endif
