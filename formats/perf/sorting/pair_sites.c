#include "formats/perf/sorting/pair_sites.h"

/* Beside its frames. A fixed figure, so that every host stops at the same site. */
#define SITE_COST 64

void pair_sites_fini(struct pair_sites *sites)
{
	hash_index_fini(&sites->index);
	vec_fini(&sites->all);
	pool_fini(&sites->pool);
}

struct pair_site *pair_sites_search(struct pair_sites *sites, uint64_t key, uint32_t value,
				    struct chain_words chain)
{
	uint64_t state = hash_mix(value, key);
	uint32_t depth = 0;

	for (; depth < chain.count && chain_word(chain, depth) < PERF_CONTEXT_FIRST; depth++)
		state = hash_mix(state, chain_word(chain, depth));

	uint32_t hash = hash_finish(state), probe = hash;
	size_t size = depth * sizeof(uint64_t);

	for (uint32_t id; (id = hash_index_next(&sites->index, hash, &probe)) != NO_ID;)
		if (pair_site_is(sites->all.items[id], key, value, chain))
			return sites->all.items[id];
	if (SITE_COST + size > sites->memory_left)
		return NULL;
	sites->memory_left -= SITE_COST + size;

	struct pair_site *site = pool_alloc(&sites->pool, sizeof(*site) + size);

	site->key = key;
	site->value = value;
	site->depth = depth;
	memcpy(site->frames, chain.bytes, size);
	hash_index_add(&sites->index, hash, sites->all.count);
	vec_push(&sites->all, site);
	return site;
}
