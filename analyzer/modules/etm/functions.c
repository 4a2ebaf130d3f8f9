#include "analyzer/modules/etm/functions.h"

struct counting {
	TABLE(struct etm_function) rows;
	VEC(uint64_t) by_thread;
};

static void on_step(void *state, UNUSED const struct etm_track *track, const struct etm_step *step)
{
	struct counting *job = state;
	struct etm_function_key key = { step->thread, step->name };

	if (!step->instructions || !step->is_in_time)
		return;
	table_get(&job->rows, &key)->instructions += step->instructions;
	*vec_get(&job->by_thread, step->thread) += step->instructions;
}

static int compare_rows(const void *left, const void *right)
{
	const struct etm_function *a = left, *b = right;

	if (a->thread_instructions != b->thread_instructions)
		return COMPARE(b->thread_instructions, a->thread_instructions);
	if (a->key.thread != b->key.thread)
		return COMPARE(a->key.thread, b->key.thread);
	if (a->instructions != b->instructions)
		return COMPARE(b->instructions, a->instructions);
	return COMPARE(a->key.name, b->key.name);
}

int etm_count_functions(struct etm_follower *follower, struct etm_functions *functions,
			struct error *err)
{
	struct counting job = { 0 };
	int result;

	follower->step = on_step;
	follower->context = &job;
	result = etm_follow(follower, err);
	vec_each(row, &job.rows) {
		row->thread_instructions = job.by_thread.items[row->key.thread];
		vec_push(functions, *row);
	}
	vec_sort(functions, compare_rows);
	table_fini(&job.rows);
	vec_fini(&job.by_thread);
	return result;
}
