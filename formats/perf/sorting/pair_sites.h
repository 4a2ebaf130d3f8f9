/* Keeps each site of a file's pairs once, in bounded memory. */
#ifndef FORMATS_PERF_SORTING_PAIR_SITES_H
#define FORMATS_PERF_SORTING_PAIR_SITES_H

#include "formats/base/hash.h"
#include "formats/base/pool.h"
#include "formats/perf/records/abi.h"
#include "formats/perf/sorting/pairs.h"

#define RECENT_SITES_BITS 11

/* Zeroed but for `memory_left`, it is empty. */
struct pair_sites {
	size_t memory_left;
	struct pool pool;
	VEC(struct pair_site *) all;
	struct hash_index index;
	struct pair_site *recent[1 << RECENT_SITES_BITS];
};

/* The words of a call chain after the kernel's marker. Its frames end at the next marker. */
struct chain_words {
	const uint8_t *bytes;
	size_t count;
};

void pair_sites_fini(struct pair_sites *sites);

/* NULL if the site is new and there is no room. */
struct pair_site *pair_sites_search(struct pair_sites *sites, uint64_t key, uint32_t value,
				    struct chain_words chain);

static ALWAYS_INLINE uint64_t chain_word(struct chain_words chain, size_t index)
{
	return load_u64(chain.bytes + index * sizeof(uint64_t), false);
}

static ALWAYS_INLINE bool pair_site_is(const struct pair_site *site, uint64_t key, uint32_t value,
				       struct chain_words chain)
{
	return site->key == key && site->value == value &&
	       (site->depth == chain.count ||
		(site->depth < chain.count &&
		 chain_word(chain, site->depth) >= PERF_CONTEXT_FIRST)) &&
	       !memcmp(site->frames, chain.bytes, site->depth * sizeof(uint64_t));
}

/* The same, but a few frames nearly always tell which site it is, and the rest need not be hashed.
 */
static ALWAYS_INLINE struct pair_site *pair_sites_find(struct pair_sites *sites, uint64_t key,
						       uint32_t value, struct chain_words chain)
{
	uint64_t sketch = key + chain.count;

	if (likely(chain.count))
		sketch += chain_word(chain, chain.count / 4) * 3 +
			  chain_word(chain, chain.count / 2) * 5 +
			  chain_word(chain, chain.count * 3 / 4) * 9;

	struct pair_site **recent = &sites->recent[hash_mix(0, sketch) >> (64 - RECENT_SITES_BITS)];

	if (unlikely(!*recent || !pair_site_is(*recent, key, value, chain)))
		*recent = pair_sites_search(sites, key, value, chain);
	return *recent;
}

#endif
