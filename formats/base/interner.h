/*
 * Keeps one copy of each distinct run of bytes, such as a name or a call stack, and numbers them
 * from 0. Copies stay where they are until interner_fini, so equal strings from one interner are
 * equal pointers. A zeroed interner is empty.
 */
#ifndef FORMATS_BASE_INTERNER_H
#define FORMATS_BASE_INTERNER_H

#include "formats/base/hash.h"
#include "formats/base/pool.h"
#include "formats/base/vec.h"

struct interned {
	const void *bytes; /* aligned for a uint64_t, and followed by a NUL */
	size_t size;
};

struct interner {
	VEC(struct interned) entries;
	struct hash_index index;
	struct pool pool;
};

void interner_fini(struct interner *interner);

uint32_t intern_bytes(struct interner *interner, const void *bytes, size_t size);

/* The kept copy of a string. NULL stays NULL. */
const char *intern_string(struct interner *interner, const char *text);

/* The same for text that ends at a NUL or after `most` bytes. */
RETURNS_NONNULL const char *intern_text(struct interner *interner, const char *text, size_t most);

RETURNS_NONNULL const char *intern_format(struct interner *interner, const char *format, ...)
	PRINTF_LIKE(2);

#endif
