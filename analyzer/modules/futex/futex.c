#include "analyzer/modules/futex/futex.h"

#include <inttypes.h>

#include "analyzer/engine/waits.h"
#include "analyzer/model/functions.h"
#include "analyzer/model/user_frames.h"
#include "analyzer/modules/holders/blame.h"
#include "decoders/futex_events.h"

#define EAGAIN_RET (-11)

/* What a call returns inside the kernel when a signal interrupts it. */
#define ERESTARTSYS_RET (-512)
#define ERESTARTNOINTR_RET (-513)
#define ERESTART_RESTARTBLOCK_RET (-516)

/*
 * A wait with a timeout goes on in restart_syscall, which a capture may lack, or else in a new call
 * when the signal's handler has run. A call that comes later than this is taken for another wait.
 */
#define HANDLER_MAX_NS 10000000

/* What glibc's mutexes hold while they have waiters. */
#define GLIBC_CONTENDED 2

struct waiter {
	int32_t key; /* tid */
	enum {
		RUNNING,
		WAITING,
		INTERRUPTED, /* its wait is open still, as it may go on */
	} state;
	uint32_t slot; /* of its wait */
	int32_t ret;   /* of the interrupted call */
	uint64_t interrupted_ns;
};

/* What the calls for one futex were like. These are bits. */
enum {
	LIKE_JOIN = 1 << 0,
	LIKE_GLIBC_MUTEX = 1 << 1,
	LIKE_OTHER = 1 << 2,
};

struct futex {
	struct pass *pass;
	struct waits *waits;
	struct blame *blame; /* NULL unless holders are wanted */
	struct futex_decoder decoder;
	TABLE(struct waiter) waiters;
	VEC(uint8_t) likeness; /* by lock id */
};

static void *futex_create(struct pass *pass, const void *config, struct error *err)
{
	struct futex futex = { .pass = pass, .waits = pass_add(pass, &waits_module, config, err) };

	if (futex_decoder_init(&futex.decoder, pass->meta, err))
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

	table_fini(&futex->waiters);
	vec_fini(&futex->likeness);
	free(futex);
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
		    const struct futex_event *event, struct waiter *waiter)
{
	uint32_t thread =
		threads_current(&futex->pass->threads, record->pid, record->tid, record->cpu);
	uint32_t process = threads_get(&futex->pass->threads, thread)->process;

	if (process == NO_ID)
		return;

	struct wait_start start = { .time_ns = record->time_ns,
				    .address = event->address,
				    .site = site_of_sample(futex->pass, record),
				    .process = process,
				    .thread = thread,
				    .outer_lock = NO_ID,
				    .cpu = record->cpu,
				    .type = LOCK_FUTEX };
	const struct wait *wait = waits_open(futex->waits, &start);

	waiter->slot = wait->slot;
	waiter->state = WAITING;
	*vec_get(&futex->likeness, wait->lock) |= is_join(futex, record, event) ? LIKE_JOIN
						  : event->plain && event->value == GLIBC_CONTENDED
							  ? LIKE_GLIBC_MUTEX
							  : LIKE_OTHER;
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

static void on_return(struct futex *futex, struct waiter *waiter, uint64_t time_ns, int32_t ret)
{
	if (ret == ERESTARTSYS_RET || ret == ERESTARTNOINTR_RET ||
	    ret == ERESTART_RESTARTBLOCK_RET) {
		waiter->state = INTERRUPTED;
		waiter->ret = ret;
		waiter->interrupted_ns = time_ns;
		return;
	}
	/* EAGAIN is no failure: the lock was let go before the caller could sleep. Nor is
	 * the index that futex_waitv returns. */
	waits_end(futex->waits, waiter->slot, time_ns, ret == EAGAIN_RET ? 0 : MIN(ret, 0));
	waiter->state = RUNNING;
}

static bool resumes(const struct futex *futex, const struct waiter *waiter,
		    const struct futex_event *event, uint64_t time_ns)
{
	bool has_timeout = waiter->ret == ERESTART_RESTARTBLOCK_RET;

	if (event->action == FUTEX_RESTARTS)
		return has_timeout;
	return event->action == FUTEX_WAITS &&
	       event->address == waits_get(futex->waits, waiter->slot)->address &&
	       (!has_timeout || elapsed(waiter->interrupted_ns, time_ns) <= HANDLER_MAX_NS);
}

/* A signal's handler may make other calls, and wake other futexes, before the wait goes on. */
static bool may_be_handlers(const struct futex *futex, const struct waiter *waiter,
			    const struct futex_event *event)
{
	return event->action == FUTEX_OTHER_CALL || event->action == FUTEX_RETURNS ||
	       (event->action == FUTEX_WAKES &&
		event->address != waits_get(futex->waits, waiter->slot)->address);
}

static void give_up(struct futex *futex, struct waiter *waiter)
{
	waits_end(futex->waits, waiter->slot, waiter->interrupted_ns, waiter->ret);
	waiter->state = RUNNING;
}

static void futex_feed(void *state, const struct perf_record *record, unsigned which)
{
	struct futex *futex = state;
	struct futex_event event;

	if (!futex_event_decode(&futex->decoder, which, record, &event)) {
		futex->pass->unreadable++;
		return;
	}
	if (event.action == FUTEX_IGNORED)
		return;

	struct waiter *waiter = table_get(&futex->waiters, &record->tid);

	if (waiter->state == WAITING && event.action == FUTEX_RETURNS) {
		on_return(futex, waiter, record->time_ns, event.ret);
	} else if (waiter->state == WAITING) {
		waits_drop(futex->waits, waiter->slot);
		waiter->state = RUNNING;
	} else if (waiter->state == INTERRUPTED &&
		   resumes(futex, waiter, &event, record->time_ns)) {
		waiter->state = WAITING;
		return;
	} else if (waiter->state == INTERRUPTED && !may_be_handlers(futex, waiter, &event)) {
		give_up(futex, waiter);
	}
	if (event.action == FUTEX_WAITS)
		on_wait(futex, record, &event, waiter);
	else if (event.action == FUTEX_WAKES && futex->blame)
		on_wake(futex, record, &event);
}

/* The signal that ends a process interrupts each of its sleepers. */
static void on_exit_record(void *state, const struct perf_record *record)
{
	struct futex *futex = state;
	int32_t tid = perf_task_of(futex->pass->meta, record).tid;
	struct waiter *waiter = table_find(&futex->waiters, &tid);

	if (waiter && waiter->state == INTERRUPTED)
		give_up(futex, waiter);
}

static int futex_finish(void *state, UNUSED struct error *err)
{
	struct futex *futex = state;

	vec_each(waiter, &futex->waiters) {
		if (waiter->state == WAITING)
			waits_leave_open(futex->waits, waiter->slot);
		else if (waiter->state == INTERRUPTED)
			give_up(futex, waiter);
	}
	return 0;
}

static bool wanted(const struct pass *pass, UNUSED const struct query *query)
{
	return futex_events_recorded(pass->meta);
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
			lock->facts.symbol_member =
				symbol.offset ? intern_string(&profile->strings, symbol.member)
					      : NULL;
		}
	}
	free(instances);
}

/* NULL if the stack has no user frames. */
static const struct frame *first_user_frame(const struct profile *profile,
					    const struct stack *stack)
{
	uint32_t depth = stack_kernel_depth(profile, stack);

	return depth < stack->depth ? stack_frame(profile, stack, depth) : NULL;
}

/* A stripped glibc does not name the function in which a mutex waits, but its call is plain. */
static enum futex_role role_by_calls(uint8_t likeness, const struct frame *frame)
{
	if (likeness & LIKE_JOIN)
		return ROLE_JOIN;
	return likeness == LIKE_GLIBC_MUTEX && frame && !frame->function && frame_is_in_glibc(frame)
		       ? ROLE_MUTEX
		       : ROLE_UNKNOWN;
}

static bool has_stack_copies(const struct perf_meta *meta)
{
	vec_each(event, &meta->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	return false;
}

/* Code without frame pointers sends the kernel's unwinder to addresses that are in no file. */
static bool ends_in_libc(const struct profile *profile, const struct stack *stack)
{
	const struct frame *first = first_user_frame(profile, stack);

	if (!first || !frame_is_in_system_library(first))
		return false;
	for (uint32_t depth = stack_kernel_depth(profile, stack); depth < stack->depth; depth++) {
		const struct frame *frame = stack_frame(profile, stack, depth);

		if (!frame_is_in_system_library(frame))
			return !frame->module && !frame->function;
	}
	return true;
}

static void warn_of_short_stacks(struct pass *pass, const struct profile *profile)
{
	uint64_t waits = 0, cut_short = 0;

	vec_each(group, &profile->groups) {
		if (group->key.type != LOCK_FUTEX)
			continue;
		waits += group->stats.count;
		if (ends_in_libc(profile, &profile->stacks.items[group->key.stack]))
			cut_short += group->stats.count;
	}
	if (cut_short > waits / 10)
		notes_add(&pass->warnings,
			  "%s: the stacks of %" PRIu64 " of %" PRIu64 " futex waits end in libc, "
			  "so their callers are unknown; %s",
			  pass->meta->name, cut_short, waits,
			  has_stack_copies(pass->meta)
				  ? "unwinding needs that libc's file, and for musl its debug file"
				  : "record again with `plockan record --futex` or `perf record "
				    "--call-graph dwarf`");
}

static int annotate(void *state, struct profile *profile, UNUSED struct error *err)
{
	struct futex *futex = state;

	vec_each(group, &profile->groups) {
		if (group->key.type != LOCK_FUTEX)
			continue;

		enum futex_role role = role_by_calls(
			futex->likeness.items[group->key.lock],
			first_user_frame(profile, &profile->stacks.items[group->key.stack]));

		if (role != ROLE_UNKNOWN)
			profile->locks.items[group->key.lock].facts.role =
				intern_string(&profile->strings, futex_role_name(role));
	}
	name_globals(profile, futex->pass->symbolizer);
	warn_of_short_stacks(futex->pass, profile);
	return 0;
}

const struct module futex_module = {
	.name = "futex",
	.events = futex_event_names,
	.record_types = (const uint32_t[]){ PERF_RECORD_EXIT, 0 },
	.create = futex_create,
	.feed_sample = futex_feed,
	.feed_record = on_exit_record,
	.finish = futex_finish,
	.destroy = futex_destroy,
	.wanted = wanted,
	.annotate = annotate,
};
