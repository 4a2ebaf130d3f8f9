#include "analyzer/engine/wait_groups.h"

void cells_init(struct cells *cells, const struct query *query, const struct threads *threads)
{
	*cells = (struct cells){ .query = query,
				 .threads = threads,
				 .namesakes.threads = query->merge_namesakes ? threads : NULL,
				 .filters_in_pass = filter_acts_in_pass(&query->filter) };
}

void cells_fini(struct cells *cells)
{
	vec_each(cell, &cells->table)
		stats_fini(&cell->stats);
	table_fini(&cells->table);
	shares_fini(&cells->shares);
	namesakes_fini(&cells->namesakes);
}

static ALWAYS_INLINE uint32_t find_cell(struct cells *cells, const struct wait *wait)
{
	struct cell_key key = {
		.lock = wait->lock,
		.outer_lock = wait->outer_lock,
		.stack = wait->stack,
		.thread = namesakes_first(&cells->namesakes, wait->thread),
		.cgroup = wait->cgroup,
		.cpu = cells->query->split_cpus ? wait->cpu : CPU_UNKNOWN,
		.type = wait->type,
		.mode = wait->mode,
		.state = wait->state,
		.passed =
			!cells->filters_in_pass || filter_passes_wait(&cells->query->filter, wait),
		.flags = wait->flags,
	};
	uint32_t id = table_id(&cells->table, &key);
	struct cell *cell = &cells->table.items[id];

	if (unlikely(!cell->stats.count)) {
		cell->first_ns = wait->begin_ns;
		cell->only_cpu = wait->cpu;
		cell->first_hold = NO_ID;
		cell->first_thread = wait->thread;
	}
	return id;
}

static uint32_t process_of(const struct cells *cells, uint32_t thread)
{
	return threads_get(cells->threads, thread)->process;
}

static ALWAYS_INLINE void note_who_and_when(const struct cells *cells, struct cell *cell,
					    uint32_t thread, int32_t cpu, uint64_t begin_ns,
					    uint64_t end_ns)
{
	if (!cell->has_many_processes)
		cell->has_many_processes =
			process_of(cells, cell->first_thread) != process_of(cells, thread);
	if (unlikely(begin_ns < cell->first_ns)) {
		cell->first_ns = begin_ns;
		cell->first_thread = thread;
	}
	cell->only_cpu = cell->only_cpu == cpu ? cpu : CPU_UNKNOWN;
	cell->last_ns = MAX(cell->last_ns, end_ns);
}

/* Before the cell has the wait. Until a second process comes, all of a cell is the first one's. */
static void share_out(struct cells *cells, uint32_t id, const struct wait *wait)
{
	const struct cell *cell = &cells->table.items[id];
	uint32_t process = process_of(cells, wait->thread);

	if (!cell->has_many_processes) {
		uint32_t first = process_of(cells, cell->first_thread);

		if (process == first)
			return;
		shares_add(
			&cells->shares, id,
			(struct process_share){ first, cell->stats.count, cell->stats.total_ns });
	}
	shares_add(&cells->shares, id, (struct process_share){ process, 1, wait_length_ns(wait) });
}

uint32_t cells_add(struct cells *cells, const struct wait *wait)
{
	uint32_t id = find_cell(cells, wait);
	struct cell *cell = &cells->table.items[id];

	if (wait->type == LOCK_RWSEM || wait->type == LOCK_RT_MUTEX)
		share_out(cells, id, wait);
	note_who_and_when(cells, cell, wait->thread, wait->cpu, wait->begin_ns, wait->end_ns);
	stats_add_wait(&cell->stats, wait);
	return id;
}

static NOINLINE uint32_t find_cell_of_brief(struct cells *cells, const struct brief_wait *brief)
{
	const struct brief_kind *kind = brief->kind;

	return find_cell(cells, &(struct wait){ .begin_ns = brief->begin_ns,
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

/* The waits of a kind are mostly in one cell, which then need not be looked up. */
void cells_add_briefs(struct cells *cells, struct brief_wait *briefs, size_t count)
{
	const struct thread *threads = cells->threads->all.items;
	bool by_name = cells->query->merge_namesakes;
	bool remembers = !cells->filters_in_pass && !cells->query->split_cpus;

	for (struct brief_wait *brief = briefs; brief < briefs + count; brief++) {
		struct brief_kind *kind = brief->kind;
		const char *comm = by_name ? threads[brief->thread].comm : NULL;
		uint64_t ns = brief->end_ns - brief->begin_ns;

		if (unlikely(!kind->has_last || kind->last_comm != comm ||
			     kind->last_outer_lock != brief->outer_lock ||
			     (!comm && kind->last_thread != brief->thread))) {
			kind->last_cell = find_cell_of_brief(cells, brief);
			kind->last_comm = comm;
			kind->last_thread = brief->thread;
			kind->last_outer_lock = brief->outer_lock;
			kind->has_last = remembers;
		}
		brief->cell = kind->last_cell;

		struct cell *cell = &cells->table.items[brief->cell];

		note_who_and_when(cells, cell, brief->thread, brief->cpu, brief->begin_ns,
				  brief->end_ns);
		cell->stats.spin_ns += ns;
		stats_add_length(&cell->stats, ns);
	}
}

void cells_export(struct cells *cells, struct profile *profile)
{
	profile->shares = cells->shares;
	cells->shares = (struct shares){ 0 };
	hash_index_fini(&cells->table.index);
	vec_each(cell, &cells->table)
		cell->key.thread = cell->first_thread;
	vec_move(&profile->cells, &cells->table);
}
