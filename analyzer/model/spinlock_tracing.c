#include "analyzer/model/spinlock_tracing.h"

/* So many waits for other locks, on three CPUs or more, make some queue for a spinlock. */
#define WAITS_WITHOUT_SPINNING 500

const char *spinlock_tracing_name(enum spinlock_tracing tracing)
{
	static const char *const names[] = { NULL, "all", "queued", "none" };

	return names[tracing];
}

const char *spinlock_tracing_label(enum spinlock_tracing tracing)
{
	static const char *const labels[] = {
		"spinlocks may be traced in part or not at all",
		"every wait for a spinlock is traced",
		"a spinlock's first waiter is not traced",
		"spinlocks seem not to be traced, as in a guest without paravirtual spinlocks",
	};

	return labels[tracing];
}

static bool is_arch(const struct recording *recording, const char *prefix)
{
	return recording->arch && !strncmp(recording->arch, prefix, strlen(prefix));
}

static enum spinlock_tracing tracing_by_stack(const struct profile *profile,
					      const struct stack *stack)
{
	for (size_t depth = 0; depth < stack->depth; depth++) {
		const char *function = stack_frame(profile, stack, depth)->function;

		if (function && strstr(function, "queued_spin_lock_slowpath"))
			return strstr(function, "pv_") ? SPINLOCKS_ALL : SPINLOCKS_QUEUED;
	}
	return SPINLOCKS_UNKNOWN;
}

struct kernel_waits {
	uint64_t spinning, other;
};

static enum spinlock_tracing tracing_by_machine(const struct recording *recording,
						struct kernel_waits waits)
{
	if (!strstr(recording->events, "lock:contention_begin"))
		return strstr(recording->events, "lock:lock_contended") ? SPINLOCKS_ALL
									: SPINLOCKS_UNKNOWN;
	if (is_arch(recording, "ppc") || is_arch(recording, "s390"))
		return SPINLOCKS_ALL;
	if (is_arch(recording, "aarch64") || is_arch(recording, "arm64"))
		return SPINLOCKS_QUEUED;
	if (is_arch(recording, "x86") && !waits.spinning && recording->cpus > 2 &&
	    waits.other >= WAITS_WITHOUT_SPINNING)
		return SPINLOCKS_NONE;
	return recording->spinlocks;
}

void profile_judge_spinlocks(struct profile *profile)
{
	struct kernel_waits *waits = xcalloc(profile->recordings.count, sizeof(*waits));

	vec_each(group, &profile->groups) {
		uint32_t index = profile->locks.items[group->key.lock].recording;
		struct recording *recording = &profile->recordings.items[index];
		bool spins = group->key.type == LOCK_SPINLOCK;

		if (spins && recording->spinlocks == SPINLOCKS_UNKNOWN)
			recording->spinlocks =
				tracing_by_stack(profile, &profile->stacks.items[group->key.stack]);
		if (group->key.type != LOCK_FUTEX)
			*(spins ? &waits[index].spinning : &waits[index].other) +=
				group->stats.count;
	}
	for (size_t i = 0; i < profile->recordings.count; i++)
		profile->recordings.items[i].spinlocks =
			tracing_by_machine(&profile->recordings.items[i], waits[i]);
	free(waits);
}
