#include "analyzer/modules/futex/futex.h"
#include "analyzer/engine/waits.h"
#include "analyzer/modules/holders/blame.h"
#include "decoders/futex_events.h"

#define EAGAIN_RET (-11)

const char *const futex_role_names[ROLE_MIXED + 1] = {
	NULL, "mutex", "rwlock", "condition wait", "thread join", "barrier", "semaphore", NULL,
};

struct caller {
	int32_t key;   /* tid */
	uint32_t slot; /* of its wait */
	bool waiting;
};

struct futex {
	struct pass *pass;
	struct waits *waits;
	struct blame *blame; /* NULL unless holders are wanted */
	struct futex_layout layouts[FUTEX_TRACEPOINTS];
	TABLE(struct caller) callers;
	VEC(enum futex_role) roles; /* by lock id */
};

static void *futex_create(struct pass *pass, const void *config, struct error *err)
{
	struct futex futex = { .pass = pass, .waits = pass_add(pass, &waits_module, config, err) };

	for (enum futex_tracepoint i = 0; i < FUTEX_TRACEPOINTS; i++)
		if (futex_event_bind(&futex.layouts[i], pass->meta, i, err))
			return NULL;
	waits_expect(futex.waits);
	pass->decoder.user_frames = true;
	futex.blame = pass_state(pass, &blame_module);
	if (futex.blame)
		blame_expect_futex_releases(futex.blame);
	return xmemdup(&futex, sizeof(futex));
}

static void futex_destroy(void *state)
{
	struct futex *futex = state;

	table_fini(&futex->callers);
	vec_fini(&futex->roles);
	free(futex);
}

static void note_role(struct futex *futex, uint32_t lock, enum futex_role role)
{
	vec_extend(&futex->roles, (size_t)lock + 1);

	enum futex_role *known = &futex->roles.items[lock];

	if (role != ROLE_UNKNOWN)
		*known = *known == ROLE_UNKNOWN || *known == role ? role : ROLE_MIXED;
}

/*
 * The kernel clears a thread's tid word and wakes it as a shared futex when the thread exits, so a
 * shared wait on another thread's tid is a join, whatever the stack shows.
 */
static bool is_join(const struct futex *futex, const struct perf_record *record,
		    const struct futex_event *event)
{
	const struct threads *threads = &futex->pass->threads;
	uint32_t other =
		event->shared && event->value > 2 ? threads_find(threads, event->value) : NO_ID;

	return other != NO_ID && (int32_t)event->value != record->tid &&
	       threads_get(threads, other)->pid == record->pid;
}

static void on_wait(struct futex *futex, const struct perf_record *record,
		    const struct futex_event *event, struct caller *caller)
{
	uint32_t thread =
		threads_current(&futex->pass->threads, record->pid, record->tid, record->cpu);
	uint32_t process = threads_get(&futex->pass->threads, thread)->process;

	if (process == NO_ID)
		return;

	struct wait *wait = waits_prepare(
		futex->waits,
		&(struct wait_start){ record->time_ns, event->address, process, thread, record->cpu,
				      site_of_sample(futex->pass, record) });

	wait->type = LOCK_FUTEX;
	caller->slot = wait->slot;
	caller->waiting = true;
	note_role(futex, wait->lock, is_join(futex, record, event) ? ROLE_JOIN : ROLE_UNKNOWN);
	waits_open(futex->waits, wait);
}

/* A mutex is let go with a wake-up whenever anyone waits, so its waker is its holder. */
static void on_wake(struct futex *futex, const struct perf_record *record,
		    const struct futex_event *event)
{
	struct threads *threads = &futex->pass->threads;
	uint32_t thread = threads_current(threads, record->pid, record->tid, record->cpu);
	uint32_t process = threads_get(threads, thread)->process;
	uint32_t lock =
		process == NO_ID ? NO_ID : waits_find_lock(futex->waits, event->address, process);

	if (lock == NO_ID)
		return;

	struct holder waker = { .thread = thread, .stack = EMPTY_STACK, .evidence = HOLDER_WAKEUP };

	if (blame_has_waiters(futex->blame, lock))
		waker.stack = site_of_sample(futex->pass, record).stack;
	blame_release(futex->blame, lock, waker, record->time_ns);
}

static void futex_feed(void *state, const struct perf_record *record, unsigned which)
{
	struct futex *futex = state;
	struct futex_event event;

	if (!futex_event_decode(&futex->layouts[which], record, &event)) {
		futex->pass->unreadable++;
		return;
	}

	struct caller *caller = table_get(&futex->callers, &record->tid);

	/* EAGAIN is no failure: the lock was let go before the caller could sleep. */
	if (caller->waiting && event.action == FUTEX_RETURNS)
		waits_end(futex->waits, caller->slot, record->time_ns,
			  event.ret == EAGAIN_RET ? 0 : event.ret);
	else if (caller->waiting)
		waits_drop(futex->waits, caller->slot);
	caller->waiting = false;
	if (event.action == FUTEX_WAITS)
		on_wait(futex, record, &event, caller);
	else if (event.action == FUTEX_WAKES && futex->blame)
		on_wake(futex, record, &event);
}

static int futex_finish(void *state, UNUSED struct error *err)
{
	struct futex *futex = state;

	vec_each(caller, &futex->callers)
		if (caller->waiting)
			waits_leave_open(futex->waits, caller->slot);
	return 0;
}

static bool wanted(const struct pass *pass, UNUSED const struct query *query)
{
	const struct perf_meta *meta = pass->meta;

	return (perf_meta_event(meta, futex_event_names[FUTEX_ENTER]) &&
		perf_meta_event(meta, futex_event_names[FUTEX_EXIT])) ||
	       (perf_meta_event(meta, futex_event_names[FUTEX_ENTER_WAIT]) &&
		perf_meta_event(meta, futex_event_names[FUTEX_EXIT_WAIT]));
}

/* By the innermost function that tells. A condition wait takes its mutex again through these too.
 */
static enum futex_role role_by_stack(const struct profile *profile, const struct stack *stack)
{
	static const struct {
		const char *part;
		enum futex_role role;
	} signs[] = {
		{ "lll_lock_wait", ROLE_MUTEX },
		{ "pthread_mutex_", ROLE_MUTEX },
		{ "pthread_rwlock_", ROLE_RWLOCK },
		{ "pthread_cond_", ROLE_CONDITION },
		{ "condition_variable", ROLE_CONDITION },
		{ "Condvar", ROLE_CONDITION },
		{ "pthread_join", ROLE_JOIN },
		{ "pthread_clockjoin", ROLE_JOIN },
		{ "pthread_timedjoin", ROLE_JOIN },
		{ "pthread_barrier_wait", ROLE_BARRIER },
		{ "sem_wait", ROLE_SEMAPHORE },
		{ "sem_timedwait", ROLE_SEMAPHORE },
		{ "sem_clockwait", ROLE_SEMAPHORE },
	};

	for (size_t depth = 0; depth < stack->depth; depth++) {
		const struct frame *frame = stack_frame(profile, stack, depth);

		for (size_t i = 0; frame->user && frame->function && i < ARRAY_SIZE(signs); i++)
			if (strstr(frame->function, signs[i].part))
				return signs[i].role;
	}
	return ROLE_UNKNOWN;
}

struct lifetime {
	uint64_t first_ns, last_ns;
};

/* A futex is named only if its address meant one thing over all its waits. */
static void name_globals(struct profile *profile, struct symbolizer *symbolizer)
{
	struct lifetime *instances = xcalloc(profile->locks.count, sizeof(*instances));

	vec_each(group, &profile->groups) {
		struct lifetime *instance = &instances[group->key.lock];

		instance->first_ns = instance->last_ns ? MIN(instance->first_ns, group->first_ns)
						       : group->first_ns;
		instance->last_ns =
			MAX(instance->last_ns,
			    group->key.state == WAIT_COMPLETED ? group->last_ns : group->first_ns);
	}
	vec_each(lock, &profile->locks) {
		if (lock->process == NO_ID)
			continue;

		struct lifetime instance = instances[lock - profile->locks.items];
		struct place place = { .address = lock->address,
				       .user = true,
				       .pid = profile->processes.items[lock->process].pid,
				       .first_ns = instance.first_ns,
				       .last_ns = instance.last_ns };
		struct data_symbol symbol;

		if (symbolize_data(symbolizer, &place, &symbol)) {
			lock->facts.symbol = intern_string(&profile->strings, symbol.name);
			lock->facts.symbol_offset = symbol.offset;
		}
	}
	free(instances);
}

static int annotate(void *state, struct profile *profile, UNUSED struct error *err)
{
	struct futex *futex = state;

	vec_each(group, &profile->groups)
		if (group->key.type == LOCK_FUTEX)
			note_role(futex, group->key.lock,
				  role_by_stack(profile, &profile->stacks.items[group->key.stack]));
	for (size_t i = 0; i < futex->roles.count; i++)
		profile->locks.items[i].facts.role =
			intern_string(&profile->strings, futex_role_names[futex->roles.items[i]]);
	name_globals(profile, futex->pass->symbolizer);
	return 0;
}

enum futex_role futex_role_of(const struct futex *futex, uint32_t lock)
{
	return futex->roles.items[lock];
}

const struct module futex_module = {
	.name = "futex",
	.events = futex_event_names,
	.create = futex_create,
	.feed_sample = futex_feed,
	.finish = futex_finish,
	.destroy = futex_destroy,
	.wanted = wanted,
	.annotate = annotate,
};
