/* A growing run of bytes that writes numbers in a chosen order. Zeroed is empty, little-endian. */
#ifndef TESTS_SUPPORT_BYTES_H
#define TESTS_SUPPORT_BYTES_H

#include "formats/base/vec.h"

struct bytes {
	uint8_t *items;
	size_t count, capacity;
	bool big_endian;
};

/* Ends the program over a mistake in a test, or a failure of what the test stands on. */
_Noreturn void give_up(const char *format, ...) PRINTF_LIKE(1);

void bytes_fini(struct bytes *b);

void bytes_add(struct bytes *b, const void *data, size_t size);
void bytes_zeros(struct bytes *b, size_t size);
void bytes_printf(struct bytes *b, const char *format, ...) PRINTF_LIKE(2);

/* The text and its NUL. */
void bytes_string(struct bytes *b, const char *text);

/* Adds zeros until a multiple of `unit` bytes follows `start`. */
void bytes_pad(struct bytes *b, size_t start, size_t unit);

/* The low `width` bytes of a number: appended, or in place of those at `offset`. */
void bytes_number(struct bytes *b, unsigned width, uint64_t value);
void bytes_patch(struct bytes *b, size_t offset, unsigned width, uint64_t value);

#define bytes_u8(b, value) bytes_number(b, 1, value)
#define bytes_u16(b, value) bytes_number(b, 2, value)
#define bytes_u32(b, value) bytes_number(b, 4, value)
#define bytes_u64(b, value) bytes_number(b, 8, value)

/* A whole file. A NUL follows the bytes, uncounted. */
struct bytes read_file(const char *path);
void write_file(const char *path, const void *data, size_t size);
void write_text(const char *path, const char *text);

/* Removes a file, or a directory with all that is in it. */
void remove_tree(const char *path);

#endif
