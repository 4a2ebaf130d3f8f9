/*
 * Pairs lock:contention_begin with lock:contention_end, by the rules in plockan-waits(7). A
 * spinning wait belongs to its CPU, since it may be in an interrupt; a sleeping one to its task,
 * since it may end on another CPU.
 */
#include "analyzer/engine/waits.h"
#include "analyzer/modules/contention/flags.h"
#include "analyzer/modules/contention/pairings.h"
#include "decoders/lock_events.h"
#include "formats/perf/sorting/heap.h"

struct contention {
	struct pass *pass;
	struct waits *waits;
	struct pairings open;
};

static void contention_destroy(void *state)
{
	struct contention *c = state;

	pairings_fini(&c->open);
	free(c);
}

/* All idle tasks have tid 0, so the CPU is what tells them apart. */
static struct owner owner_of(const struct event *event)
{
	if (unlikely(!event->tid))
		return (struct owner){ event->cpu, OWNER_IDLE_TASK };
	return (struct owner){ event->tid,
			       event->flags & EVENT_HIDDEN_TASK ? OWNER_HIDDEN_TASK : OWNER_TASK };
}

static void end_phase(struct contention *c, uint32_t slot, uint64_t time_ns)
{
	struct pairing *pairing = &c->open.by_slot.items[slot];

	if (pairing->flags == (CONTENTION_MUTEX | CONTENTION_SPIN))
		waits_get(c->waits, slot)->spin_ns += elapsed(pairing->phase_ns, time_ns);
	pairing->phase_ns = time_ns;
}

/*
 * A task that spins can neither sleep nor change CPU, so such an open wait has lost its end, and so
 * has any spin around it. Only a few are looked past, or damage could make every wait search them.
 */
static uint32_t outer_lock_of(struct contention *c, const struct waiter *task, bool spinning,
			      int32_t cpu)
{
	enum {
		MOST_LOOKED_AT = 8
	};
	uint32_t next = task->innermost;

	for (unsigned i = 0; next && i < MOST_LOOKED_AT; i++) {
		const struct wait *outer = waits_get(c->waits, next - 1);

		if (!outer->holds_cpu || (!i && spinning && outer->cpu == cpu))
			return waits_saw_loss(c->waits, next - 1) ? NO_ID : outer->lock;
		next = c->open.by_slot.items[next - 1].outer;
	}
	return NO_ID;
}

static void open_wait(struct contention *c, const struct event *event, uint32_t flags,
		      struct waiter *task, struct place_in_set place)
{
	struct wait_start start =
		contention_start(c->pass, event, flags, site_of_event(c->pass, event));

	start.outer_lock = outer_lock_of(c, task, start.holds_cpu, start.cpu);

	const struct wait *wait = waits_open(c->waits, &start);

	pairings_add(&c->open, place, task, wait);
	if (!wait->holds_cpu && !(flags & CONTENTION_RT))
		task->plain = wait->slot + 1;
}

static NOINLINE void drop(struct contention *c, const struct waiter *task,
			  struct place_in_set place, uint32_t slot)
{
	const struct wait *wait = waits_get(c->waits, slot);

	/* Another task's spin may lack its end because that task exited, and its events with it. */
	if (c->open.by_slot.items[slot].task == task->index && task->key.id != TID_UNKNOWN)
		blind_spots_explain(&c->pass->blind, wait->begin_ns, !wait->holds_cpu);
	pairings_forget(&c->open, place, slot);
	waits_drop(c->waits, slot);
}

static void on_begin(void *state, const struct event *event)
{
	struct contention *c = state;
	struct waiter *task = pairings_task(&c->open, owner_of(event));
	uint32_t flags = lock_flags_of(c->pass, event);
	bool spinning = contention_is_spinning(flags);
	struct place_in_set place = pairings_place(&c->open, task, spinning, event->cpu);
	uint32_t slot = pairings_find(&c->open, place, event->address);

	task->last_ns = event->time_ns;
	if (slot != NO_ID) {
		struct pairing *pairing = &c->open.by_slot.items[slot];

		/* A mutex begins again whenever its waiter changes between spinning and sleeping.
		 */
		if (flags & pairing->flags & CONTENTION_MUTEX && flags != pairing->flags) {
			end_phase(c, slot, event->time_ns);
			pairing->flags = flags;
			return;
		}
		drop(c, task, place, slot);
	}
	/* Only on RT can a task sleep on one lock inside its wait for another. */
	if (!spinning && !(flags & CONTENTION_RT) && task->plain)
		drop(c, task, place, task->plain - 1);
	open_wait(c, event, flags, task, place);
}

/* A task can be reaped while it spins on its way out, and then has no tid left for the end. */
static bool is_same_spinner(const struct contention *c, uint32_t slot, const struct waiter *task)
{
	return task->key.id == TID_UNKNOWN || c->open.by_slot.items[slot].task == task->index;
}

static void on_end(void *state, const struct event *event)
{
	struct contention *c = state;
	struct waiter *task = pairings_task(&c->open, owner_of(event));
	struct place_in_set place = pairings_place(&c->open, task, true, event->cpu);
	uint32_t slot = pairings_find(&c->open, place, event->address);

	if (slot == NO_ID || !is_same_spinner(c, slot, task)) {
		place = pairings_place(&c->open, task, false, event->cpu);
		slot = pairings_find(&c->open, place, event->address);
	}
	if (unlikely(slot == NO_ID) && task->key.id != TID_UNKNOWN)
		blind_spots_explain(&c->pass->blind, task->last_ns, true);
	task->last_ns = event->time_ns;
	if (unlikely(slot == NO_ID)) {
		waits_unmatched_end(c->waits, event->address, pass_thread_of(c->pass, event),
				    event->ret, event->time_ns);
		return;
	}
	pairings_forget(&c->open, place, slot);
	end_phase(c, slot, event->time_ns);
	waits_end(c->waits, slot, event->time_ns, event->ret);
}

static void *contention_create(struct pass *pass, const void *config, struct error *err)
{
	struct contention *c = xcalloc(1, sizeof(*c));

	c->pass = pass;
	c->waits = pass_add(pass, &waits_module, config, err);
	if (pass_listen(pass, EVENT_LOCK_BEGIN, on_begin, c, err) ||
	    pass_listen(pass, EVENT_LOCK_END, on_end, c, err)) {
		contention_destroy(c);
		return NULL;
	}
	waits_expect(c->waits);
	return c;
}

/* The waits that are left open all end now, and are closed in the order of their begins. */
static int contention_finish(void *state, UNUSED struct error *err)
{
	struct contention *c = state;
	struct time_heap open = { 0 };

	for (uint32_t slot = 0; slot < c->open.by_slot.count; slot++)
		if (c->open.by_slot.items[slot].open)
			heap_push(&open, (struct heap_item){ waits_get(c->waits, slot)->begin_ns,
							     slot, NULL });
	while (open.count) {
		uint32_t slot = heap_pop(&open).sequence;

		end_phase(c, slot, perf_reader_stats(c->pass->reader)->last_ns);
		waits_leave_open(c->waits, slot);
	}
	vec_fini(&open);
	return 0;
}

static bool has_both_events(const struct pass *pass, UNUSED const struct query *query)
{
	return pass_has_kind(pass, EVENT_LOCK_BEGIN) && pass_has_kind(pass, EVENT_LOCK_END);
}

const struct module contention_module = {
	.name = "contention",
	.create = contention_create,
	.finish = contention_finish,
	.destroy = contention_destroy,
	.wanted = has_both_events,
};
