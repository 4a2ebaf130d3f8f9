/* Growable arrays. A zeroed one is empty. Growing moves the items, so keep indexes across it. */
#ifndef FORMATS_BASE_VEC_H
#define FORMATS_BASE_VEC_H

#include <stdlib.h>
#include <string.h>

#include "formats/base/alloc.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items; /* NOLINT(bugprone-macro-parentheses): a type */                      \
		size_t count, capacity;                                                            \
	}

RETURNS_NONNULL void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

RETURNS_NONNULL void *vec_zero_fill(void *items, size_t *count, size_t *capacity, size_t wanted,
				    size_t item_size);

static inline void *vec_fit(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	return likely(items && needed <= *capacity) ? items
						    : vec_grow(items, capacity, needed, item_size);
}

/* Makes room for `needed` items in all. */
#define vec_reserve(v, needed)                                                                     \
	((void)((v)->items = vec_fit((v)->items, &(v)->capacity, needed, sizeof(*(v)->items))))

/* Appends a zeroed item and returns its address. */
#define vec_add(v)                                                                                 \
	(vec_reserve(v, (v)->count + 1),                                                           \
	 (__typeof__((v)->items))memset(&(v)->items[(v)->count++], 0, sizeof(*(v)->items)))

/* Appends a value, whose expression must not use the vector. */
#define vec_push(v, ...) (vec_reserve(v, (v)->count + 1), (v)->items[(v)->count++] = (__VA_ARGS__))

/* Appends zeroed items until there are at least `wanted`. */
#define vec_extend(v, wanted)                                                                      \
	((void)((v)->items = vec_zero_fill((v)->items, &(v)->count, &(v)->capacity, wanted,        \
					   sizeof(*(v)->items))))

/* The item at an index. If there is none yet, zeroed ones are appended up to it. */
#define vec_get(v, index)                                                                          \
	__extension__({                                                                            \
		size_t index_ = (index);                                                           \
		if (unlikely(index_ >= (v)->count))                                                \
			vec_extend(v, index_ + 1);                                                 \
		else if (!(v)->items)                                                              \
			__builtin_unreachable();                                                   \
		&(v)->items[index_];                                                               \
	})

/* Declares `item` and points it at each item in turn. */
#define vec_each(item, v)                                                                          \
	/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */                             \
	for (__typeof__(*(v)->items) *item = (v)->items;                                           \
	     (v)->count && (item) < (v)->items + (v)->count; (item)++)

/* The same for a vector that the loop does not change. It is quicker where the loop makes calls. */
#define vec_each_const(item, v)                                                                    \
	for (size_t left_ = (v)->count; left_; left_ = 0)                                          \
		/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */                     \
		for (const __typeof__(*(v)->items) *item = (v)->items; left_; left_--, (item)++)

#define vec_sort(v, compare)                                                                       \
	((v)->count ? qsort((v)->items, (v)->count, sizeof(*(v)->items), compare) : (void)0)

/* Gives the items of one vector to an empty one. */
#define vec_move(to, from)                                                                         \
	((to)->items = (from)->items, (to)->count = (from)->count,                                 \
	 (to)->capacity = (from)->capacity, (from)->items = NULL,                                  \
	 (void)((from)->count = (from)->capacity = 0))

#define vec_fini(v) (free((v)->items), (v)->items = NULL, (void)((v)->count = (v)->capacity = 0))

/*
 * Binary search: the number of items at the start of a vector for which `test` holds. It must hold
 * for none after those. In `test`, `item` points at the item.
 */
#define vec_count_while(item, v, test)                                                             \
	__extension__({                                                                            \
		size_t low_ = 0, high_ = (v)->count;                                               \
		while (low_ < high_) {                                                             \
			size_t middle_ = low_ + (high_ - low_) / 2;                                \
			/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */             \
			const __typeof__(*(v)->items) *item = &(v)->items[middle_];                \
			if (test)                                                                  \
				low_ = middle_ + 1;                                                \
			else                                                                       \
				high_ = middle_;                                                   \
		}                                                                                  \
		low_;                                                                              \
	})

#endif
