#include "formats/base/alloc.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

static char blamed_file[256];

/*
 * glibc maps a large block apart, and can then grow it without a copy. Left to itself, it raises
 * the size for that whenever one is freed. The size here is above that of the reader's buffers,
 * which come and go.
 */
void alloc_init(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, 384 * KIB);
	mallopt(M_TRIM_THRESHOLD, 4 * MIB);
#endif
}

void out_of_memory_blames(const char *name)
{
	snprintf(blamed_file, sizeof(blamed_file), "%s: ", name);
}

void out_of_memory(void)
{
	fprintf(stderr,
		"plockan: %sout of memory; ask for less with --time or fewer --by keys, or raise "
		"the limit (ulimit -v)\n",
		blamed_file);
	exit(2);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xcalloc_apart(size_t count, size_t size)
{
	const size_t lines = 128; /* CPUs fetch them in pairs */
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX - lines)
		out_of_memory();
	bytes = (bytes / lines + 1) * lines;
	return memset(checked(aligned_alloc(lines, bytes)), 0, bytes);
}

void *xreallocarray(void *array, size_t count, size_t size)
{
	return checked(reallocarray(array, count ? count : 1, size ? size : 1));
}

void *xmemdup(const void *bytes, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t most)
{
	return checked(strndup(text, most));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	return text;
}

char *xasprintf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	return text;
}
