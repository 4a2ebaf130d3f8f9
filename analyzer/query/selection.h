/*
 * Applies the filters that need names, such as those on locks and functions. It runs after the
 * pass, and marks the wait groups of the profile that they select.
 */
#ifndef ANALYZER_QUERY_SELECTION_H
#define ANALYZER_QUERY_SELECTION_H

#include "analyzer/engine/filter.h"

/* By address in hex, name, class, or the symbol that holds it. */
bool lock_answers_to(const struct lock *lock, const char *word);

/*
 * Sets `selected` on each group of a classified profile. Fails if the profile lacks what a filter
 * goes by, and warns of a lock or function that is nowhere in it.
 */
int filter_select_groups(const struct filter *filter, struct profile *profile,
			 struct notes *warnings, struct error *err);

/* The filters on functions and cgroups, for something other than a wait. */
bool filter_allows_site(const struct filter *filter, const struct profile *profile, uint32_t stack,
			uint32_t cgroup);

#endif
