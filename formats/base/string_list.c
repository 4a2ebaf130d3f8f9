#include "formats/base/string_list.h"

#include <string.h>

void string_list_add(struct string_list *list, const char *item, struct pool *pool)
{
	/* The room doubles whenever the count reaches a power of two. */
	if (!(list->count & (list->count - 1))) {
		const char **items = pool_alloc(pool, (2 * list->count + 1) * sizeof(*items));

		if (list->count)
			memcpy(items, list->items, list->count * sizeof(*items));
		list->items = items;
	}
	list->items[list->count++] = item;
}

bool string_list_has(const struct string_list *list, const char *item)
{
	for (size_t i = 0; item && i < list->count; i++)
		if (!strcmp(list->items[i], item))
			return true;
	return false;
}

int string_list_split(struct string_list *list, const char *text, struct pool *pool,
		      struct error *err)
{
	for (const char *at = text;; at++) {
		size_t length = strcspn(at, ",");

		if (!length)
			return error_set(err, "'%s' has an empty item", text);
		string_list_add(list, pool_copy(pool, at, length), pool);
		at += length;
		if (!*at)
			return 0;
	}
}
