#include "analyzer/modules/holders/charges.h"

/* A batch has less than twice this many intervals. */
#define INTERVALS_MAX 4096

struct charge {
	uint32_t wait;	    /* its place in the batch */
	uint32_t intervals; /* how many copies are its own */
	uint64_t runnable_ns;
	bool ends_in_handover;
};

struct batch_charges {
	size_t count;
	struct hold_intervals copies;
	const struct log_range *uncopied; /* that of the last wait, or NULL */
	struct charge items[WAIT_BATCH_MAX];
};

struct charges *charges_new(struct queues *queues, const struct query *query)
{
	struct charges *charges = xcalloc_apart(1, sizeof(*charges));

	charges->queues = queues;
	charges->totals = xcalloc_apart(1, sizeof(*charges->totals));
	charges->totals->by_name = query->holders_by_name;
	charges->totals->is_brief = query->brief_holds;
	for (size_t i = 0; i < WAIT_BATCHES; i++) {
		charges->by_batch[i] = xcalloc_apart(1, sizeof(struct batch_charges));
		vec_reserve(&charges->by_batch[i]->copies, 0);
	}
	return charges;
}

void charges_free(struct charges *charges)
{
	if (!charges)
		return;
	for (size_t i = 0; i < WAIT_BATCHES; i++) {
		vec_fini(&charges->by_batch[i]->copies);
		free(charges->by_batch[i]);
	}
	hold_totals_fini(charges->totals);
	free(charges->totals);
	vec_fini(&charges->listeners);
	free(charges);
}

/* Returns how many are part of the wait. */
static ALWAYS_INLINE size_t copy_intervals(struct hold_intervals *copies,
					   const struct hold_interval *from, struct log_range range)
{
	size_t count = range.end - range.first;

	vec_reserve(copies, copies->count + count);

	struct hold_interval *first = copies->items + copies->count, *to = first;

	for (; count; count--, from++) {
		prefetch_for_writing(to);
		*to = *from;
		to->begin_ns = MAX(from->begin_ns, range.begin_ns);
		to += range_takes(&range, from);
	}
	copies->count += to - first;
	return to - first;
}

enum charge_urgency charges_note(struct charges *charges, const struct wait_batch *batch,
				 const struct log_range *range, uint64_t runnable_ns)
{
	struct batch_charges *own = charges->by_batch[batch->index];
	struct charge *charge = &own->items[own->count++];

	prefetch_for_writing(charge);
	*charge = (struct charge){ .wait = batch->count - 1,
				   .runnable_ns = runnable_ns,
				   .ends_in_handover = range && range->ends_in_handover };
	if (!range || range->first == range->end)
		return CHARGE_LATER;

	const struct queue *queue = &charges->queues->all.items[range->queue];

	if (unlikely(range->first < queue->log_start ||
		     range->end - range->first > INTERVALS_MAX)) {
		own->uncopied = range;
		return CHARGE_NOW;
	}
	charge->intervals = copy_intervals(
		&own->copies, &queue->log.items[range->first - queue->log_start], *range);
	return own->copies.count < INTERVALS_MAX ? CHARGE_LATER : CHARGE_SOON;
}

static void tell_listeners(const struct charges *charges, const struct wait *wait,
			   const struct wait_holds *holds)
{
	vec_each_const(listener, &charges->listeners)
		listener->blamed(listener->context, wait, holds);
}

/* Listeners are also told of the waits that have nothing to charge. */
static void tell_of_others(const struct charges *charges, const struct wait *wait,
			   const struct wait *end)
{
	for (; charges->listeners.count && wait < end; wait++)
		tell_listeners(charges, wait, &(struct wait_holds){ 0 });
}

void charges_add_up(struct charges *charges, const struct wait_batch *batch)
{
	struct batch_charges *own = charges->by_batch[batch->index];
	const struct hold_interval *copies = own->copies.items;
	const struct wait *untold = batch->waits;

	for (const struct charge *charge = own->items, *end = charge + own->count; charge < end;
	     charge++) {
		const struct wait *wait = &batch->waits[charge->wait];
		struct wait_holds holds = { .next = copies, .end = copies + charge->intervals };
		uint64_t runnable_ns = MIN(charge->runnable_ns, wait_length_ns(wait));

		prefetch_ahead(charge);
		copies = holds.end;
		if (unlikely(own->uncopied) && charge + 1 == end)
			holds = wait_holds_in_log(charges->queues, own->uncopied, UINT64_MAX);
		if (wait->state == WAIT_COMPLETED)
			hold_totals_add(charges->totals, wait, &holds, charge->ends_in_handover,
					runnable_ns);
		if (!charges->listeners.count)
			continue;
		tell_of_others(charges, untold, wait);
		tell_listeners(charges, wait, &holds);
		untold = wait + 1;
	}
	tell_of_others(charges, untold, batch->waits + batch->count);
	own->count = own->copies.count = 0;
	own->uncopied = NULL;
}
