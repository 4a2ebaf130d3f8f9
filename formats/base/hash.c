#include "formats/base/hash.h"

#include "formats/base/alloc.h"

#define FIRST_SLOTS 16

/* A collision costs a mispredicted branch, so an index is kept sparse while that is cheap. */
#define SPARSE_SLOTS 32768

void hash_index_fini(struct hash_index *index)
{
	free(index->slots);
	*index = (struct hash_index){ 0 };
}

static void place(struct hash_index *index, struct hash_slot slot)
{
	uint32_t at = slot.hash & index->mask;

	while (index->slots[at].hash)
		at = (at + 1) & index->mask;
	index->slots[at] = slot;
}

static void grow(struct hash_index *index)
{
	struct hash_slot *old = index->slots;
	size_t old_size = old ? (size_t)index->mask + 1 : 0;
	size_t size = old ? old_size * 2 : FIRST_SLOTS;

	if (old_size > INT32_MAX)
		out_of_memory();
	index->slots = xcalloc(size, sizeof(*old));
	index->mask = size - 1;
	for (size_t i = 0; i < old_size; i++)
		if (old[i].hash)
			place(index, old[i]);
	free(old);
}

void hash_index_add(struct hash_index *index, uint32_t hash, uint32_t id)
{
	if (index->count >= index->mask / (index->mask < SPARSE_SLOTS ? 8 : 2))
		grow(index);
	place(index, (struct hash_slot){ hash, id });
	index->count++;
}

static uint32_t slot_of(const struct hash_index *index, uint32_t hash, uint32_t id)
{
	uint32_t at = hash & index->mask;

	while (index->slots[at].hash != hash || index->slots[at].id != id)
		at = (at + 1) & index->mask;
	return at;
}

/* Later slots of the run move back into the hole, so no search is cut short by it. */
void hash_index_remove(struct hash_index *index, uint32_t hash, uint32_t id)
{
	struct hash_slot *slots = index->slots;
	uint32_t mask = index->mask, hole = slot_of(index, hash, id);

	for (uint32_t at = (hole + 1) & mask; slots[at].hash; at = (at + 1) & mask) {
		if (((at - slots[at].hash) & mask) >= ((at - hole) & mask)) {
			slots[hole] = slots[at];
			hole = at;
		}
	}
	slots[hole].hash = 0;
	index->count--;
}

void hash_index_renumber(struct hash_index *index, uint32_t hash, uint32_t id, uint32_t new_id)
{
	index->slots[slot_of(index, hash, id)].id = new_id;
}
