/*
 * Ranks lock holders by the wait time that they caused. It also finds chains, in which a holder was
 * itself waiting for another lock. It works from the hold totals, and covers only the selected,
 * completed waits of a profile.
 */
#ifndef ANALYZER_MODULES_HOLDERS_CULPRITS_H
#define ANALYZER_MODULES_HOLDERS_CULPRITS_H

#include "analyzer/modules/holders/blame.h"

/* One holder. */
struct culprit {
	uint32_t key; /* the holder */
	struct holder holder;
	struct held_time held;	 /* the wait time directly behind it */
	bool has_many_instances; /* see struct hold */

	/* The same, less what it passes on by waiting itself, and plus what is passed on to it. */
	uint64_t root_ns;
};

/* Waits for `lock` were behind `holder`, which in the end was behind `root` at `root_lock`. */
struct chain {
	struct chain_key {
		uint32_t lock, holder_id, root_id, root_lock;
	} key;
	struct holder holder, root;
	uint32_t links; /* the most */
	uint64_t root_activity_ns[ACTIVITY_COUNT];
};

struct culprits {
	struct blame_facts facts;
	uint64_t total_ns, attributed_ns, chained_ns;
	uint64_t evidence_ns[HOLDER_EVIDENCE_KINDS];
	struct held_time handover; /* by what the next owner was doing */
	struct held_time held;
	uint64_t runnable_ns; /* of the waiters */

	/* Most time first, the culprits by root_ns. Once sorted, they cannot be looked up. */
	TABLE(struct culprit) all;
	TABLE(struct chain) chains;
};

void culprits_find(struct culprits *culprits, const struct blame *blame,
		   const struct profile *profile);
void culprits_fini(struct culprits *culprits);

#endif
