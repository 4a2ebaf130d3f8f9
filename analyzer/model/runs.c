#include "analyzer/model/runs.h"

/* Files of one run follow each other closely, unless some have been removed. */
#define APART_MOST_NS (3600 * NS_PER_S)

/* A lock, process or thread of a run, and the first of its ids. */
struct shared_id {
	struct shared_key {
		uint64_t number, detail;
		uint32_t run;
		enum {
			SHARED_LOCK,
			SHARED_PROCESS,
			SHARED_THREAD
		} kind;
	} key;
	uint32_t id, recording;
};

struct joiner {
	struct profile *profile;
	uint32_t *run_of; /* by recording: the first that is of its run */
	TABLE(struct shared_id) ids;
};

/* Ids start again at each boot, but two runs of one script then overlap on the clock. */
static bool are_one_run(const struct recording *a, const struct recording *b)
{
	uint64_t apart_ns = MAX(elapsed(a->last_ns, b->first_ns), elapsed(b->last_ns, a->first_ns));
	uint64_t overlap_ns = elapsed(MAX(a->first_ns, b->first_ns), MIN(a->last_ns, b->last_ns));

	return a->host == b->host && a->kernel == b->kernel && a->events == b->events &&
	       a->command_line == b->command_line && apart_ns <= APART_MOST_NS &&
	       2 * overlap_ns < MIN(a->last_ns - a->first_ns, b->last_ns - b->first_ns);
}

static bool find_runs(struct joiner *joiner)
{
	const struct recording *recordings = joiner->profile->recordings.items;
	TABLE(struct shared_id) latest = { 0 };
	bool any = false;

	for (uint32_t i = 0; i < joiner->profile->recordings.count; i++) {
		struct shared_key key = { .number = recordings[i].first_id,
					  .detail = (uintptr_t)recordings[i].host };
		struct shared_id *before = table_get(&latest, &key);
		bool continues = key.number && before->id &&
				 are_one_run(&recordings[before->id - 1], &recordings[i]);

		joiner->run_of[i] = continues ? joiner->run_of[before->id - 1] : i;
		before->id = i + 1;
		any |= continues;
	}
	table_fini(&latest);
	return any;
}

/* Within one recording, two ids with one number are two things. */
static uint32_t shared(struct joiner *joiner, struct shared_key key, uint32_t recording,
		       uint32_t id)
{
	size_t known = joiner->ids.count;

	key.run = joiner->run_of[recording];

	struct shared_id *first = table_get(&joiner->ids, &key);

	if (joiner->ids.count > known)
		*first = (struct shared_id){ key, id, recording };
	return first->recording == recording ? id : first->id;
}

static uint32_t shared_process(struct joiner *joiner, uint32_t recording, uint32_t id)
{
	if (id == NO_ID)
		return id;

	struct shared_key key = { .number = joiner->profile->processes.items[id].pid,
				  .kind = SHARED_PROCESS };

	return shared(joiner, key, recording, id);
}

static uint32_t shared_lock(struct joiner *joiner, uint32_t id)
{
	if (id == NO_ID)
		return id;

	const struct lock *lock = &joiner->profile->locks.items[id];
	struct shared_key key = { .number = lock->address,
				  .detail = shared_process(joiner, lock->recording, lock->process),
				  .kind = SHARED_LOCK };

	return shared(joiner, key, lock->recording, id);
}

static void share_thread(struct joiner *joiner, uint32_t recording, uint32_t id)
{
	if (id == NO_ID)
		return;

	struct thread *thread = &joiner->profile->threads.items[id];
	struct shared_key key = { .number = thread->tid, .kind = SHARED_THREAD };

	thread->process = shared_process(joiner, recording, thread->process);
	if (thread->tid > 0)
		thread->instance = shared(joiner, key, recording, thread->instance);
}

void profile_join_runs(struct profile *profile)
{
	struct joiner joiner = { profile,
				 xcalloc(profile->recordings.count, sizeof(uint32_t)),
				 { 0 } };

	if (find_runs(&joiner)) {
		vec_each(group, &profile->groups) {
			uint32_t recording = profile->locks.items[group->key.lock].recording;

			share_thread(&joiner, recording, group->key.thread);
			for (uint32_t i = group->first_hold; i != NO_ID;
			     i = profile->holds.items[i].next)
				share_thread(&joiner, recording, profile->holds.items[i].thread);
			group->key.lock = shared_lock(&joiner, group->key.lock);
			group->key.outer_lock = shared_lock(&joiner, group->key.outer_lock);
		}
		vec_each(wait, &profile->open_waits)
			wait->lock = profile->groups.items[wait->group].key.lock;
	}
	table_fini(&joiner.ids);
	free(joiner.run_of);
}
