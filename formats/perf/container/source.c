#include "formats/perf/container/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "formats/base/input.h"
#include "formats/base/spill.h"
#include "formats/perf/records/bounds.h"

#define COPY_SIZE (256 * KIB)

static struct source *source_new(const char *name, int fd, uint64_t size)
{
	struct source *source = xmalloc(sizeof(*source));

	*source = (struct source){ .name = xstrdup(name), .fd = fd, .size = size };
	return source;
}

void source_free(struct source *source)
{
	if (!source)
		return;
	unpacker_free(source->stream);
	if (source->owns_fd)
		close(source->fd);
	vec_fini(&source->kept);
	free(source->stream_damage);
	free(source->name);
	free(source);
}

static void become_stream(struct source *source, struct unpacker *stream)
{
	source->stream = stream;
	source->size = SIZE_UNKNOWN;
	source->memory = NULL;
	source->keeping = true;
}

/* Standard input may be a file that something else has begun to read. */
static bool find_extent(struct source *source)
{
	uint8_t start[UNPACK_MAGIC_SIZE];
	struct stat file;
	off_t position = lseek(source->fd, 0, SEEK_CUR);

	if (position < 0 || fstat(source->fd, &file) || !S_ISREG(file.st_mode))
		return false;

	ssize_t got = pread(source->fd, start, sizeof(start), position);

	if (got < 0 || unpack_recognises(start, got))
		return false;
	source->base = position;
	source->size = elapsed(position, file.st_size);
	return true;
}

struct source *source_open(const char *path, struct error *err)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? STDIN_FILENO : input_open(path, err);

	if (fd < 0)
		return NULL;
	input_adopt(fd);

	struct source *source = source_new(is_stdin ? "standard input" : path, fd, 0);

	source->owns_fd = !is_stdin;
	if (find_extent(source))
		return source;

	/* A wider pipe lets its writer run further ahead. It does no harm where this fails. */
	(void)fcntl(fd, F_SETPIPE_SZ, (int)MIB);
	become_stream(source, unpacker_new(fd));
	return source;
}

struct source *source_over_memory(const char *name, const void *bytes, size_t size)
{
	struct source *source = source_new(name, -1, size);

	source->memory = bytes;
	if (unpack_recognises(bytes, size))
		become_stream(source, unpacker_new_memory(bytes, size));
	return source;
}

struct source *source_slice(const struct source *whole, const char *name, uint64_t offset,
			    uint64_t size)
{
	offset = MIN(offset, whole->size);

	struct source *slice = source_new(name, whole->fd, MIN(size, whole->size - offset));

	slice->memory = whole->memory;
	slice->base = whole->base + offset;
	return slice;
}

struct source *source_temporary(struct error *err)
{
	int fd = temporary_open(err);
	struct source *source = fd < 0 ? NULL : source_new("a temporary file", fd, 0);

	if (source)
		source->owns_fd = true;
	return source;
}

int source_write(struct source *source, uint64_t offset, const void *bytes, size_t size,
		 struct error *err)
{
	source->size = MAX(source->size, offset + size);
	return temporary_write(source->fd, offset, bytes, size, err);
}

static int read_file(const struct source *source, uint64_t offset, uint8_t *buffer, size_t size,
		     size_t *got, struct error *err)
{
	while (*got < size) {
		ssize_t count =
			pread(source->fd, buffer + *got, size - *got, source->base + offset + *got);

		if (!count)
			break;
		if (count < 0 && errno != EINTR)
			return error_system(err, errno, "cannot read");
		*got += MAX(count, 0);
	}
	return 0;
}

/* Damaged compression ends a stream as a cut does, so that what came before can be used. */
static int pull(struct source *source, void *buffer, size_t size, size_t *got, struct error *err)
{
	*got = 0;
	if (source->stream_damage || !size)
		return 0;
	if (unpacker_read(source->stream, buffer, size, got, err)) {
		if (err->errnum)
			return -1;
		source->stream_damage = xstrdup(err->message);
	}
	source->stream_position += *got;
	return 0;
}

/* Moves a stream on to `position`, or to its end if that comes first. */
static int advance_stream(struct source *source, uint64_t position, struct error *err)
{
	uint8_t scrap[16 * KIB];
	size_t got = 1;

	while (got && source->stream_position < position) {
		if (pull(source, scrap, MIN(sizeof(scrap), position - source->stream_position),
			 &got, err))
			return -1;
		if (source->keeping && got) {
			vec_reserve(&source->kept, source->kept.count + got);
			memcpy(source->kept.items + source->kept.count, scrap, got);
			source->kept.count += got;
		}
	}
	return 0;
}

static int read_stream(struct source *source, uint64_t offset, uint8_t *buffer, size_t size,
		       size_t *got, struct error *err)
{
	size_t more;

	if (advance_stream(source, source->keeping ? offset + size : offset, err))
		return -1;
	if (offset < source->kept.count) {
		*got = MIN(size, source->kept.count - offset);
		memcpy(buffer, source->kept.items + offset, *got);
	} else if (!source->keeping) {
		vec_fini(&source->kept);
	}
	if (source->keeping || offset + *got != source->stream_position)
		return 0;
	if (pull(source, buffer + *got, size - *got, &more, err))
		return -1;
	*got += more;
	return 0;
}

int source_read(struct source *source, uint64_t offset, void *buffer, size_t size, size_t *got,
		struct error *err)
{
	*got = 0;
	if (offset >= source->size || !size)
		return 0;
	size = MIN(size, source->size - offset);
	if (source->stream)
		return read_stream(source, offset, buffer, size, got, err);
	if (!source->memory)
		return read_file(source, offset, buffer, size, got, err);
	memcpy(buffer, source->memory + source->base + offset, size);
	*got = size;
	return 0;
}

static int copy_all(struct source *from, struct source *to, struct error *err)
{
	uint8_t *buffer = xmalloc(COPY_SIZE);
	size_t got = COPY_SIZE;
	int status = 0;

	while (!status && got == COPY_SIZE)
		status = source_read(from, to->size, buffer, COPY_SIZE, &got, err) ||
			 source_write(to, to->size, buffer, got, err);
	free(buffer);
	return -status;
}

int source_spool(struct source *source, struct error *err)
{
	if (source_can_seek(source))
		return 0;

	struct source *copy = source_temporary(err);

	source->keeping = false;
	if (!copy || copy_all(source, copy, err)) {
		source_free(copy);
		return -1;
	}

	/* The copy takes the stream's place, and the stream is freed in the copy's. */
	struct source stream = *source;

	*source = *copy;
	source->name = stream.name;
	source->stream_damage = stream.stream_damage;
	stream.name = copy->name;
	stream.stream_damage = NULL;
	*copy = stream;
	source_free(copy);
	return 0;
}
