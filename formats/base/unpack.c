#include "formats/base/unpack.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "config.h"
#include "formats/base/alloc.h"
#include "formats/base/cursor.h"

#if HAVE_ZLIB
#define ZLIB_CONST
#include <zlib.h>
#endif
#if HAVE_LZMA
#include <lzma.h>
#endif

#define SKIPPABLE_HEADER_SIZE 8
#define INPUT_SIZE ((size_t)128 << 10)

struct output {
	uint8_t *at;
	size_t left;
};

struct codec {
	const char *name;
	/* Turns some input into some output. NULL when the library was left out of the build. */
	int (*step)(struct unpacker *u, struct output *out, struct error *err);
	void (*release)(void *state);
};

struct unpacker {
	int fd; /* -1 once the input has ended */
	uint8_t *buffer;
	const uint8_t *input;
	size_t input_left;
	bool recognised;
	const struct codec *codec; /* NULL for a plain stream */
	void *state;
	bool between_frames;
};

static void advance(struct unpacker *u, size_t used, struct output *out, size_t made)
{
	u->input += used;
	u->input_left -= used;
	out->at += made;
	out->left -= made;
}

static int zstd_step(struct unpacker *u, struct output *out, struct error *err)
{
	ZSTD_inBuffer from = { u->input, u->input_left, 0 };
	ZSTD_outBuffer to = { out->at, out->left, 0 };

	if (!u->state) {
		u->state = ZSTD_createDCtx();
		if (!u->state)
			out_of_memory();
		ZSTD_DCtx_setParameter(u->state, ZSTD_d_windowLogMax, UNPACK_WINDOW_LOG);
	}

	size_t result = ZSTD_decompressStream(u->state, &to, &from);

	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return error_set(err,
				 "the zstd window is above the limit of %d MiB; unpack the "
				 "file with `zstd -d --long=31`",
				 1 << (UNPACK_WINDOW_LOG - 20));
	if (ZSTD_isError(result))
		return error_set(err, "the zstd data is damaged (%s)", ZSTD_getErrorName(result));
	advance(u, from.pos, out, to.pos);
	u->between_frames = !result;
	return 0;
}

static void zstd_release(void *state)
{
	ZSTD_freeDCtx(state);
}

static const struct codec zstd_codec = { "zstd", zstd_step, zstd_release };

#if HAVE_ZLIB
static int gzip_step(struct unpacker *u, struct output *out, struct error *err)
{
	enum {
		GZIP_WRAPPER = 16
	};
	z_stream *z = u->state;

	if (!z) {
		z = u->state = xcalloc(1, sizeof(*z));
		if (inflateInit2(z, GZIP_WRAPPER + MAX_WBITS) != Z_OK)
			out_of_memory();
	}
	z->next_in = u->input;
	z->avail_in = MIN(u->input_left, UINT_MAX);
	z->next_out = out->at;
	z->avail_out = MIN(out->left, UINT_MAX);

	int result = inflate(z, Z_NO_FLUSH);

	advance(u, z->next_in - u->input, out, z->next_out - out->at);
	if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
		return error_set(err, "the gzip data is damaged (%s)",
				 z->msg ? z->msg : zError(result));
	u->between_frames = result == Z_STREAM_END;
	if (u->between_frames)
		inflateReset(z);
	return 0;
}

static void gzip_release(void *state)
{
	inflateEnd(state);
	free(state);
}

static const struct codec gzip_codec = { "gzip", gzip_step, gzip_release };
#else
static const struct codec gzip_codec = { .name = "gzip" };
#endif

#if HAVE_LZMA
static int xz_step(struct unpacker *u, struct output *out, struct error *err)
{
	lzma_stream *xz = u->state;

	if (!xz) {
		xz = u->state = xcalloc(1, sizeof(*xz));
		if (lzma_stream_decoder(xz, UINT64_C(1) << UNPACK_WINDOW_LOG, LZMA_CONCATENATED))
			out_of_memory();
	}
	xz->next_in = u->input;
	xz->avail_in = u->input_left;
	xz->next_out = out->at;
	xz->avail_out = out->left;

	lzma_ret result = lzma_code(xz, u->fd < 0 ? LZMA_FINISH : LZMA_RUN);

	advance(u, xz->next_in - u->input, out, xz->next_out - out->at);
	if (result == LZMA_MEMLIMIT_ERROR)
		return error_set(err,
				 "the xz dictionary is above the limit of %d MiB; unpack the "
				 "file with `xz -d`",
				 1 << (UNPACK_WINDOW_LOG - 20));
	if (result != LZMA_OK && result != LZMA_STREAM_END && result != LZMA_BUF_ERROR)
		return error_set(err, "the xz data is damaged");
	u->between_frames = result == LZMA_STREAM_END;
	return 0;
}

static void xz_release(void *state)
{
	lzma_end(state);
	free(state);
}

static const struct codec xz_codec = { "xz", xz_step, xz_release };
#else
static const struct codec xz_codec = { .name = "xz" };
#endif

static const struct codec *codec_of(const uint8_t *start, size_t size)
{
	if (size >= 4 && !memcmp(start, "\x28\xb5\x2f\xfd", 4))
		return &zstd_codec;
	if (size >= 4 && (start[0] & 0xf0) == 0x50 && !memcmp(start + 1, "\x2a\x4d\x18", 3))
		return &zstd_codec; /* a skippable frame */
	if (size >= 3 && !memcmp(start, "\x1f\x8b\x08", 3))
		return &gzip_codec;
	if (size >= 6 && !memcmp(start, "\3757zXZ", 6))
		return &xz_codec;
	return NULL;
}

bool unpack_recognises(const void *start, size_t size)
{
	return codec_of(start, size);
}

struct unpacker *unpacker_new_memory(const void *bytes, size_t size)
{
	struct unpacker *u = xmalloc(sizeof(*u));

	*u = (struct unpacker){ .fd = -1, .input = bytes, .input_left = size };
	return u;
}

struct unpacker *unpacker_new(int fd)
{
	struct unpacker *u = unpacker_new_memory(NULL, 0);

	u->fd = fd;
	u->input = u->buffer = xmalloc(INPUT_SIZE);
	return u;
}

void unpacker_free(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	if (unpacker->state)
		unpacker->codec->release(unpacker->state);
	free(unpacker->buffer);
	free(unpacker);
}

static int read_some(struct unpacker *u, void *buffer, size_t size, size_t *got, struct error *err)
{
	ssize_t count;

	do
		count = read(u->fd, buffer, size);
	while (count < 0 && errno == EINTR);
	if (count < 0)
		return error_system(err, errno, "cannot read");
	if (!count)
		u->fd = -1;
	*got = count;
	return 0;
}

/* Buffers at least `wanted` bytes, unless the input ends. What is left lies at the start. */
static int fill_input(struct unpacker *u, size_t wanted, struct error *err)
{
	size_t got;

	while (u->fd >= 0 && u->input_left < wanted) {
		u->input = u->buffer;
		if (read_some(u, u->buffer + u->input_left, INPUT_SIZE - u->input_left, &got, err))
			return -1;
		u->input_left += got;
	}
	return 0;
}

static int read_plain(struct unpacker *u, struct output *out, struct error *err)
{
	size_t got = MIN(u->input_left, out->left);

	if (got) {
		memcpy(out->at, u->input, got);
		advance(u, got, out, got);
	}
	while (out->left && u->fd >= 0) {
		if (read_some(u, out->at, out->left, &got, err))
			return -1;
		advance(u, 0, out, got);
	}
	return 0;
}

static int read_packed(struct unpacker *u, struct output *out, struct error *err)
{
	const char *name = u->codec->name;

	if (!u->codec->step)
		return error_set(err,
				 "this build cannot read %s data; unpack the file with `%s -d`",
				 name, name);
	while (out->left) {
		size_t room = out->left;

		if (fill_input(u, 1, err))
			return -1;

		bool drained = !u->input_left;

		if (drained && u->between_frames)
			break;
		if (u->codec->step(u, out, err))
			return -1;
		if (drained && out->left == room && !u->between_frames)
			return error_set(err, "the %s data ends early (was the copy cut short?)",
					 name);
	}
	return 0;
}

static int recognise(struct unpacker *u, struct error *err)
{
	if (u->recognised)
		return 0;
	if (fill_input(u, MAX(UNPACK_MAGIC_SIZE, SKIPPABLE_HEADER_SIZE), err))
		return -1;
	u->codec = codec_of(u->input, u->input_left);
	u->recognised = true;
	return 0;
}

/* The buffer grows only as bytes arrive, so that a false size cannot make it large. */
static int read_payload(struct unpacker *u, uint8_t **payload, size_t size, struct error *err)
{
	for (size_t done = 0; done < size;) {
		size_t step = MIN(MAX(done, INPUT_SIZE), size - done);

		*payload = xreallocarray(*payload, done + step, 1);

		struct output out = { *payload + done, step };

		if (read_plain(u, &out, err))
			return -1;
		if (out.left)
			return error_set(err,
					 "offset 0x%zx: the file ends inside its first zstd frame "
					 "(was the copy cut short?)",
					 SKIPPABLE_HEADER_SIZE + done + step - out.left);
		done += step;
	}
	return 0;
}

int unpacker_read_skippable(struct unpacker *unpacker, uint32_t magic, size_t most,
			    uint8_t **payload, size_t *size, struct error *err)
{
	*payload = NULL;
	*size = 0;
	if (recognise(unpacker, err))
		return -1;
	if (unpacker->input_left < SKIPPABLE_HEADER_SIZE ||
	    load_u32(unpacker->input, HOST_IS_BIG_ENDIAN) != magic)
		return 0;

	size_t stated = load_u32(unpacker->input + sizeof(magic), HOST_IS_BIG_ENDIAN);

	if (stated > most)
		return error_set(
			err,
			"offset 0x4: a first zstd frame of %zu bytes is above the limit of %zu MiB",
			stated, most >> 20);
	unpacker->input += SKIPPABLE_HEADER_SIZE;
	unpacker->input_left -= SKIPPABLE_HEADER_SIZE;
	unpacker->between_frames = true;
	if (read_payload(unpacker, payload, stated, err)) {
		free(*payload);
		*payload = NULL;
		return -1;
	}
	*size = stated;
	return 0;
}

int unpacker_read(struct unpacker *unpacker, void *buffer, size_t size, size_t *got,
		  struct error *err)
{
	struct output out = { buffer, size };

	*got = 0;
	if (recognise(unpacker, err))
		return -1;

	int status = (unpacker->codec ? read_packed : read_plain)(unpacker, &out, err);

	*got = size - out.left;
	return status;
}
