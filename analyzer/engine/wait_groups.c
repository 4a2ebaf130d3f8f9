#include "analyzer/engine/wait_groups.h"

#include "analyzer/engine/wait_counter.h"
#include "decoders/lock_events.h"

/* How many waits are looked up together. */
#define LOOKUPS 32

/* Of a group's earliest wait. While the group has one process, it is that one. */
struct first_waiter {
	uint32_t thread, process;
};

struct hold_group {
	struct group_key key;
	uint32_t first; /* group, plus one */
};

/* With time buckets, its id stands for the thread in a group's key, which so need not grow. */
struct bucket_waiter {
	struct {
		uint64_t bucket, thread;
	} key;
};

void wait_groups_init(struct wait_groups *groups, const struct query *query)
{
	*groups = (struct wait_groups){ .query = query,
					.filters_in_pass = filter_acts_in_pass(&query->filter) };
}

void wait_groups_fini(struct wait_groups *groups)
{
	vec_each(group, &groups->table)
		stats_fini(&group->stats);
	table_fini(&groups->table);
	table_fini(&groups->hold_groups);
	table_fini(&groups->bucket_waiters);
	vec_fini(&groups->first_waiters);
	owner_counts_free(groups->owner_counts);
}

/* On PREEMPT_RT, the stack will decide the type, and for a futex, the role. */
static uint32_t hold_group_of(struct wait_groups *groups, struct group_key key, uint32_t id)
{
	const struct query *query = groups->query;

	if (!query->holders || (query->holds_by_waiter && query->holds_by_stack))
		return id;
	key.slept = false;
	if (!query->holds_by_waiter)
		key.thread = NO_ID;
	if (!query->holds_by_stack && !(key.flags & CONTENTION_RT) && key.type != LOCK_FUTEX)
		key.stack = NO_ID;

	struct hold_group *found = table_get(&groups->hold_groups, &key);

	if (!found->first)
		found->first = id + 1;
	return found->first - 1;
}

static NOINLINE void start_group(struct wait_groups *groups, uint32_t id, const struct wait *wait)
{
	struct wait_group *group = &groups->table.items[id];

	group->first_ns = wait->begin_ns;
	group->only_cpu = wait->cpu;
	group->first_hold = NO_ID;
	group->hold_group = hold_group_of(groups, group->key, id);
	group->shares_holds = group->hold_group != id;
	vec_push(&groups->first_waiters, (struct first_waiter){ wait->thread, wait->process });
}

/* Before the group has the wait. */
static void count_process(struct wait_groups *groups, uint32_t id, const struct wait *wait)
{
	struct wait_group *group = &groups->table.items[id];

	if (!group->has_many_processes) {
		uint32_t first = groups->first_waiters.items[id].process;

		if (wait->process == first)
			return;
		group->has_many_processes = true;
		if (!counts_owners(&group->key))
			return;
		if (!groups->owner_counts)
			groups->owner_counts = owner_counts_new();
		owner_counts_add(groups->owner_counts,
				 &(struct owner_count){ id, first, group->stats.count,
							group->stats.total_ns });
	}
	owner_counts_add(groups->owner_counts,
			 &(struct owner_count){ id, wait->process, 1, wait_length_ns(wait) });
}

static NOINLINE uint32_t bucket_waiter_of(struct wait_groups *groups, uint32_t thread,
					  uint64_t begin_ns)
{
	struct bucket_waiter waiter = { { begin_ns / groups->query->bucket_ns, thread } };

	return table_id(&groups->bucket_waiters, &waiter.key);
}

static ALWAYS_INLINE struct group_key key_of(const struct wait *wait, bool by_thread, bool by_cpu)
{
	return (struct group_key){
		.lock = wait->lock,
		.outer_lock = wait->outer_lock,
		.stack = wait->stack,
		.thread = by_thread ? wait->thread : wait->name_key,
		.cgroup = wait->cgroup,
		.cpu = by_cpu ? wait->cpu : CPU_UNKNOWN,
		.type = wait->type,
		.mode = wait->mode,
		.state = wait->state,
		.passed = true,
		.flags = wait->flags,
		.partly_seen = wait->partly_seen,
		.slept = wait_slept(wait),
	};
}

static ALWAYS_INLINE void add_to_group(struct wait_groups *groups, uint32_t id, struct wait *wait)
{
	struct wait_group *group = &groups->table.items[id];

	if (unlikely(!group->stats.count))
		start_group(groups, id, wait);
	else if (!groups->query->split_threads &&
		 (!group->has_many_processes || counts_owners(&group->key)))
		count_process(groups, id, wait);
	if (unlikely(wait->begin_ns < group->first_ns)) {
		group->first_ns = wait->begin_ns;
		groups->first_waiters.items[id].thread = wait->thread;
	}
	/* CPU_UNKNOWN has all bits set, so it can be stored without a branch. */
	group->only_cpu |= CPU_UNKNOWN * (group->only_cpu != wait->cpu);
	group->last_ns = MAX(group->last_ns, wait->end_ns);
	stats_add_wait(&group->stats, wait);
	wait->group = id;
	wait->hold_group = group->hold_group;
}

/* A group is seldom in the cache, so each loop starts to load what the next one needs. */
static void add_together(struct wait_groups *groups, struct wait *waits, size_t count)
{
	struct group_key keys[LOOKUPS];
	uint32_t hashes[LOOKUPS], ids[LOOKUPS];

	for (size_t i = 0; i < count; i++) {
		wait_batch_prefetch(&waits[i]);
		keys[i] =
			key_of(&waits[i], groups->query->split_threads, groups->query->split_cpus);
	}
	for (size_t i = 0; groups->filters_in_pass && i < count; i++)
		keys[i].passed = filter_passes_wait(&groups->query->filter, &waits[i]);
	for (size_t i = 0; groups->query->bucket_ns && i < count; i++)
		keys[i].thread = bucket_waiter_of(groups, keys[i].thread, waits[i].begin_ns);
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_key(&keys[i], KEY_FORM(*keys));
		hash_index_prefetch(&groups->table.index, hashes[i]);
	}
	for (size_t i = 0; i < count; i++) {
		ids[i] = hash_index_guess(&groups->table.index, hashes[i]);
		if (ids[i] == NO_ID)
			continue;
		prefetch_object(&groups->table.items[ids[i]], sizeof(struct wait_group));
		__builtin_prefetch(&groups->first_waiters.items[ids[i]]);
	}
	for (size_t i = 0; i < count; i++) {
		ids[i] = table_id_by_guess(&groups->table, &keys[i], &ids[i]);
		histogram_prefetch(&groups->table.items[ids[i]].stats.histogram,
				   wait_length_ns(&waits[i]));
	}
	for (size_t i = 0; i < count; i++)
		add_to_group(groups, ids[i], &waits[i]);
}

void wait_groups_add(struct wait_groups *groups, struct wait *waits, size_t count)
{
	for (size_t first = 0; first < count; first += LOOKUPS)
		add_together(groups, waits + first, MIN(count - first, LOOKUPS));
}

void wait_groups_export(struct wait_groups *groups, struct profile *profile)
{
	if (groups->owner_counts)
		owner_counts_flush(groups->owner_counts);
	profile->bucket_ns = groups->query->bucket_ns;
	profile->owner_counts = groups->owner_counts;
	groups->owner_counts = NULL;
	table_fini(&groups->hold_groups);
	hash_index_fini(&groups->table.index);
	for (size_t id = 0; id < groups->table.count; id++)
		groups->table.items[id].key.thread = groups->first_waiters.items[id].thread;
	vec_move(&profile->groups, &groups->table);
}
