/*
 * Decides what each futex of a profile is used as, such as a mutex or a condition variable, and
 * which function asked for it.
 */
#ifndef ANALYZER_NAMING_FUTEXES_H
#define ANALYZER_NAMING_FUTEXES_H

#include "analyzer/naming/rules.h"

/*
 * Afterwards all the waits for a lock have its role. An address that was used in several roles
 * becomes a lock for each, and one on which a thread parks, a lock for each caller.
 */
void classify_futexes(struct profile *profile, const struct rules *rules);

#endif
