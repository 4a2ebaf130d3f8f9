/*
 * Works out for `plockan info` which questions a capture can answer, such as "Who held the locks?".
 * For each of the others, it says what would have had to be recorded.
 */
#ifndef ANALYZER_ANALYSIS_QUESTIONS_H
#define ANALYZER_ANALYSIS_QUESTIONS_H

#include "analyzer/modules/inventory/inventory.h"

/* How a question stands with one capture. */
struct prospect {
	const char *key, *question;
	const char *command; /* the arguments of plockan that ask it */
	const char *needs;   /* what the capture lacks, as perf record's options; NULL if nothing */
};

#define QUESTION_COUNT 11

/* Call it after the pass, and after the kernel's symbols were looked for. */
void answer_questions(const struct inventory *inventory, struct prospect answers[QUESTION_COUNT]);

#endif
