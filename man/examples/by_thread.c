/*
 * An example reducer for plockan: for each thread that waited, its time on a CPU, and its time in
 * waits that have a given function on their stack. The longest of those is shown with its lock, its
 * caller and the task that it was longest behind.
 *
 *	cc -shared -fPIC -o by_thread.so by_thread.c
 *	plockan report --reducer by_thread.so --reducer-arg under=do_user_addr_fault perf.data
 */
#include <plockan/reducer.h>
#include <stdlib.h>
#include <string.h>

#define TIDS (1 << 22) /* the most that Linux has */

struct thread {
	int64_t run_ns, waits, wait_ns, longest_ns;
	const char *comm, *lock_class, *caller, *holder;
};

struct state {
	const char *under; /* NULL for any stack */
	struct thread *threads[TIDS];
	bool out_of_memory;
};

static void *create(void)
{
	return calloc(1, sizeof(struct state));
}

static void destroy(void *context)
{
	struct state *state = context;

	for (int tid = 0; tid < TIDS; tid++)
		free(state->threads[tid]);
	free(state);
}

static const char *on_argument(void *state, const char *text)
{
	if (strncmp(text, "under=", strlen("under=")) != 0)
		return "it takes only under=FUNCTION";
	((struct state *)state)->under = text + strlen("under=");
	return NULL;
}

/* NULL for the idle tasks, and for an unknown one. */
static struct thread *thread_of(struct state *state, int32_t tid)
{
	if (tid <= 0 || tid >= TIDS)
		return NULL;
	if (!state->threads[tid])
		state->threads[tid] = calloc(1, sizeof(struct thread));
	state->out_of_memory |= !state->threads[tid];
	return state->threads[tid];
}

static void on_slice(void *state, const struct plockan_slice *slice)
{
	struct thread *thread = thread_of(state, slice->task.tid);

	if (thread)
		thread->run_ns += (int64_t)(slice->end_ns - slice->start_ns);
}

static bool has_function(const struct plockan_stack *stack, const char *name)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (stack->frames[i]->function && !strcmp(stack->frames[i]->function, name))
			return true;
	return false;
}

static const char *holder_of_longest_hold(const struct plockan_wait *wait)
{
	const char *holder = NULL;
	uint64_t longest_ns = 0;

	for (const struct plockan_hold *hold; (hold = wait->next_hold(wait));) {
		if (hold->end_ns - hold->begin_ns > longest_ns) {
			longest_ns = hold->end_ns - hold->begin_ns;
			holder = hold->holder.comm;
		}
	}
	return holder;
}

static void on_wait(void *context, const struct plockan_wait *wait)
{
	struct state *state = context;
	struct thread *thread = thread_of(state, wait->task.tid);
	int64_t ns = (int64_t)(wait->end_ns - wait->begin_ns);

	if (!thread || (state->under && !has_function(wait->stack, state->under)))
		return;
	thread->waits++;
	thread->wait_ns += ns;
	if (ns < thread->longest_ns)
		return;
	thread->longest_ns = ns;
	thread->comm = wait->task.comm;
	thread->lock_class = wait->lock_class;
	thread->caller = wait->stack->caller;
	thread->holder = holder_of_longest_hold(wait);
}

static const char *finish(void *context, struct plockan_table *table)
{
	const struct state *state = context;

	for (int tid = 0; tid < TIDS; tid++) {
		const struct thread *thread = state->threads[tid];

		if (!thread || !thread->waits)
			continue;

		struct plockan_value row[] = {
			{ .number = tid },
			{ .text = thread->comm },
			{ .number = thread->run_ns },
			{ .number = thread->waits },
			{ .number = thread->wait_ns },
			{ .number = thread->longest_ns },
			{ .text = thread->lock_class },
			{ .text = thread->caller },
			{ .text = thread->holder },
		};

		table->add_row(table, row);
	}
	return state->out_of_memory ? "out of memory" : NULL;
}

static const struct plockan_column columns[] = {
	{ "tid", PLOCKAN_ID },	    { "comm", PLOCKAN_TEXT },
	{ "run_ns", PLOCKAN_NS },   { "waits", PLOCKAN_COUNT },
	{ "wait_ns", PLOCKAN_NS },  { "longest_ns", PLOCKAN_NS },
	{ "class", PLOCKAN_TEXT },  { "caller", PLOCKAN_TEXT },
	{ "holder", PLOCKAN_TEXT }, { 0 },
};

const struct plockan_reducer plockan_reducer = {
	.version = PLOCKAN_REDUCER_VERSION,
	.name = "by_thread",
	.columns = columns,
	.create = create,
	.argument = on_argument,
	.wait = on_wait,
	.slice = on_slice,
	.finish = finish,
	.destroy = destroy,
};
