#include "analyzer/model/profile.h"

const char *holder_evidence_name(enum holder_evidence evidence)
{
	static const char *const names[HOLDER_EVIDENCE_KINDS] = { NULL, "release", "wakeup",
								  "handoff" };

	return names[evidence];
}

const char *holder_cause_name(enum holder_evidence evidence)
{
	return evidence == HOLDER_HANDOVER     ? "handover"
	       : evidence == HOLDER_UNRECORDED ? "unrecorded"
					       : NULL;
}

const char *holder_cause_label(enum holder_evidence evidence)
{
	return evidence == HOLDER_HANDOVER     ? "(hand-over)"
	       : evidence == HOLDER_UNRECORDED ? "(not recorded)"
					       : "(unexplained)";
}

void profile_fini(struct profile *profile)
{
	vec_each(group, &profile->groups)
		stats_fini(&group->stats);
	vec_each(hold, &profile->holds)
		stats_fini(&hold->stats);
	vec_fini(&profile->recordings);
	vec_fini(&profile->frames);
	vec_fini(&profile->stack_frames);
	vec_fini(&profile->stacks);
	vec_fini(&profile->threads);
	vec_fini(&profile->processes);
	vec_fini(&profile->cgroups);
	vec_fini(&profile->locks);
	vec_fini(&profile->groups);
	owner_counts_free(profile->owner_counts);
	vec_fini(&profile->holds);
	vec_fini(&profile->waiters);
	vec_fini(&profile->hold_samples);
	vec_fini(&profile->open_waits);
	vec_fini(&profile->blind_spots);
	interner_fini(&profile->strings);
}

void profile_add_hold(struct profile *profile, uint32_t group, struct hold hold)
{
	hold.next = profile->groups.items[group].first_hold;
	profile->groups.items[group].first_hold = profile->holds.count;
	vec_push(&profile->holds, hold);
}

const struct thread *hold_thread(const struct profile *profile, const struct hold *hold)
{
	static const struct thread unknown = {
		.pid = TID_UNKNOWN, .tid = TID_UNKNOWN, .instance = NO_ID, .process = NO_ID
	};

	return hold->thread == NO_ID ? &unknown : &profile->threads.items[hold->thread];
}

void profile_visit_owners(const struct profile *profile,
			  void (*visit)(void *context, const struct owner_count *count),
			  void *context)
{
	for (uint32_t id = 0; id < profile->groups.count; id++) {
		const struct wait_group *group = &profile->groups.items[id];
		uint32_t process = group_process(profile, group);

		if (counts_owners(&group->key) && !group->has_many_processes && process != NO_ID)
			visit(context, &(struct owner_count){ id, process, group->stats.count,
							      group->stats.total_ns });
	}
	if (!profile->owner_counts)
		return;

	struct row_scan scan = { .table = &profile->owner_counts->rows };

	for (const struct owner_count *count; (count = row_scan_next(&scan, sizeof(*count)));)
		if (count->process != NO_ID)
			visit(context, count);
	row_scan_fini(&scan);
}

/* An rt_mutex and its inner spinlock share an address, and the lock there is the rt_mutex. */
static int precedence(enum lock_type type)
{
	return type == LOCK_UNKNOWN ? 0 : type == LOCK_SPINLOCK ? 1 : 2;
}

void profile_type_locks(struct profile *profile)
{
	uint64_t *most_ns = xcalloc(profile->locks.count, sizeof(*most_ns));

	/* A type at a time, so that no table of locks by types is needed. */
	for (enum lock_type type = LOCK_SPINLOCK; type < LOCK_TYPE_COUNT; type++) {
		uint64_t *sum_ns = NULL;

		vec_each(group, &profile->groups) {
			struct lock *lock = &profile->locks.items[group->key.lock];

			if (group->key.type != type)
				continue;
			if (!sum_ns)
				sum_ns = xcalloc(profile->locks.count, sizeof(*sum_ns));

			uint64_t ns = sum_ns[group->key.lock] += group->stats.total_ns;

			if (precedence(type) > precedence(lock->type) ||
			    ns > most_ns[group->key.lock]) {
				lock->type = type;
				most_ns[group->key.lock] = ns;
			}
		}
		free(sum_ns);
	}
	free(most_ns);
}

struct wait_counts profile_wait_counts(const struct profile *profile)
{
	struct wait_counts sum = { 0 };

	vec_each(recording, &profile->recordings) {
		for (size_t i = 0; i < WAIT_STATE_COUNT; i++) {
			sum.by_state[i] =
				add_saturating(sum.by_state[i], recording->waits.by_state[i]);
			sum.ns_by_state[i] =
				add_saturating(sum.ns_by_state[i], recording->waits.ns_by_state[i]);
		}
		sum.unmatched_ends =
			add_saturating(sum.unmatched_ends, recording->waits.unmatched_ends);
	}
	return sum;
}

const char *name_evidence_name(enum name_evidence evidence)
{
	static const char *const names[] = { NULL, "symbol", "tracepoint", "debuginfo", "stack" };

	return names[evidence];
}
