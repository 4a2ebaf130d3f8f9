#include "formats/base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = MAX(needed, *capacity + *capacity / 2 + 4);
	return xreallocarray(items, *capacity, item_size);
}

void *vec_zero_fill(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
	items = vec_fit(items, capacity, wanted, item_size);
	if (wanted > *count) {
		memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
		*count = wanted;
	}
	return items;
}
