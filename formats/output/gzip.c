#include "formats/output/gzip.h"

#include "config.h"
#include "formats/base/alloc.h"

/* The most that a stored block of RFC 1951 holds. */
#define BLOCK_SIZE 65535

#if HAVE_ZLIB

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define MEMORY_LEVEL 8

void out_gzip(struct out *out, const void *bytes, size_t size)
{
	z_stream stream = { .next_in = bytes };
	unsigned char *block = xmalloc(BLOCK_SIZE);
	int result;

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	do {
		size_t step = stream.avail_in ? 0 : MIN(size, BLOCK_SIZE);

		stream.avail_in += step;
		size -= step;
		stream.next_out = block;
		stream.avail_out = BLOCK_SIZE;
		result = deflate(&stream, size ? Z_NO_FLUSH : Z_FINISH);
		out_write(out, block, BLOCK_SIZE - stream.avail_out);
	} while (result != Z_STREAM_END);
	deflateEnd(&stream);
	free(block);
}

#else

static void little_endian(struct out *out, uint32_t value, unsigned bytes)
{
	for (; bytes--; value >>= 8)
		out_char(out, value & 0xff);
}

static uint32_t checksum(const unsigned char *bytes, size_t size)
{
	uint32_t crc = UINT32_MAX;

	while (size--) {
		crc ^= *bytes++;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return ~crc;
}

void out_gzip(struct out *out, const void *bytes, size_t size)
{
	static const unsigned char header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3 };
	size_t done = 0;

	out_write(out, header, sizeof(header));
	do {
		size_t step = MIN(size - done, BLOCK_SIZE);

		out_char(out, done + step == size);
		little_endian(out, step, 2);
		little_endian(out, ~step, 2);
		out_write(out, (const char *)bytes + done, step);
		done += step;
	} while (done < size);
	little_endian(out, checksum(bytes, size), 4);
	little_endian(out, size, 4);
}

#endif
