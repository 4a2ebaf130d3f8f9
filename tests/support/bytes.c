#include "tests/support/bytes.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

void give_up(const char *format, ...)
{
	va_list args;

	fflush(stdout);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	abort();
}

void bytes_fini(struct bytes *b)
{
	vec_fini(b);
}

static uint8_t *grow(struct bytes *b, size_t size)
{
	vec_reserve(b, b->count + size);
	b->count += size;
	return b->items + b->count - size;
}

void bytes_add(struct bytes *b, const void *data, size_t size)
{
	if (size)
		memcpy(grow(b, size), data, size);
}

void bytes_zeros(struct bytes *b, size_t size)
{
	memset(grow(b, size), 0, size);
}

void bytes_printf(struct bytes *b, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	bytes_add(b, text, strlen(text));
	free(text);
}

void bytes_string(struct bytes *b, const char *text)
{
	bytes_add(b, text, strlen(text) + 1);
}

void bytes_pad(struct bytes *b, size_t start, size_t unit)
{
	bytes_zeros(b, (unit - (b->count - start) % unit) % unit);
}

void bytes_number(struct bytes *b, unsigned width, uint64_t value)
{
	grow(b, width);
	bytes_patch(b, b->count - width, width, value);
}

void bytes_patch(struct bytes *b, size_t offset, unsigned width, uint64_t value)
{
	for (unsigned i = 0; i < width; i++, value >>= 8)
		b->items[offset + (b->big_endian ? width - 1 - i : i)] = (uint8_t)value;
}

struct bytes read_file(const char *path)
{
	FILE *file = fopen(path, "rb");
	struct bytes b = { 0 };
	char block[1 << 16];
	size_t got;

	if (!file)
		give_up("%s: %s", path, strerror(errno));
	while ((got = fread(block, 1, sizeof(block), file)))
		bytes_add(&b, block, got);
	if (ferror(file))
		give_up("%s: %s", path, strerror(errno));
	fclose(file);
	bytes_u8(&b, 0);
	b.count--;
	return b;
}

void write_file(const char *path, const void *data, size_t size)
{
	FILE *file = fopen(path, "wb");

	if (!file || (size && fwrite(data, size, 1, file) != 1) || fclose(file))
		give_up("%s: %s", path, strerror(errno));
}

void write_text(const char *path, const char *text)
{
	write_file(path, text, strlen(text));
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			UNUSED struct FTW *walk)
{
	return remove(path);
}

void remove_tree(const char *path)
{
	if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) && errno != ENOENT)
		give_up("%s: %s", path, strerror(errno));
}
