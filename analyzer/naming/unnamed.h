/* Gives a class to each lock that could not be named, from its type and its callers. */
#ifndef ANALYZER_NAMING_UNNAMED_H
#define ANALYZER_NAMING_UNNAMED_H

#include "analyzer/naming/matches.h"

/*
 * Gives a class such as "mutex in foo_write" to each lock that has none and is no part of another.
 * Locks that were waited for at one call instruction share a class.
 */
void classify_unnamed(struct profile *profile, const struct functions *functions,
		      const struct matches *matches);

#endif
