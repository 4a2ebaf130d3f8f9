/*
 * Bounded reading of untrusted bytes. A cursor knows its byte order and its offset in the file,
 * assumes no alignment, and fails with the place instead of reading past its end. It borrows the
 * bytes.
 */
#ifndef FORMATS_BASE_CURSOR_H
#define FORMATS_BASE_CURSOR_H

#include <inttypes.h>
#include <string.h>

#include "formats/base/error.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Unchecked loads, for bytes whose bounds are known. `swap`: they are not in the host's order. */
static inline uint16_t load_u16(const void *at, bool swap)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return unlikely(swap) ? __builtin_bswap16(value) : value;
}

static inline uint32_t load_u32(const void *at, bool swap)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return unlikely(swap) ? __builtin_bswap32(value) : value;
}

static inline uint64_t load_u64(const void *at, bool swap)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return unlikely(swap) ? __builtin_bswap64(value) : value;
}

struct cursor {
	const uint8_t *at;
	size_t left;
	uint64_t file_offset; /* of `at` */
	bool swap;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, uint64_t file_offset,
					bool swap)
{
	return (struct cursor){
		.at = bytes, .left = size, .file_offset = file_offset, .swap = swap
	};
}

static inline size_t cursor_left(const struct cursor *c)
{
	return c->left;
}

/* Fails with "offset 0x...: " and the message. Whoever opened the file adds its name. */
#define cursor_fail(c, err, ...)                                                                   \
	(error_set(err, __VA_ARGS__), error_context(err, "offset 0x%" PRIx64, (c)->file_offset))

static inline int cursor_skip(struct cursor *c, uint64_t size, struct error *err)
{
	if (unlikely(size > c->left))
		return cursor_fail(c, err, "%" PRIu64 " bytes are needed, %zu remain", size,
				   c->left);
	if (size)
		c->at += size;
	c->left -= size;
	c->file_offset += size;
	return 0;
}

/* Takes the next `size` bytes as a cursor of their own. */
static inline int cursor_slice(struct cursor *c, uint64_t size, struct cursor *slice,
			       struct error *err)
{
	*slice = cursor_over(c->at, MIN(size, c->left), c->file_offset, c->swap);
	return cursor_skip(c, size, err);
}

static inline int cursor_u8(struct cursor *c, uint8_t *value, struct error *err)
{
	*value = c->left >= sizeof(*value) ? *c->at : 0;
	return cursor_skip(c, sizeof(*value), err);
}

static inline int cursor_u16(struct cursor *c, uint16_t *value, struct error *err)
{
	*value = c->left >= sizeof(*value) ? load_u16(c->at, c->swap) : 0;
	return cursor_skip(c, sizeof(*value), err);
}

static inline int cursor_u32(struct cursor *c, uint32_t *value, struct error *err)
{
	*value = c->left >= sizeof(*value) ? load_u32(c->at, c->swap) : 0;
	return cursor_skip(c, sizeof(*value), err);
}

static inline int cursor_u64(struct cursor *c, uint64_t *value, struct error *err)
{
	*value = c->left >= sizeof(*value) ? load_u64(c->at, c->swap) : 0;
	return cursor_skip(c, sizeof(*value), err);
}

/* Takes text and its NUL. */
static inline int cursor_string(struct cursor *c, const char **text, struct error *err)
{
	const uint8_t *end = c->left ? memchr(c->at, 0, c->left) : NULL;

	if (!end)
		return cursor_fail(c, err, "a name has no end");
	*text = (const char *)c->at;
	return cursor_skip(c, end - c->at + 1, err);
}

#endif
