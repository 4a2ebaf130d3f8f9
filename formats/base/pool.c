#include "formats/base/pool.h"

#include <string.h>

#define BLOCK_SIZE 65536

struct pool_block {
	struct pool_block *next;
	uint64_t bytes[];
};

void pool_fini(struct pool *pool)
{
	while (pool->blocks) {
		struct pool_block *block = pool->blocks;

		pool->blocks = block->next;
		free(block);
	}
	*pool = (struct pool){ 0 };
}

static void *add_block(struct pool *pool, size_t size)
{
	if (size > SIZE_MAX / 2)
		out_of_memory();

	struct pool_block *block = xcalloc(1, sizeof(*block) + size);

	block->next = pool->blocks;
	pool->blocks = block;
	return block->bytes;
}

void *pool_alloc(struct pool *pool, size_t size)
{
	if (size > BLOCK_SIZE / 8)
		return add_block(pool, size);
	size = (size + 7) & ~(size_t)7;
	if (!pool->next || size > pool->left) {
		pool->next = add_block(pool, BLOCK_SIZE);
		pool->left = BLOCK_SIZE;
	}
	pool->next += size;
	pool->left -= size;
	return pool->next - size;
}

void *pool_copy(struct pool *pool, const void *bytes, size_t size)
{
	void *copy = pool_alloc(pool, size + 1);

	return size ? memcpy(copy, bytes, size) : copy;
}
