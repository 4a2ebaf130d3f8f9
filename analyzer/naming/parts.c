#include "analyzer/naming/parts.h"

/*
 * Where a part can lie, as a bit for each offset: it depends on the size of a word, on optimistic
 * spinning and on lock debugging. Each offset is below the size of the smallest such lock, so
 * nothing else can be there while the lock exists.
 */
#define AT(offset) (UINT32_C(1) << (offset))
#define FARTHEST_PART 24

static uint32_t part_offsets(enum lock_type whole, enum lock_type part)
{
	if (part == LOCK_RT_MUTEX)
		return whole == LOCK_RWSEM || whole == LOCK_RWLOCK ? AT(4) | AT(8) : 0;
	if (part != LOCK_SPINLOCK)
		return 0;
	if (whole == LOCK_RWSEM)
		return AT(8) | AT(12) | AT(16) | AT(20) | AT(24);
	if (whole == LOCK_MUTEX)
		return AT(4) | AT(8);
	return whole == LOCK_RWLOCK ? AT(4) : 0;
}

struct placed_lock {
	uint64_t address;
	uint32_t recording, id;
};

static int compare_places(const void *left, const void *right)
{
	const struct placed_lock *a = left, *b = right;

	if (a->recording != b->recording)
		return COMPARE(a->recording, b->recording);
	return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->id, b->id);
}

/* The lock before `at` in the sorted `places` that holds it, or NO_ID. */
static uint32_t find_whole(const struct profile *profile, const struct placed_lock *places,
			   size_t at)
{
	const struct placed_lock *part = &places[at];

	for (size_t back = 1; back <= MIN(at, FARTHEST_PART); back++) {
		const struct placed_lock *whole = part - back;
		uint64_t offset = part->address - whole->address;

		if (whole->recording != part->recording || offset > FARTHEST_PART)
			break;
		if (part_offsets(profile->locks.items[whole->id].type,
				 profile->locks.items[part->id].type) &
		    AT(offset))
			return whole->id;
	}
	return NO_ID;
}

void find_parts(struct profile *profile, const struct matches *matches)
{
	bool *stands_alone = xcalloc(profile->locks.count, sizeof(*stands_alone));
	VEC(struct placed_lock) places = { 0 };

	/* Memory is used again, so a neighbour whose stacks say otherwise is not a part. */
	for (size_t i = 0; i < profile->groups.count; i++)
		stands_alone[profile->groups.items[i].key.lock] |=
			matches->all.items[matches->of_group[i]].stands_alone;
	for (uint32_t id = 0; id < profile->locks.count; id++) {
		struct lock *lock = &profile->locks.items[id];

		lock->name.part_of = NO_ID;
		if (lock->process == NO_ID)
			vec_push(&places,
				 (struct placed_lock){ lock->address, lock->recording, id });
	}
	vec_sort(&places, compare_places);
	for (size_t i = 0; i < places.count; i++)
		if (!stands_alone[places.items[i].id])
			profile->locks.items[places.items[i].id].name.part_of =
				find_whole(profile, places.items, i);
	vec_fini(&places);
	free(stands_alone);
}
