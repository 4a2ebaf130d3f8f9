/*
 * Matches each wait group's call stack against the naming rules. A match lists the known locks that
 * the stack may have been waiting for. verdicts.h then combines the matches of each lock.
 */
#ifndef ANALYZER_NAMING_MATCHES_H
#define ANALYZER_NAMING_MATCHES_H

#include "analyzer/model/functions.h"
#include "analyzer/naming/rules.h"

#define CANDIDATES_MAX 6

/* A call instruction, in terms that a saved summary keeps. */
struct call_site {
	const char *function; /* NULL if unknown */
	uintptr_t offset;
};

struct match {
	/* The lock is one of these known locks, or of a kind of one. With none, no rule applies. */
	uint32_t candidates[CANDIDATES_MAX];
	uint8_t instances[CANDIDATES_MAX]; /* enum instance */
	uint8_t count;

	bool open; /* or it is some other lock */
	bool by_user;

	/* Whether the stack shows that this is no part of another lock. */
	bool stands_alone;

	uint8_t type;	       /* enum lock_type; on PREEMPT_RT, what the source code calls it */
	struct call_site site; /* of the frame that the rule matched */
};

struct matches {
	VEC(struct match) all;
	uint32_t *of_group;
};

void matches_init(struct matches *matches, const struct functions *functions,
		  const struct rules *rules);
void matches_fini(struct matches *matches);

/* The place of a known lock among a match's candidates, or -1. */
int match_find(const struct match *match, uint32_t known_lock);

#endif
