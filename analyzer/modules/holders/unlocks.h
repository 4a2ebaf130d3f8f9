/*
 * Reads from a holder's stack which function released the lock, and by which kind of unlock. This
 * needs symbols during the pass, unlike other stacks. The reason is that a wait counts once for
 * each holder and caller, so the caller must be known before the wait is added up.
 */
#ifndef ANALYZER_MODULES_HOLDERS_UNLOCKS_H
#define ANALYZER_MODULES_HOLDERS_UNLOCKS_H

#include "analyzer/engine/pass.h"
#include "analyzer/model/profile.h"

struct unlock {
	const char *caller; /* NULL if unknown; equal names are equal pointers */
	enum unlock_kind {
		UNLOCK_UNREAD,
		UNLOCK_UNKNOWN, /* it has no frames, or they have no names */
		UNLOCK_NONE,	/* it is not in an unlock */
		UNLOCK_SPIN,
		UNLOCK_READ,
		UNLOCK_OTHER,
	} kind;
};

/* Start one as { .pass = pass }. */
struct unlocks {
	struct pass *pass;
	struct symbolizer *symbolizer;
	struct profile scratch;
	VEC(struct unlock) by_stack, by_tip;
	struct interner tips;
};

void unlocks_fini(struct unlocks *unlocks);

/* At the end of the pass, which is about to want the same symbols. */
void unlocks_finish(struct unlocks *unlocks);

/* Loads symbols when it is first given a stack with frames. */
struct unlock unlocks_read(struct unlocks *unlocks, uint32_t stack, enum holder_evidence evidence,
			   bool is_futex);

#endif
