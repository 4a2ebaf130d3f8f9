/*
 * Adds up the wait time behind each holder. The sums are kept apart by the hold group of the wait
 * (see struct wait_group), so that filters can still select among them after the pass.
 */
#ifndef ANALYZER_MODULES_HOLDERS_HOLD_TOTALS_H
#define ANALYZER_MODULES_HOLDERS_HOLD_TOTALS_H

#include "analyzer/modules/holders/wait_holds.h"

/* Wait time behind one holder. */
struct held_time {
	uint64_t shared_ns;
	uint64_t activity_ns[ACTIVITY_COUNT]; /* these add up to all of it */
};

/* What the profile does not keep of the hold that has the same index. */
struct hold_total {
	struct hold_key {
		_Alignas(uint64_t) uint32_t group; /* which has the key hashed in long words */
		uint32_t thread, stack;		   /* `thread` is a name_key if they go by name */
		uint16_t evidence, shared;
	} key;
	uint32_t id;   /* its first holder, if it has many instances */
	uint32_t time; /* in totals.times, plus one; 0 while no activity is known */
	uint64_t shared_ns;
};

/* Wait time behind a holder that was itself waiting. */
struct chain_total {
	struct chain_total_key {
		uint32_t group, holder_id, root_id, root_lock;
	} key;
	struct holder holder, root;
	uint32_t links; /* the most */
	uint64_t root_activity_ns[ACTIVITY_COUNT];
};

struct group_total {
	uint32_t group;
	uint64_t runnable_ns;	/* in which the waiter itself lacked only a CPU */
	struct wait_stats rest; /* of the parts with no known holder */
};

/* Start one with its first two members. */
struct hold_totals {
	bool by_name;  /* threads of one name share their holds */
	bool is_brief; /* see query.brief_holds */
	TABLE(struct hold_total) holds;
	TABLE(struct chain_total) chains;
	VEC(struct group_total) groups;

	/* Private. */
	VEC(struct hold) unexported;
	VEC(struct held_time) times;
	VEC(uint32_t) group_ids, share_of_holder; /* plus one */
	VEC(struct share) shares;		  /* of the present wait */
	VEC(struct repeats) repeats;		  /* by holder */
};

void hold_totals_fini(struct hold_totals *totals);

/* The wait is counted. Give it every wait of a group or none, for the holds to add up. */
void hold_totals_add(struct hold_totals *totals, const struct wait *wait,
		     const struct wait_holds *holds, bool ends_in_handover, uint64_t runnable_ns);

/* Moves the holds to the profile that has the groups, and no holds yet. */
void hold_totals_export(struct hold_totals *totals, struct profile *profile);

/* After that: all that is known of a hold's time. */
struct held_time hold_totals_time(const struct hold_totals *totals, const struct profile *profile,
				  size_t hold);

uint64_t sum_of_activities(const uint64_t ns[ACTIVITY_COUNT]);
void held_time_add(struct held_time *into, const struct held_time *from);

#endif
