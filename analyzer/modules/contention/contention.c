/*
 * Pairs lock:contention_begin with lock:contention_end, by the rules in plockan-waits(7). A
 * spinning wait belongs to its CPU, since it may be in an interrupt; a sleeping one to its task,
 * since it may end on another CPU.
 */
#include "analyzer/engine/waits.h"
#include "analyzer/modules/contention/pairings.h"
#include "decoders/lock_events.h"

_Static_assert((int)PAIR_TASK_AT == USUAL_TID_AT && (int)PAIR_KEY_AT == USUAL_ADDRESS_AT &&
		       (int)PAIR_VALUE_AT == USUAL_VALUE_AT,
	       "the usual lock event is laid out as a pair's payload");

#define BRIEFS_MAX ((size_t)2 * STREAK_MAX)

struct contention {
	struct pass *pass;
	struct waits *waits;
	struct lock_event_layout layouts[2];
	struct pairings open;
	struct brief_wait briefs[BRIEFS_MAX]; /* not yet counted */
	size_t brief_count;
};

static void *contention_create(struct pass *pass, const void *config, struct error *err)
{
	struct contention c = { .pass = pass, .waits = pass_add(pass, &waits_module, config, err) };

	if (!c.waits || lock_event_bind(&c.layouts[0], pass->meta, LOCK_EVENT_BEGIN, err) ||
	    lock_event_bind(&c.layouts[1], pass->meta, LOCK_EVENT_END, err))
		return NULL;
	waits_expect(c.waits);
	return xmemdup(&c, sizeof(c));
}

static void contention_destroy(void *state)
{
	struct contention *c = state;

	pairings_fini(&c->open);
	free(c);
}

/*
 * All idle tasks have tid 0, so the CPU is what tells them apart. So has every task outside the
 * recorder's PID namespace, but the payload gives its real tid.
 */
static struct owner owner_of(const struct perf_record *record, const struct lock_event *event)
{
	if (likely(record->tid))
		return (struct owner){ record->tid, OWNER_TASK };
	if (event->kernel_tid > 0)
		return (struct owner){ event->kernel_tid, OWNER_HIDDEN_TASK };
	return (struct owner){ record->cpu, OWNER_IDLE_TASK };
}

static ALWAYS_INLINE struct waiter *task_of(struct contention *c, const struct perf_record *record,
					    const struct lock_event *event)
{
	return pairings_task(&c->open, owner_of(record, event));
}

static ALWAYS_INLINE uint32_t thread_of(struct contention *c, const struct perf_record *record,
					struct waiter *task)
{
	int32_t tid = task->key.kind == OWNER_HIDDEN_TASK ? TID_UNKNOWN : record->tid;

	return threads_current_again(&c->pass->threads, &task->tid_handle, record->pid, tid,
				     record->cpu);
}

static void end_phase(struct contention *c, uint32_t slot, uint64_t time_ns)
{
	struct pairing *pairing = &c->open.by_slot.items[slot];

	if (pairing->flags == (CONTENTION_MUTEX | CONTENTION_SPIN))
		waits_get(c->waits, slot)->spin_ns += elapsed(pairing->phase_ns, time_ns);
	pairing->phase_ns = time_ns;
}

/* On RT an rwlock has an rwsem's flags too; its stack tells them apart after the pass. */
static enum lock_type type_of(uint32_t flags)
{
	bool two_sided = flags & (CONTENTION_READ | CONTENTION_WRITE);

	if (flags & CONTENTION_MUTEX)
		return LOCK_MUTEX;
	if (flags & CONTENTION_SPIN)
		return two_sided ? LOCK_RWLOCK : LOCK_SPINLOCK;
	if (flags & CONTENTION_PERCPU)
		return LOCK_PERCPU_RWSEM;
	if (two_sided)
		return LOCK_RWSEM;
	return flags & CONTENTION_RT ? LOCK_RT_MUTEX : flags ? LOCK_UNKNOWN : LOCK_SEMAPHORE;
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

static enum lock_mode mode_of(uint32_t flags)
{
	return flags & CONTENTION_READ	  ? MODE_READ
	       : flags & CONTENTION_WRITE ? MODE_WRITE
					  : MODE_NONE;
}

static void open_wait(struct contention *c, const struct perf_record *record,
		      const struct lock_event *event, struct waiter *task,
		      struct place_in_set place)
{
	uint32_t flags = event->flags, thread = thread_of(c, record, task);
	struct wait *wait = waits_prepare(c->waits, record, thread, event->address, NO_ID);

	wait->flags = flags;
	wait->type = type_of(flags);
	wait->mode = mode_of(flags);
	wait->holds_cpu = contention_is_spinning(flags);
	wait->outer_lock = outer_lock_of(c, task, wait->holds_cpu, wait->cpu);

	pairings_add(&c->open, place, task, wait);
	if (!wait->holds_cpu && !(flags & CONTENTION_RT))
		task->plain = wait->slot + 1;
	waits_open(c->waits, wait);
}

static NOINLINE void drop(struct contention *c, struct place_in_set place, uint32_t slot)
{
	pairings_forget(&c->open, place, slot);
	waits_drop(c->waits, slot);
}

static void on_begin(struct contention *c, const struct perf_record *record,
		     const struct lock_event *event, struct waiter *task)
{
	uint32_t flags = event->flags;
	bool spinning = contention_is_spinning(flags);
	struct place_in_set place = pairings_place(&c->open, task, spinning, record->cpu);
	uint32_t slot = pairings_find(&c->open, place, event->address);

	if (slot != NO_ID) {
		struct pairing *pairing = &c->open.by_slot.items[slot];

		/* A mutex begins again whenever its waiter changes between spinning and sleeping.
		 */
		if (flags & pairing->flags & CONTENTION_MUTEX && flags != pairing->flags) {
			end_phase(c, slot, record->time_ns);
			pairing->flags = flags;
			return;
		}
		drop(c, place, slot);
	}
	/* Only on RT can a task sleep on one lock inside its wait for another. */
	if (!spinning && !(flags & CONTENTION_RT) && task->plain)
		drop(c, place, task->plain - 1);
	open_wait(c, record, event, task, place);
}

/* A task can be reaped while it spins on its way out, and then has no tid left for the end. */
static bool is_same_spinner(const struct contention *c, uint32_t slot, const struct waiter *task)
{
	return task->key.id == TID_UNKNOWN || c->open.by_slot.items[slot].task == task->index;
}

static void on_end(struct contention *c, const struct perf_record *record,
		   const struct lock_event *event, struct waiter *task)
{
	struct place_in_set place = pairings_place(&c->open, task, true, record->cpu);
	uint32_t slot = pairings_find(&c->open, place, event->address);

	if (slot == NO_ID || !is_same_spinner(c, slot, task)) {
		place = pairings_place(&c->open, task, false, record->cpu);
		slot = pairings_find(&c->open, place, event->address);
	}
	if (unlikely(slot == NO_ID)) {
		waits_unmatched_end(c->waits, event->address, thread_of(c, record, task),
				    event->ret, record->time_ns);
		return;
	}
	pairings_forget(&c->open, place, slot);
	end_phase(c, slot, record->time_ns);
	waits_end(c->waits, slot, record->time_ns, event->ret);
}

static void count_briefs(struct contention *c)
{
	waits_add_briefs(c->waits, c->briefs, c->brief_count);
	c->brief_count = 0;
}

static void contention_feed(void *state, const struct perf_record *record, unsigned which)
{
	struct contention *c = state;
	struct lock_event event;

	if (!lock_event_decode(&c->layouts[which], record, &event)) {
		c->pass->unreadable++;
		return;
	}

	struct waiter *task = task_of(c, record, &event);

	if (c->brief_count)
		count_briefs(c);
	if (which == LOCK_EVENT_BEGIN)
		on_begin(c, record, &event, task);
	else
		on_end(c, record, &event, task);
}

static bool offer_pairs(void *state, struct pair_rule *rule)
{
	const struct contention *c = state;
	const struct lock_event_layout *begin = &c->layouts[LOCK_EVENT_BEGIN],
				       *end = &c->layouts[LOCK_EVENT_END];

	*rule = (struct pair_rule){
		.first_event = perf_meta_event(c->pass->meta, EVENT_CONTENTION_BEGIN)->index,
		.second_event = perf_meta_event(c->pass->meta, EVENT_CONTENTION_END)->index,
		.value_mask = CONTENTION_SPIN | CONTENTION_MUTEX,
		.masked_value = CONTENTION_SPIN,
	};
	return begin->is_usual && end->is_usual && waits_take_briefs(c->waits);
}

static NOINLINE void learn_kind(struct contention *c, const struct pair *pair)
{
	struct brief_kind *kind = waits_new_kind(c->waits, pair);

	kind->flags = pair->site->value;
	kind->type = type_of(kind->flags);
	kind->mode = mode_of(kind->flags);
	pair->site->mark = kind;
}

/* Does for a pair all that its begin would, and gives the wait its thread and outer lock. */
static NOINLINE void begin_pair(struct contention *c, int32_t cpu, const struct pair *pair,
				struct brief_wait *brief)
{
	struct perf_record record = { .pid = pair->pid, .tid = pair->tid, .cpu = cpu };
	struct waiter *task = task_of(c, &record, &(struct lock_event){ 0 });
	struct place_in_set place = pairings_place(&c->open, task, true, cpu);
	uint32_t slot = pairings_find(&c->open, place, pair->site->key);

	if (slot != NO_ID)
		drop(c, place, slot);
	brief->thread = thread_of(c, &record, task);
	brief->outer_lock = outer_lock_of(c, task, true, cpu);
}

/* The thread of a task that is known and has no open wait, as most are; or NO_ID. */
static ALWAYS_INLINE uint32_t unbusy_thread(const struct contention *c, const struct pair *pair)
{
	struct owner owner = { pair->tid, OWNER_TASK };
	const struct waiter *task = table_find(&c->open.tasks, &owner);

	return likely(task && !task->innermost)
		       ? threads_by_handle(&c->pass->threads, task->tid_handle, pair->pid)
		       : NO_ID;
}

static void feed_pairs(void *state, int32_t cpu, const struct pair *pairs, size_t count)
{
	struct contention *c = state;

	if (c->brief_count + count > BRIEFS_MAX)
		count_briefs(c);

	struct brief_wait *brief = &c->briefs[c->brief_count];
	bool cpu_is_busy = pairings_has_spinners(&c->open, cpu);

	for (const struct pair *pair = pairs; pair < pairs + count; pair++, brief++) {
		if (unlikely(!pair->site->mark))
			learn_kind(c, pair);
		*brief = (struct brief_wait){ .begin_ns = pair->begin_ns,
					      .end_ns = pair->end_ns,
					      .kind = pair->site->mark,
					      .thread = unbusy_thread(c, pair),
					      .outer_lock = NO_ID,
					      .cpu = cpu };
		if (unlikely(brief->thread == NO_ID || cpu_is_busy))
			begin_pair(c, cpu, pair, brief);
	}
	c->brief_count += count;
}

static int contention_finish(void *state, UNUSED struct error *err)
{
	struct contention *c = state;

	if (c->brief_count)
		count_briefs(c);
	for (uint32_t slot = 0; slot < c->open.by_slot.count; slot++) {
		if (c->open.by_slot.items[slot].open) {
			end_phase(c, slot, perf_reader_stats(c->pass->reader)->last_ns);
			waits_leave_open(c->waits, slot);
		}
	}
	return 0;
}

static bool has_both_events(const struct pass *pass, UNUSED const struct query *query)
{
	return perf_meta_event(pass->meta, EVENT_CONTENTION_BEGIN) &&
	       perf_meta_event(pass->meta, EVENT_CONTENTION_END);
}

const struct module contention_module = {
	.name = "contention",
	.events = (const char *const[]){ EVENT_CONTENTION_BEGIN, EVENT_CONTENTION_END, NULL },
	.create = contention_create,
	.feed_sample = contention_feed,
	.offer_pairs = offer_pairs,
	.feed_pairs = feed_pairs,
	.finish = contention_finish,
	.destroy = contention_destroy,
	.wanted = has_both_events,
};
