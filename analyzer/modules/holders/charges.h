/*
 * Carries the hold intervals of each wait from the pass to the thread that counts waits, and there
 * charges them to their holders. The pass goes on writing to the queues' logs meanwhile, so the
 * intervals travel as copies, beside each batch of waits.
 */
#ifndef ANALYZER_MODULES_HOLDERS_CHARGES_H
#define ANALYZER_MODULES_HOLDERS_CHARGES_H

#include "analyzer/engine/wait_counter.h"
#include "analyzer/modules/holders/blame.h"

struct charges {
	struct hold_totals *totals; /* these belong to the thread that counts waits */
	VEC(struct blame_listener) listeners;

	/* Private. */
	struct queues *queues;
	struct batch_charges *by_batch[WAIT_BATCHES];
};

/* Borrows the queues. */
struct charges *charges_new(struct queues *queues, const struct query *query);
void charges_free(struct charges *charges);

/* When the batch has to be counted. */
enum charge_urgency {
	CHARGE_LATER,
	CHARGE_SOON, /* before it gets another wait, since its copies are large */
	CHARGE_NOW,  /* before the pass goes on, since the range is too long to copy */
};

/* In the pass, for the last wait in a batch. `range` is NULL if it was in no queue. */
enum charge_urgency charges_note(struct charges *charges, const struct wait_batch *batch,
				 const struct log_range *range, uint64_t runnable_ns);

/* Once the batch's waits have their groups: adds to the totals, and tells the listeners. */
void charges_add_up(struct charges *charges, const struct wait_batch *batch);

#endif
