#include "analyzer/summary/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "analyzer/summary/codec.h"
#include "formats/base/cursor.h"
#include "formats/base/input.h"

#define MAGIC "PLOCKSUM"
#define MAGIC_SIZE (sizeof(MAGIC) - 1)
#define COMPRESSION_LEVEL 6
#define READ_SIZE ((size_t)64 << 10)

/* Limits on a recording once it is unpacked, so that a small file cannot ask for much memory. */
#define ENCODED_MAX (UINT32_C(1) << 30)
#define RATIO_MAX 64

void summary_file_fini(struct summary_file *file)
{
	vec_fini(&file->packed);
}

static uint32_t little_endian(uint32_t value)
{
	return load_u32(&value, HOST_IS_BIG_ENDIAN);
}

static void append_recording(struct summary_file *file, const void *packed, uint32_t size)
{
	uint32_t stored_size = little_endian(size);

	vec_reserve(&file->packed, file->packed.count + sizeof(size) + size);
	memcpy(file->packed.items + file->packed.count, &stored_size, sizeof(size));
	memcpy(file->packed.items + file->packed.count + sizeof(size), packed, size);
	file->packed.count += sizeof(size) + size;
	file->recordings++;
}

int summary_file_add(struct summary_file *file, const void *encoded, size_t size, struct error *err)
{
	if (size > ENCODED_MAX)
		return error_set(err, "its summary would exceed 1 GiB; record for less long");

	ZSTD_CCtx *context = ZSTD_createCCtx();
	size_t room = ZSTD_compressBound(size);
	char *packed = xcalloc(room, 1);

	if (!context)
		out_of_memory();
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);

	size_t used = ZSTD_compress2(context, packed, room, encoded, size);
	size_t least = size / RATIO_MAX + 1;

	if (ZSTD_isError(used))
		out_of_memory();
	if (used < least)
		memset(packed + used, 0, least - used);
	append_recording(file, packed, MAX(used, least));
	free(packed);
	ZSTD_freeCCtx(context);
	return 0;
}

void summary_file_write(const struct summary_file *file, struct out *out)
{
	uint32_t words[] = { little_endian(SUMMARY_VERSION), little_endian(file->recordings) };

	out_text(out, MAGIC);
	out_write(out, words, sizeof(words));
	out_write(out, file->packed.items, file->packed.count);
}

/* tee(2) copies from a pipe without consuming. */
static ssize_t peek(int fd, char start[MAGIC_SIZE])
{
	off_t position = lseek(fd, 0, SEEK_CUR);
	int copy[2];

	if (position >= 0)
		return pread(fd, start, MAGIC_SIZE, position);
	if (pipe(copy))
		return -1;

	ssize_t got = tee(fd, copy[1], MAGIC_SIZE, 0);

	if (got > 0)
		got = read(copy[0], start, got);
	close(copy[0]);
	close(copy[1]);
	return got;
}

/* A named pipe is not looked at, since closing it again would end its writer. */
static int open_to_peek(const char *path)
{
	bool is_inherited = !strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ||
			    !strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) ||
			    !strcmp(path, "/dev/stdin");
	struct error ignored;

	if (!strcmp(path, "-"))
		return dup(STDIN_FILENO);
	return is_inherited ? input_open(path, &ignored) : input_open_regular(path, &ignored);
}

bool summary_file_is_at(const char *path)
{
	char start[MAGIC_SIZE];
	int fd = open_to_peek(path);

	if (fd < 0)
		return false;

	ssize_t got = peek(fd, start);

	close(fd);
	/* A capture has the same first letter. */
	return got > 1 && !memcmp(start, MAGIC, got);
}

struct parser {
	struct summary *summary;
	struct summary_file *copy;
	struct cursor at;
	ZSTD_DCtx *context;
	VEC(char) unpacked;
};

static bool is_padding(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i])
			return false;
	return true;
}

static int unpack(struct parser *parser, const struct cursor *packed, struct error *err)
{
	size_t frame = ZSTD_findFrameCompressedSize(packed->at, packed->left);
	uint64_t size = ZSTD_getFrameContentSize(packed->at, packed->left);

	if (ZSTD_isError(frame) || !is_padding(packed->at + frame, packed->left - frame))
		return cursor_fail(packed, err, "not one zstd frame");
	if (size > ENCODED_MAX || size / RATIO_MAX > packed->left)
		return cursor_fail(packed, err, "its unpacked size is impossible");
	vec_reserve(&parser->unpacked, size + 1);

	size_t got = ZSTD_decompressDCtx(parser->context, parser->unpacked.items, size, packed->at,
					 frame);

	if (ZSTD_isError(got))
		return cursor_fail(packed, err, "%s", ZSTD_getErrorName(got));
	parser->unpacked.count = got;
	return 0;
}

static int parse_recording(struct parser *parser, struct error *err)
{
	struct cursor packed;
	uint32_t size;

	if (cursor_u32(&parser->at, &size, err) || cursor_slice(&parser->at, size, &packed, err) ||
	    unpack(parser, &packed, err) ||
	    summary_decode(parser->summary, parser->unpacked.items, parser->unpacked.count, err))
		return -1;
	if (parser->copy)
		append_recording(parser->copy, packed.at, size);
	return 0;
}

static int blame_damage(struct error *err)
{
	return error_context(err, "a damaged summary (copy or save it again)");
}

static int parse_header(struct cursor *at, uint32_t *recordings, struct error *err)
{
	struct cursor magic, start = *at;
	uint32_t version;

	if (cursor_slice(at, MAGIC_SIZE, &magic, err) || cursor_u32(at, &version, err))
		return blame_damage(err);

	bool has_magic = !memcmp(magic.at, MAGIC, MAGIC_SIZE);

	if (has_magic && version > SUMMARY_VERSION)
		return error_set(err,
				 "a summary of version %" PRIu32 ", from a newer plockan; this one "
				 "reads version %d, so upgrade it",
				 version, SUMMARY_VERSION);
	if (cursor_u32(at, recordings, err) ||
	    (!(has_magic && version && *recordings) && cursor_fail(&start, err, "not a header")))
		return blame_damage(err);
	return 0;
}

static int parse_files(struct parser *parser, struct error *err)
{
	do {
		uint32_t recordings;

		if (parse_header(&parser->at, &recordings, err))
			return -1;
		for (uint32_t i = 0; i < recordings; i++) {
			if (!parse_recording(parser, err))
				continue;
			error_prepend(err, "recording %" PRIu32 " of %" PRIu32, i + 1, recordings);
			return blame_damage(err);
		}
	} while (cursor_left(&parser->at));
	return 0;
}

int summary_file_parse(struct summary *summary, struct summary_file *copy, const void *bytes,
		       size_t size, struct error *err)
{
	struct parser parser = { summary, copy, cursor_over(bytes, size, 0, HOST_IS_BIG_ENDIAN),
				 .context = ZSTD_createDCtx() };

	if (!parser.context)
		out_of_memory();

	int status = parse_files(&parser, err);

	ZSTD_freeDCtx(parser.context);
	vec_fini(&parser.unpacked);
	return status;
}

static int load_from(struct summary *summary, struct summary_file *copy, int fd, struct error *err)
{
	VEC(char) bytes = { 0 };
	ssize_t got;

	do {
		vec_reserve(&bytes, bytes.count + READ_SIZE);
		got = read(fd, bytes.items + bytes.count, READ_SIZE);
		bytes.count += MAX(got, 0);
	} while (got > 0 || (got < 0 && errno == EINTR));

	int status = got ? error_system(err, errno, "cannot read")
			 : summary_file_parse(summary, copy, bytes.items, bytes.count, err);

	vec_fini(&bytes);
	return status;
}

int summary_file_load(struct summary *summary, struct summary_file *copy, const char *path,
		      struct error *err)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? STDIN_FILENO : input_open(path, err);

	if (fd < 0)
		return -1;
	input_adopt(fd);

	int status = load_from(summary, copy, fd, err);

	if (!is_stdin)
		close(fd);
	return status ? error_context(err, "%s", is_stdin ? "standard input" : path) : 0;
}
