/* A list of strings, such as the comma-separated values of an option. */
#ifndef FORMATS_BASE_STRING_LIST_H
#define FORMATS_BASE_STRING_LIST_H

#include "formats/base/error.h"
#include "formats/base/pool.h"

/* Its items live in the pool that they were added with. */
struct string_list {
	const char **items;
	size_t count;
};

void string_list_add(struct string_list *list, const char *item, struct pool *pool);

bool string_list_has(const struct string_list *list, const char *item);

/* Splits at commas, and refuses an empty item. */
int string_list_split(struct string_list *list, const char *text, struct pool *pool,
		      struct error *err);

#endif
