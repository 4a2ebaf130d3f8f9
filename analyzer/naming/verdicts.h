/*
 * Decides which known lock an address is, from the matches (see matches.h) of all its waits. A
 * conclusion stands if at most 1% of the waits contradict it, both by number and by time. Some are
 * allowed because a rule cannot foresee every rare path. No more are allowed because an address
 * that served two objects must not get the name of one.
 */
#ifndef ANALYZER_NAMING_VERDICTS_H
#define ANALYZER_NAMING_VERDICTS_H

#include "analyzer/naming/matches.h"

struct verdict {
	uint32_t lock;	/* the known lock, or NO_ID */
	uint32_t owner; /* a process, or NO_ID */
	int32_t cpu;	/* or CPU_UNKNOWN */
	bool by_user;
	bool has_many_owners; /* as opposed to none that the stacks show */
	bool is_mixed;	      /* the address had locks of different types */
};

/*
 * One for each lock of the profile, for free(). Parts are found already; the matches of a second
 * address count for the whole. Ambiguous matches are narrowed where other locks explain them.
 */
struct verdict *reach_verdicts(const struct profile *profile, const struct rules *rules,
			       struct matches *matches);

#endif
