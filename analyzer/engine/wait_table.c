#include "analyzer/engine/wait_table.h"

/* The rest of a wait is in its group's key. */
struct wait_row {
	uint64_t begin_ns, end_ns;
	uint32_t group, thread;
	int32_t ret;
	int16_t cpu;
	bool has_parts : 1; /* a struct wait_parts follows; else each part is all of the wait or
			       none */
	bool spun : 1, on_cpu : 1, holds_cpu : 1, end_maybe_lost : 1;
};

struct wait_parts {
	uint64_t spin_ns, on_cpu_ns, off_cpu_ns;
};

void wait_table_add(struct row_table *table, const struct wait *wait)
{
	uint64_t ns = wait_length_ns(wait);
	struct wait_row row = {
		.begin_ns = wait->begin_ns,
		.end_ns = wait->end_ns,
		.group = wait->group,
		.thread = wait->thread,
		.ret = wait->ret,
		.cpu = (int16_t)wait->cpu,
		.has_parts = (wait->spin_ns && wait->spin_ns != ns) ||
			     (wait->on_cpu_ns && wait->on_cpu_ns != ns) || wait->off_cpu_ns,
		.spun = wait->spin_ns,
		.on_cpu = wait->on_cpu_ns,
		.holds_cpu = wait->holds_cpu,
		.end_maybe_lost = wait->end_maybe_lost,
	};

	*(struct wait_row *)row_table_add(table, sizeof(row)) = row;
	if (row.has_parts)
		*(struct wait_parts *)row_table_add(table, sizeof(struct wait_parts)) =
			(struct wait_parts){ wait->spin_ns, wait->on_cpu_ns, wait->off_cpu_ns };
}

const struct wait_group *wait_scan_next(struct wait_scan *scan, struct wait *wait)
{
	const struct wait_row *row = row_scan_next(&scan->rows, sizeof(*row));

	if (!row)
		return NULL;

	const struct wait_group *group = &scan->profile->groups.items[row->group];
	const struct thread *thread = &scan->profile->threads.items[row->thread];
	uint64_t ns = row->end_ns - row->begin_ns;

	/* Every member is named, or the compiler would clear the whole wait first, and slowly. */
	*wait = (struct wait){
		.address = scan->profile->locks.items[group->key.lock].address,
		.begin_ns = row->begin_ns,
		.end_ns = row->end_ns,
		.spin_ns = row->spun ? ns : 0,
		.on_cpu_ns = row->on_cpu ? ns : 0,
		.off_cpu_ns = 0,
		.lock = group->key.lock,
		.stack = group->key.stack,
		.thread = row->thread,
		.outer_lock = group->key.outer_lock,
		.cgroup = group->key.cgroup,
		.group = row->group,
		.hold_group = group->hold_group,
		.instance = thread->instance,
		.process = thread->process,
		.name_key = thread->name_key,
		.slot = NO_ID,
		.cpu = row->cpu,
		.ret = row->ret,
		.flags = group->key.flags,
		.type = group->key.type,
		.mode = group->key.mode,
		.state = group->key.state,
		.is_watched = false,
		.holds_cpu = row->holds_cpu,
		.end_maybe_lost = row->end_maybe_lost,
		.partly_seen = group->key.partly_seen,
	};
	if (row->has_parts) {
		const struct wait_parts *parts = row_scan_next(&scan->rows, sizeof(*parts));

		wait->spin_ns = parts->spin_ns;
		wait->on_cpu_ns = parts->on_cpu_ns;
		wait->off_cpu_ns = parts->off_cpu_ns;
	}
	return group;
}
