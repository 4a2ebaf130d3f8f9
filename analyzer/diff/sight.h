/*
 * Checks that a set of recordings can be compared at all. If one was cut short, it also finds how
 * much of each can be compared.
 */
#ifndef ANALYZER_DIFF_SIGHT_H
#define ANALYZER_DIFF_SIGHT_H

#include "analyzer/summary/summary.h"
#include "formats/base/error.h"

/* Fails if one of the recordings cannot show waits, or times them in another way than the rest. */
int sight_check(const struct summary *summary, struct error *err);

/*
 * If a recording is cut short and another goes on for longer, this returns the one that is cut
 * soonest, and for how long it is whole. Else it returns NULL.
 */
const struct recording *sight_shortest(const struct profile *profile, uint64_t *whole_ns);

#endif
