/* Small macros and arithmetic that every layer uses. */
#ifndef FORMATS_BASE_UTIL_H
#define FORMATS_BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define UNUSED __attribute__((unused))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Things are referred to by their index in a table. This index refers to none. */
#define NO_ID UINT32_MAX

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/*
 * For a loop that fills an array which another core read last: asks for the memory some way ahead
 * of `at`, since taking it over is slow. Past the array's end that is harmless.
 */
static ALWAYS_INLINE void prefetch_for_writing(const void *at)
{
#ifdef __x86_64__
	/* Without -mprfchw, the builtin asks only to read. */
	__asm__ volatile("prefetchw 1024(%0)" : : "r"(at));
#else
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave the array */
	__builtin_prefetch((const void *)((uintptr_t)at + 1024), 1);
#endif
}

/* The same for a loop that reads an array which is in no cache. */
static ALWAYS_INLINE void prefetch_ahead(const void *at)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): as above */
	__builtin_prefetch((const void *)((uintptr_t)at + 1024));
}

/* Starts to load every cache line of an object. It does no harm if `size` is too large. */
static ALWAYS_INLINE void prefetch_object(const void *object, size_t size)
{
#pragma GCC unroll 8
	for (size_t at = 0; at < size + 63; at += 64)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): as above */
		__builtin_prefetch((const void *)((uintptr_t)object + MIN(at, size - 1)));
}

/* Sums of values from a file stop at the top instead of wrapping round to a small figure. */
static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t multiply_saturating(uint64_t a, uint64_t b)
{
	return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

/* The time from `start` to `end`, and none if they are out of order. */
static inline uint64_t elapsed(uint64_t start, uint64_t end)
{
	return end > start ? end - start : 0;
}

#endif
