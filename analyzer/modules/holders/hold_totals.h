/* Adds up stretches by the cell of their wait, so that any filter or grouping applies later. */
#ifndef ANALYZER_MODULES_HOLDERS_HOLD_TOTALS_H
#define ANALYZER_MODULES_HOLDERS_HOLD_TOTALS_H

#include "analyzer/engine/namesakes.h"
#include "analyzer/model/hold_interval.h"

/* Wait time behind one party. */
struct held_time {
	uint64_t shared_ns;
	uint64_t activity_ns[ACTIVITY_COUNT]; /* these add up to all of it */
};

/* What the profile does not keep of the hold that has the same index. */
struct ledger_hold {
	uint32_t cell, party; /* its first party, if it has many lives */
	uint32_t time;	      /* in ledger.times, plus one; 0 while no activity is known */
	uint64_t shared_ns;
};

/* Wait time behind a holder that was itself waiting. */
struct ledger_chain {
	struct ledger_chain_key {
		uint32_t cell, holder_party, root_party, root_lock;
	} key;
	struct holder holder, root;
	uint32_t links; /* the most */
	uint64_t root_activity_ns[ACTIVITY_COUNT];
};

struct ledger_cell {
	uint32_t cell;
	uint64_t runnable_ns;	/* in which the waiter itself lacked only a CPU */
	struct wait_stats rest; /* of the parts with no known holder */

	/* Few cells are busy at a time, so their own tables stay in the cache where one would not.
	 */
	TABLE(struct hold_id) hold_ids;
};

/* A zeroed one is empty. */
struct ledger {
	struct namesakes namesakes; /* given threads, those of one name share their holds */
	VEC(struct ledger_hold) holds;
	TABLE(struct ledger_chain) chains;
	VEC(struct ledger_cell) cells;

	/* Private. */
	VEC(struct hold) unexported;
	VEC(struct held_time) times;
	VEC(uint32_t) cell_ids, share_of_party; /* plus one */
	VEC(struct share) shares;
};

void ledger_fini(struct ledger *ledger);

/* The wait is counted. Give it every wait of a cell or none, for the holds to add up. */
void ledger_add(struct ledger *ledger, const struct wait *wait, const struct stretches *stretches,
		uint64_t runnable_ns);

/* Moves the holds to the profile that has the cells, and no holds yet. */
void ledger_export(struct ledger *ledger, struct profile *profile);

/* After that: all that is known of a hold's time. */
struct held_time ledger_time(const struct ledger *ledger, const struct profile *profile,
			     size_t hold);

uint64_t sum_of_activities(const uint64_t ns[ACTIVITY_COUNT]);
void held_time_add(struct held_time *into, const struct held_time *from);

#endif
