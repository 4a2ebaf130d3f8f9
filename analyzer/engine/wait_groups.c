#include "analyzer/engine/wait_groups.h"

void wait_groups_init(struct wait_groups *groups, const struct query *query,
		      const struct threads *threads)
{
	*groups =
		(struct wait_groups){ .query = query,
				      .threads = threads,
				      .namesakes.threads = query->merge_namesakes ? threads : NULL,
				      .filters_in_pass = filter_acts_in_pass(&query->filter) };
}

void wait_groups_fini(struct wait_groups *groups)
{
	vec_each(group, &groups->table)
		stats_fini(&group->stats);
	table_fini(&groups->table);
	shares_fini(&groups->shares);
	namesakes_fini(&groups->namesakes);
}

static ALWAYS_INLINE uint32_t find_group(struct wait_groups *groups, const struct wait *wait)
{
	struct group_key key = {
		.lock = wait->lock,
		.outer_lock = wait->outer_lock,
		.stack = wait->stack,
		.thread = namesakes_first(&groups->namesakes, wait->thread),
		.cgroup = wait->cgroup,
		.cpu = groups->query->split_cpus ? wait->cpu : CPU_UNKNOWN,
		.type = wait->type,
		.mode = wait->mode,
		.state = wait->state,
		.passed = !groups->filters_in_pass ||
			  filter_passes_wait(&groups->query->filter, wait),
		.flags = wait->flags,
	};
	uint32_t id = table_id(&groups->table, &key);
	struct wait_group *group = &groups->table.items[id];

	if (unlikely(!group->stats.count)) {
		group->first_ns = wait->begin_ns;
		group->only_cpu = wait->cpu;
		group->first_hold = NO_ID;
		group->first_thread = wait->thread;
	}
	return id;
}

static uint32_t process_of(const struct wait_groups *groups, uint32_t thread)
{
	return threads_get(groups->threads, thread)->process;
}

static ALWAYS_INLINE void note_who_and_when(const struct wait_groups *groups,
					    struct wait_group *group, uint32_t thread, int32_t cpu,
					    uint64_t begin_ns, uint64_t end_ns)
{
	if (!group->has_many_processes)
		group->has_many_processes =
			process_of(groups, group->first_thread) != process_of(groups, thread);
	if (unlikely(begin_ns < group->first_ns)) {
		group->first_ns = begin_ns;
		group->first_thread = thread;
	}
	group->only_cpu = group->only_cpu == cpu ? cpu : CPU_UNKNOWN;
	group->last_ns = MAX(group->last_ns, end_ns);
}

/* Before the group has the wait. Until a second process comes, all of a group is the first one's.
 */
static void share_out(struct wait_groups *groups, uint32_t id, const struct wait *wait)
{
	const struct wait_group *group = &groups->table.items[id];
	uint32_t process = process_of(groups, wait->thread);

	if (!group->has_many_processes) {
		uint32_t first = process_of(groups, group->first_thread);

		if (process == first)
			return;
		shares_add(
			&groups->shares, id,
			(struct process_share){ first, group->stats.count, group->stats.total_ns });
	}
	shares_add(&groups->shares, id, (struct process_share){ process, 1, wait_length_ns(wait) });
}

uint32_t wait_groups_add(struct wait_groups *groups, const struct wait *wait)
{
	uint32_t id = find_group(groups, wait);
	struct wait_group *group = &groups->table.items[id];

	if (wait->type == LOCK_RWSEM || wait->type == LOCK_RT_MUTEX)
		share_out(groups, id, wait);
	note_who_and_when(groups, group, wait->thread, wait->cpu, wait->begin_ns, wait->end_ns);
	stats_add_wait(&group->stats, wait);
	return id;
}

static NOINLINE uint32_t find_group_of_brief(struct wait_groups *groups,
					     const struct brief_wait *brief)
{
	const struct brief_kind *kind = brief->kind;

	return find_group(groups, &(struct wait){ .begin_ns = brief->begin_ns,
						  .end_ns = brief->end_ns,
						  .lock = kind->lock,
						  .stack = kind->stack,
						  .thread = brief->thread,
						  .outer_lock = brief->outer_lock,
						  .cgroup = NO_ID,
						  .cpu = brief->cpu,
						  .flags = kind->flags,
						  .type = kind->type,
						  .mode = kind->mode,
						  .state = WAIT_COMPLETED });
}

/* The waits of a kind are mostly in one group, which then need not be looked up. */
void groups_add_briefs(struct wait_groups *groups, struct brief_wait *briefs, size_t count)
{
	const struct thread *threads = groups->threads->all.items;
	bool by_name = groups->query->merge_namesakes;
	bool remembers = !groups->filters_in_pass && !groups->query->split_cpus;

	for (struct brief_wait *brief = briefs; brief < briefs + count; brief++) {
		struct brief_kind *kind = brief->kind;
		const char *comm = by_name ? threads[brief->thread].comm : NULL;
		uint64_t ns = brief->end_ns - brief->begin_ns;

		if (unlikely(!kind->has_last || kind->last_comm != comm ||
			     kind->last_outer_lock != brief->outer_lock ||
			     (!comm && kind->last_thread != brief->thread))) {
			kind->last_group = find_group_of_brief(groups, brief);
			kind->last_comm = comm;
			kind->last_thread = brief->thread;
			kind->last_outer_lock = brief->outer_lock;
			kind->has_last = remembers;
		}
		brief->group = kind->last_group;

		struct wait_group *group = &groups->table.items[brief->group];

		note_who_and_when(groups, group, brief->thread, brief->cpu, brief->begin_ns,
				  brief->end_ns);
		group->stats.spin_ns += ns;
		stats_add_length(&group->stats, ns);
	}
}

void wait_groups_export(struct wait_groups *groups, struct profile *profile)
{
	profile->shares = groups->shares;
	groups->shares = (struct shares){ 0 };
	hash_index_fini(&groups->table.index);
	vec_each(group, &groups->table)
		group->key.thread = group->first_thread;
	vec_move(&profile->groups, &groups->table);
}
