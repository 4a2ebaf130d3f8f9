/*
 * Allocation that does not return failure: when memory runs out, the program says so and exits
 * with status 2, leaving no partial output. Sizes that come from a file must therefore be checked
 * against the bytes there, or a stated limit, before they get here. Release with free().
 */
#ifndef FORMATS_BASE_ALLOC_H
#define FORMATS_BASE_ALLOC_H

#include <stdarg.h>
#include <stdlib.h>

#include "formats/base/util.h"

#define RETURNS_NONNULL __attribute__((returns_nonnull))

_Noreturn void out_of_memory(void);

/* Has its message name this file. Call it while no other thread runs. */
void out_of_memory_blames(const char *name);

/* Call it first: has large arrays grow in place, so that their old copies take no memory. */
void alloc_init(void);

RETURNS_NONNULL void *xmalloc(size_t size);
RETURNS_NONNULL void *xcalloc(size_t count, size_t size);
/* As xcalloc, in cache lines of its own: for what one thread writes or all read, for every record.
 */
RETURNS_NONNULL void *xcalloc_apart(size_t count, size_t size);

RETURNS_NONNULL void *xreallocarray(void *array, size_t count, size_t size);
RETURNS_NONNULL void *xmemdup(const void *bytes, size_t size);
RETURNS_NONNULL char *xstrdup(const char *text);
RETURNS_NONNULL char *xstrndup(const char *text, size_t most);
RETURNS_NONNULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1);
RETURNS_NONNULL char *xvasprintf(const char *format, va_list args)
	__attribute__((format(printf, 1, 0)));

#endif
