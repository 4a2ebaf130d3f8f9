#include "analyzer/modules/etm/by_module.h"

#include "analyzer/modules/etm/losses.h"
#include "analyzer/modules/etm/position.h"

/* No mapping starts or ends inside a block of this size. */
#define SMALLEST_PAGE 4096

struct lane {
	struct etm_position position;
	uint64_t address;
	bool has_address;
	uint32_t row; /* NO_ID if the filter leaves it out */
};

struct module_name {
	const char *key;
};

struct counting {
	struct pass *pass;
	const struct task_filter *filter;
	VEC(struct lane) lanes; /* by the index of the source */
	TABLE(struct module_name) modules;
	TABLE(struct etm_module_row) rows;
};

static uint32_t row_of(struct counting *job, const struct lane *lane, struct etm_track *track)
{
	const struct etm_who *who = etm_track_who(track);
	struct etm_module_key key = { who->tid, who->tid ? who->instance : NO_ID, 0 };
	const char *module = NULL;
	uint32_t id;

	if (!task_filter_allows_track(job->filter, track))
		return NO_ID;
	if (lane->has_address)
		module = intern_string(
			&job->pass->strings,
			etm_module_at(&lane->position, job->pass->maps, lane->address));
	key.module = table_id(&job->modules, &module);
	id = table_id(&job->rows, &key);
	job->rows.items[id].module = module;
	job->rows.items[id].who = *who;
	if (!who->tid)
		job->rows.items[id].who.comm = "swapper";
	return id;
}

static struct lane *lane_of(struct counting *job, const struct etm_track *track)
{
	return vec_get(&job->lanes, track->source->index);
}

static void count(struct counting *job, const struct lane *lane, uint64_t bytes, uint64_t branches)
{
	if (lane->row != NO_ID) {
		job->rows.items[lane->row].bytes += bytes;
		job->rows.items[lane->row].branches += branches;
	}
}

static void on_packet(void *state, struct etm_track *track, const struct cs_packet *packet)
{
	struct counting *job = state;
	struct lane *lane = lane_of(job, track);
	bool moved = etm_may_move(packet);

	/* ETMv3 and PTM put a branch and its target in one packet. ETE's give its source. */
	bool leaves = packet->kind == CS_BRANCH;

	if (leaves)
		count(job, lane, 0, packet->branches);
	if (moved)
		etm_position_update(&lane->position, track);
	lane->has_address &= !packet->is_gap && !packet->is_loss;
	if (packet->has_address) {
		moved |= !lane->has_address ||
			 (lane->address ^ packet->address.value) >= SMALLEST_PAGE;
		lane->address = packet->address.value;
		lane->has_address = true;
	}
	if (moved)
		lane->row = row_of(job, lane, track);
	count(job, lane, packet->size, leaves ? 0 : packet->branches);
}

static void on_broken(void *state, struct etm_track *track)
{
	lane_of(state, track)->has_address = false;
}

static int compare_threads(const struct etm_module_key *a, const struct etm_module_key *b)
{
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->instance, b->instance);
}

static int compare_rows(const void *left, const void *right)
{
	const struct etm_module_row *a = left, *b = right;

	if (a->thread_branches != b->thread_branches)
		return COMPARE(b->thread_branches, a->thread_branches);
	if (compare_threads(&a->key, &b->key))
		return compare_threads(&a->key, &b->key);
	return a->branches != b->branches ? COMPARE(b->branches, a->branches)
					  : COMPARE(a->key.module, b->key.module);
}

static void sort_rows(struct etm_module_rows *rows)
{
	struct etm_module_row *items = rows->items;

	vec_sort(rows, compare_rows);
	for (size_t first = 0, end = 0; first < rows->count;) {
		uint64_t branches = 0;

		for (; end < rows->count && !compare_threads(&items[first].key, &items[end].key);
		     end++)
			branches += items[end].branches;
		for (; first < end; first++)
			items[first].thread_branches = branches;
	}
	vec_sort(rows, compare_rows);
}

int etm_count_modules(const struct etm_sideband *sideband, const struct task_filter *filter,
		      struct etm_module_rows *rows, struct error *err)
{
	struct counting job = { .pass = sideband->pass, .filter = filter };
	struct etm_walk walk;
	int result;

	etm_walk_init(&walk, sideband,
		      &(struct etm_listener){
			      .packet = on_packet, .broken = on_broken, .context = &job });
	result = etm_walk_run(&walk, err);
	etm_count_losses(sideband, walk.decoder);
	etm_walk_fini(&walk);
	vec_each(row, &job.rows)
		if (row->branches)
			vec_push(rows, *row);
	sort_rows(rows);
	vec_fini(&job.lanes);
	table_fini(&job.modules);
	table_fini(&job.rows);
	return result;
}
