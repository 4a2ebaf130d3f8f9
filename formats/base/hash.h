/*
 * An open-addressed hash index, on which struct table and struct interner are built. It maps a hash
 * to the ids that may match, and leaves comparing the keys to its caller. A zeroed index is empty.
 */
#ifndef FORMATS_BASE_HASH_H
#define FORMATS_BASE_HASH_H

#include <string.h>

#include "formats/base/util.h"

struct hash_slot {
	uint32_t hash; /* 0 when the slot is free */
	uint32_t id;
};

struct hash_index {
	struct hash_slot *slots;
	uint32_t mask;
	uint32_t count;
};

static ALWAYS_INLINE uint64_t hash_mix(uint64_t state, uint64_t word)
{
	return ((state << 26 | state >> 38) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Never 0. A product's top bits are its best, so they become the low ones that choose a slot. */
static ALWAYS_INLINE uint32_t hash_finish(uint64_t state)
{
	return (uint32_t)__builtin_bswap64(state) | UINT32_C(1) << 31;
}

static ALWAYS_INLINE uint32_t hash_bytes(const void *bytes, size_t size)
{
	const unsigned char *at = bytes;
	uint64_t state = size, word;

#pragma GCC unroll 4
	for (; size >= sizeof(word); at += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		state = hash_mix(state, word);
	}
	if (size) {
		word = 0;
		memcpy(&word, at, size);
		state = hash_mix(state, word);
	}
	return hash_finish(state);
}

void hash_index_fini(struct hash_index *index);
void hash_index_add(struct hash_index *index, uint32_t hash, uint32_t id);

/* These two take an id that is in the index under `hash`. */
void hash_index_remove(struct hash_index *index, uint32_t hash, uint32_t id);
void hash_index_renumber(struct hash_index *index, uint32_t hash, uint32_t id, uint32_t new_id);

/* The next id with this hash, or NO_ID. `*probe` starts at the hash. */
static ALWAYS_INLINE uint32_t hash_index_next(const struct hash_index *index, uint32_t hash,
					      uint32_t *probe)
{
	if (!index->slots)
		return NO_ID;
	for (;;) {
		const struct hash_slot *slot = &index->slots[(*probe)++ & index->mask];

		if (slot->hash == hash)
			return slot->id;
		if (!slot->hash)
			return NO_ID;
	}
}

/*
 * Lookups in a batch can wait for memory together. Call the first of these for each hash, then the
 * second, which gives the likely id or NO_ID, and prefetch what the id leads to.
 */
static ALWAYS_INLINE void hash_index_prefetch(const struct hash_index *index, uint32_t hash)
{
	if (index->slots)
		__builtin_prefetch(&index->slots[hash & index->mask]);
}

static ALWAYS_INLINE uint32_t hash_index_guess(const struct hash_index *index, uint32_t hash)
{
	uint32_t probe = hash;

	return hash_index_next(index, hash, &probe);
}

#endif
