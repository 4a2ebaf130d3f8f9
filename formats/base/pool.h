/*
 * An arena allocator. Its allocations never move, and are all freed together. A zeroed pool is
 * empty.
 */
#ifndef FORMATS_BASE_POOL_H
#define FORMATS_BASE_POOL_H

#include "formats/base/alloc.h"

struct pool {
	struct pool_block *blocks;
	char *next;
	size_t left;
};

void pool_fini(struct pool *pool);

/* Zeroed, and aligned for a uint64_t. */
RETURNS_NONNULL void *pool_alloc(struct pool *pool, size_t size);

/* A copy with a NUL after it. */
RETURNS_NONNULL void *pool_copy(struct pool *pool, const void *bytes, size_t size);

#endif
