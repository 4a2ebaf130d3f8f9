#include "analyzer/query/impact.h"

#include <math.h>

#include "formats/output/units.h"

bool lock_is_contended_for(const struct lock *lock)
{
	return !lock_is_idle(lock) && !lock_role_is_unknown(lock);
}

void impact_meter_init(struct impact_meter *meter, const struct profile *profile)
{
	size_t groups = profile->groups.count;
	uint32_t *first = xcalloc(groups + 2, sizeof(*first));
	bool knows_cpus = true;

	*meter = (struct impact_meter){ .profile = profile,
					.first_waiter = first,
					.instances =
						xcalloc(profile->waiters.count, sizeof(uint32_t)),
					.thread_stamps =
						xcalloc(profile->threads.count, sizeof(uint32_t)),
					.group_stamps = xcalloc(groups, sizeof(uint32_t)),
					.stamp = 1 };
	vec_each(waiter, &profile->waiters)
		first[waiter->group + 2]++;
	for (size_t i = 2; i < groups + 2; i++)
		first[i] += first[i - 1];
	vec_each(waiter, &profile->waiters)
		meter->instances[first[waiter->group + 1]++] = waiter->instance;
	vec_each(recording, &profile->recordings) {
		meter->cpu_ns = add_saturating(meter->cpu_ns, recording->cpu_ns);
		knows_cpus &= recording->cpu_ns != 0;
	}
	if (!knows_cpus)
		meter->cpu_ns = 0;
}

void impact_meter_fini(struct impact_meter *meter)
{
	free(meter->first_waiter);
	free(meter->instances);
	free(meter->thread_stamps);
	free(meter->group_stamps);
}

static void add_thread(struct impact_meter *meter, uint32_t instance)
{
	uint64_t life_ns = meter->profile->threads.items[instance].life_ns;

	if (meter->thread_stamps[instance] == meter->stamp)
		return;
	meter->thread_stamps[instance] = meter->stamp;
	meter->sum.threads++;
	meter->lives_ns = add_saturating(meter->lives_ns, life_ns);
}

static bool spins(enum lock_type type)
{
	return type == LOCK_SPINLOCK || type == LOCK_RWLOCK;
}

void impact_add(struct impact_meter *meter, uint32_t id)
{
	const struct profile *profile = meter->profile;
	const struct wait_group *group = &profile->groups.items[id];
	bool is_nested = group->key.outer_lock != NO_ID;
	uint64_t blocked_ns = elapsed(group->stats.spin_ns, group->stats.total_ns);

	if (meter->group_stamps[id] == meter->stamp)
		return;
	meter->group_stamps[id] = meter->stamp;
	if (!is_nested || !spins(profile->locks.items[group->key.outer_lock].type))
		meter->sum.spin_ns = add_saturating(meter->sum.spin_ns, group->stats.spin_ns);
	if (!blocked_ns || is_nested)
		return;
	meter->sum.blocked_ns = add_saturating(meter->sum.blocked_ns, blocked_ns);
	add_thread(meter, profile->threads.items[group->key.thread].instance);
	for (uint32_t i = meter->first_waiter[id]; i < meter->first_waiter[id + 1]; i++)
		add_thread(meter, meter->instances[i]);
}

/* With --time, a wait that overlaps the window counts whole, and so can exceed it. */
struct impact impact_take(struct impact_meter *meter)
{
	struct impact impact = meter->sum;

	impact.spin_share = meter->cpu_ns ? fmin(share_of(impact.spin_ns, meter->cpu_ns), 1) : NAN;
	impact.blocked_share = fmin(share_of(impact.blocked_ns, meter->lives_ns), 1);
	if (impact.blocked_ns && !meter->lives_ns) {
		impact.blocked_share = NAN;
		impact.threads = 0;
	}
	meter->sum = (struct impact){ 0 };
	meter->lives_ns = 0;
	meter->stamp++;
	return impact;
}

struct impact impact_of_row(struct impact_meter *meter, const struct rows *rows,
			    const struct row *row)
{
	for (uint32_t i = row->first_member; i != NO_ID; i = rows->members.items[i].next)
		impact_add(meter, rows->members.items[i].group);
	return impact_take(meter);
}

struct impact impact_of_all(struct impact_meter *meter)
{
	const struct profile *profile = meter->profile;

	for (uint32_t id = 0; id < profile->groups.count; id++)
		if (group_counts(&profile->groups.items[id]) &&
		    lock_is_contended_for(
			    &profile->locks.items[profile->groups.items[id].key.lock]))
			impact_add(meter, id);
	return impact_take(meter);
}
