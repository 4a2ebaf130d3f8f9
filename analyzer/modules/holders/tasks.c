/* What blame keeps of each task, and for how long. */
#include "analyzer/modules/holders/state.h"

/* A task still takes locks after its EXIT record. Its history is freed this much later. */
#define AFTERLIFE_NS NS_PER_S

static void forget_past(struct task_state *task)
{
	history_fini(&task->history);
	vec_fini(&task->samples);
}

void blame_free_tasks(struct blame *blame)
{
	vec_each(task, &blame->tasks)
		forget_past(task);
	vec_fini(&blame->tasks);
	vec_fini(&blame->task_ids);
	vec_fini(&blame->exit_ns);
	vec_fini(&blame->exited);
}

void blame_add_task(struct blame *blame, uint32_t instance)
{
	(void)vec_add(&blame->tasks);
	*vec_get(&blame->task_ids, instance) = blame->tasks.count;
}

struct task_state *blame_task_now(struct blame *blame, uint32_t instance, uint64_t now_ns)
{
	struct task_state *task = blame_task(blame, instance);

	if (blame->context)
		history_read_clock(&task->history,
				   thread_states_read(blame->states, instance, now_ns), now_ns);
	return task;
}

static void free_old_histories(struct blame *blame, uint64_t now_ns)
{
	size_t kept = 0;

	vec_each(instance, &blame->exited) {
		if (elapsed(blame->exit_ns.items[*instance], now_ns) < AFTERLIFE_NS)
			blame->exited.items[kept++] = *instance;
		else
			forget_past(blame_task(blame, *instance));
	}
	blame->exited.count = blame->exited_kept = kept;
}

void blame_note_exit(struct blame *blame, uint32_t thread, uint64_t time_ns)
{
	uint32_t instance = blame_instance(blame, thread);

	*vec_get(&blame->exit_ns, instance) = time_ns;
	if (!blame->keeps_tasks)
		return;
	vec_push(&blame->exited, instance);
	if (blame->exited.count > 2 * blame->exited_kept)
		free_old_histories(blame, time_ns);
}

struct last_owner blame_last_owner(const struct blame *blame, uint32_t lock_id, bool spinning)
{
	const struct lock_state *lock =
		lock_id < blame->locks.count ? &blame->locks.items[lock_id] : NULL;

	if (!lock || !lock->taken_ns || (spinning && lock->sleeps) ||
	    blind_spots_hide(&blame->pass->blind, CPU_UNKNOWN, lock->taken_ns))
		return (struct last_owner){ 0 };

	uint32_t instance = blame_instance(blame, lock->owner);

	/* A task still takes locks after its EXIT record, but holds none from before. */
	if (instance < blame->exit_ns.count && blame->exit_ns.items[instance] > lock->taken_ns)
		return (struct last_owner){ 0 };
	return (struct last_owner){ lock->taken_ns, lock->owner, lock->owner_stack,
				    lock->taken_shared, lock->taken_spinning };
}
