#include "formats/output/gzip.h"

#include "config.h"
#include "formats/base/alloc.h"

#if HAVE_ZLIB

#define ZLIB_CONST
#include <zlib.h>

#define BLOCK_SIZE 65536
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

void out_gzip(struct out *out, const void *bytes, size_t size)
{
	out_write(out, bytes, size);
}

#endif
