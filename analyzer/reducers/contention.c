/*
 * Pairs lock:contention_begin with lock:contention_end, by the rules in plockan-waits(7). A
 * spinning wait belongs to its CPU, since it may be in an interrupt; a sleeping one to its task,
 * since it may end on another CPU.
 */
#include "analyzer/reducers/waits.h"
#include "decoders/lock_events.h"

#define BRIEFS_MAX (2 * STREAK_MAX)

/* What tells a task from the others. */
struct owner {
	int32_t id;
	enum {
		OWNER_TASK,
		OWNER_IDLE_TASK,
		OWNER_HIDDEN_TASK
	} kind;
};

/*
 * An owner nearly always has one open wait at most, and that takes no table. Slots are stored plus
 * one here, so that zero means none.
 */
struct open_set {
	uint32_t latest;
	uint32_t parked; /* how many earlier ones are in the table */
};

struct task {
	struct owner key;
	uint32_t index;	     /* in the table */
	uint32_t tid_handle; /* for threads_current_again */
	struct open_set sleeping;
	struct open_set spinning; /* only where samples do not give the CPU */
	uint32_t plain;		  /* its one sleeping wait without the RT flag */
	uint32_t innermost;	  /* the last in its list of open waits */
};

struct parked_wait {
	struct parked_key {
		uint64_t address, set;
	} key;
	uint32_t slot;
};

/* What pairing keeps beside each slot. */
struct pairing {
	uint64_t address;
	uint64_t phase_ns; /* when its flags last changed */
	uint32_t flags;
	uint32_t task;	       /* index */
	uint32_t outer, inner; /* neighbours in its task's list, plus one */
	bool open;
};

struct contention {
	struct pass *pass;
	struct waits *waits;
	struct lock_event_layout layouts[2];
	TABLE(struct task) tasks;
	VEC(struct open_set) cpus;
	TABLE(struct parked_wait) parked;
	VEC(struct pairing) pairings;
	struct brief_wait briefs[BRIEFS_MAX]; /* not yet counted */
	size_t brief_count;
};

/* The open waits of one owner and kind. */
struct place_in_set {
	struct open_set *set;
	uint64_t number; /* of the set, for the table */
};

static void *contention_create(struct pass *pass, const void *config, struct error *err)
{
	struct contention c = { .pass = pass,
				.waits = pass_add(pass, &waits_reducer, config, err) };

	if (!c.waits || lock_event_bind(&c.layouts[0], pass->meta, LOCK_EVENT_BEGIN, err) ||
	    lock_event_bind(&c.layouts[1], pass->meta, LOCK_EVENT_END, err))
		return NULL;
	waits_expect(c.waits);
	return xmemdup(&c, sizeof(c));
}

static void contention_destroy(void *state)
{
	struct contention *c = state;

	table_fini(&c->tasks);
	table_fini(&c->parked);
	vec_fini(&c->cpus);
	vec_fini(&c->pairings);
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

static ALWAYS_INLINE struct task *task_of(struct contention *c, const struct perf_record *record,
					  const struct lock_event *event)
{
	struct owner owner = owner_of(record, event);
	uint32_t index = table_id(&c->tasks, &owner);
	struct task *task = &c->tasks.items[index];

	task->index = index;
	return task;
}

static ALWAYS_INLINE uint32_t thread_of(struct contention *c, const struct perf_record *record,
					struct task *task)
{
	int32_t tid = task->key.kind == OWNER_HIDDEN_TASK ? TID_UNKNOWN : record->tid;

	return threads_current_again(&c->pass->threads, &task->tid_handle, record->pid, tid,
				     record->cpu);
}

static ALWAYS_INLINE struct place_in_set place_of(struct contention *c, struct task *task,
						  bool spinning, int32_t cpu)
{
	if (!spinning || unlikely(cpu == CPU_UNKNOWN))
		return (struct place_in_set){ spinning ? &task->spinning : &task->sleeping,
					      PERF_MAX_CPUS + 2 * (uint64_t)task->index +
						      spinning };
	vec_extend(&c->cpus, (size_t)cpu + 1);
	return (struct place_in_set){ &c->cpus.items[cpu], cpu };
}

static NOINLINE struct parked_wait *find_parked(struct contention *c, struct place_in_set place,
						uint64_t address)
{
	struct parked_key key = { address, place.number };

	return table_find(&c->parked, &key);
}

static ALWAYS_INLINE uint32_t find_open(struct contention *c, struct place_in_set place,
					uint64_t address)
{
	uint32_t latest = place.set->latest;

	if (latest && c->pairings.items[latest - 1].address == address)
		return latest - 1;

	const struct parked_wait *parked =
		unlikely(place.set->parked) ? find_parked(c, place, address) : NULL;

	return parked ? parked->slot : NO_ID;
}

static NOINLINE void park_latest(struct contention *c, struct place_in_set place)
{
	struct parked_key key = { c->pairings.items[place.set->latest - 1].address, place.number };

	table_get(&c->parked, &key)->slot = place.set->latest - 1;
	place.set->parked++;
}

static NOINLINE void unpark(struct contention *c, struct place_in_set place, uint64_t address)
{
	table_remove(&c->parked, find_parked(c, place, address));
	place.set->parked--;
}

/* Takes a wait out of its set and its task's list, before it is closed. */
static ALWAYS_INLINE void forget(struct contention *c, struct place_in_set place, uint32_t slot)
{
	struct pairing *pairing = &c->pairings.items[slot];
	struct task *task = &c->tasks.items[pairing->task];

	if (likely(place.set->latest == slot + 1))
		place.set->latest = 0;
	else
		unpark(c, place, pairing->address);
	if (task->plain == slot + 1)
		task->plain = 0;
	if (pairing->outer)
		c->pairings.items[pairing->outer - 1].inner = pairing->inner;
	if (pairing->inner)
		c->pairings.items[pairing->inner - 1].outer = pairing->outer;
	else
		task->innermost = pairing->outer;
	pairing->open = false;
}

static void end_phase(struct contention *c, uint32_t slot, uint64_t time_ns)
{
	struct pairing *pairing = &c->pairings.items[slot];

	if (pairing->flags == (CONTENTION_MUTEX | CONTENTION_SPIN))
		waits_get(c->waits, slot)->spin_ns += elapsed(pairing->phase_ns, time_ns);
	pairing->phase_ns = time_ns;
}

static bool is_spinning(uint32_t flags)
{
	return (flags & (CONTENTION_SPIN | CONTENTION_MUTEX)) == CONTENTION_SPIN;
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
 * A task that spins can neither sleep nor change CPU, so such an open wait has lost its end, and is
 * looked past. Only a few are, or a damaged capture could make every wait search them all.
 */
static uint32_t outer_lock_of(struct contention *c, const struct task *task, bool spinning,
			      int32_t cpu)
{
	enum {
		MOST_LOOKED_AT = 8
	};
	uint32_t next = task->innermost;

	for (unsigned i = 0; next && i < MOST_LOOKED_AT; i++) {
		const struct wait *outer = waits_get(c->waits, next - 1);

		if (!outer->holds_cpu || (spinning && outer->cpu == cpu))
			return waits_saw_loss(c->waits, next - 1) ? NO_ID : outer->lock;
		next = c->pairings.items[next - 1].outer;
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
		      const struct lock_event *event, struct task *task, struct place_in_set place)
{
	uint32_t flags = event->flags, thread = thread_of(c, record, task);
	struct wait *wait = waits_prepare(c->waits, record, thread, event->address, NO_ID);

	wait->flags = flags;
	wait->type = type_of(flags);
	wait->mode = mode_of(flags);
	wait->holds_cpu = is_spinning(flags);
	wait->outer_lock = outer_lock_of(c, task, wait->holds_cpu, wait->cpu);

	vec_extend(&c->pairings, (size_t)wait->slot + 1);
	c->pairings.items[wait->slot] = (struct pairing){ .address = event->address,
							  .phase_ns = record->time_ns,
							  .flags = flags,
							  .task = task->index,
							  .outer = task->innermost,
							  .open = true };
	if (task->innermost)
		c->pairings.items[task->innermost - 1].inner = wait->slot + 1;
	task->innermost = wait->slot + 1;
	if (!wait->holds_cpu && !(flags & CONTENTION_RT))
		task->plain = wait->slot + 1;
	if (unlikely(place.set->latest))
		park_latest(c, place);
	place.set->latest = wait->slot + 1;
	waits_open(c->waits, wait);
}

static NOINLINE void drop(struct contention *c, struct place_in_set place, uint32_t slot)
{
	forget(c, place, slot);
	waits_drop(c->waits, slot);
}

static void on_begin(struct contention *c, const struct perf_record *record,
		     const struct lock_event *event, struct task *task)
{
	uint32_t flags = event->flags;
	bool spinning = is_spinning(flags);
	struct place_in_set place = place_of(c, task, spinning, record->cpu);
	uint32_t slot = find_open(c, place, event->address);

	if (slot != NO_ID) {
		struct pairing *pairing = &c->pairings.items[slot];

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
static bool is_same_spinner(const struct contention *c, uint32_t slot, const struct task *task)
{
	return task->key.id == TID_UNKNOWN || c->pairings.items[slot].task == task->index;
}

static void on_end(struct contention *c, const struct perf_record *record,
		   const struct lock_event *event, struct task *task)
{
	struct place_in_set place = place_of(c, task, true, record->cpu);
	uint32_t slot = find_open(c, place, event->address);

	if (slot == NO_ID || !is_same_spinner(c, slot, task)) {
		place = place_of(c, task, false, record->cpu);
		slot = find_open(c, place, event->address);
	}
	if (unlikely(slot == NO_ID)) {
		waits_unmatched_end(c->waits, event->address, thread_of(c, record, task),
				    event->ret, record->time_ns);
		return;
	}
	forget(c, place, slot);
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

	struct task *task = task_of(c, record, &event);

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
	struct task *task = task_of(c, &record, &(struct lock_event){ 0 });
	struct place_in_set place = place_of(c, task, true, cpu);
	uint32_t slot = find_open(c, place, pair->site->key);

	if (slot != NO_ID)
		drop(c, place, slot);
	brief->thread = thread_of(c, &record, task);
	brief->outer_lock = outer_lock_of(c, task, true, cpu);
}

/* The thread of a task that is known and has no open wait, as most are; or NO_ID. */
static ALWAYS_INLINE uint32_t unbusy_thread(const struct contention *c, const struct pair *pair)
{
	struct owner owner = { pair->tid, OWNER_TASK };
	const struct task *task = table_find(&c->tasks, &owner);

	return likely(task && !task->innermost)
		       ? threads_by_handle(&c->pass->threads, task->tid_handle, pair->pid)
		       : NO_ID;
}

static void feed_pairs(void *state, int32_t cpu, const struct pair *pairs, size_t count)
{
	struct contention *c = state;

	if (c->brief_count + count > BRIEFS_MAX)
		count_briefs(c);
	vec_extend(&c->cpus, (size_t)cpu + 1);

	struct brief_wait *brief = &c->briefs[c->brief_count];
	bool cpu_is_busy = c->cpus.items[cpu].latest || c->cpus.items[cpu].parked;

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
	for (uint32_t slot = 0; slot < c->pairings.count; slot++) {
		if (c->pairings.items[slot].open) {
			end_phase(c, slot, perf_reader_tally(c->pass->reader)->last_ns);
			waits_leave_open(c->waits, slot);
		}
	}
	return 0;
}

static const struct reducer contention_reducer = {
	.name = "contention",
	.events = (const char *const[]){ EVENT_CONTENTION_BEGIN, EVENT_CONTENTION_END, NULL },
	.create = contention_create,
	.feed_sample = contention_feed,
	.offer_pairs = offer_pairs,
	.feed_pairs = feed_pairs,
	.finish = contention_finish,
	.destroy = contention_destroy,
};

static bool has_both_events(const struct pass *pass, UNUSED const struct query *query)
{
	return perf_meta_event(pass->meta, EVENT_CONTENTION_BEGIN) &&
	       perf_meta_event(pass->meta, EVENT_CONTENTION_END);
}

const struct topic topic_contention = { .reducer = &contention_reducer, .wanted = has_both_events };
