#include "formats/perf/container/copy.h"

#include <endian.h>

#include "formats/perf/container/directory.h"
#include "formats/perf/records/bounds.h"

#define COPY_SIZE (256 * KIB)

struct copier {
	int (*put)(void *context, const void *bytes, size_t size, struct error *err);
	void *context;
	uint8_t *buffer;
};

static int copy_source(const struct copier *copier, struct source *source, struct error *err)
{
	size_t got;

	for (uint64_t offset = 0; offset < source->size; offset += got) {
		if (source_read(source, offset, copier->buffer, COPY_SIZE, &got, err))
			return error_context(err, "%s", source->name);
		if (!got)
			return error_set(err, "%s: the file shrank while it was being read",
					 source->name);
		if (copier->put(copier->context, copier->buffer, got, err))
			return -1;
	}
	return 0;
}

static int put_word(const struct copier *copier, uint64_t value, struct error *err)
{
	uint64_t word = htole64(value);

	return copier->put(copier->context, &word, sizeof(word), err);
}

static int copy_directory(const struct copier *copier, const struct capture *capture,
			  struct error *err)
{
	if (copier->put(copier->context, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC), err) ||
	    put_word(copier, capture->parts.count, err))
		return -1;
	vec_each(part, &capture->parts)
		if (put_word(copier, part->missing ? BUNDLE_MISSING : part->source->size, err))
			return -1;
	vec_each(part, &capture->parts)
		if (copy_source(copier, part->source, err))
			return -1;
	return 0;
}

int perf_capture_copy(const char *path,
		      int (*put)(void *context, const void *bytes, size_t size, struct error *err),
		      void *context, struct error *err)
{
	struct capture *capture = capture_open(path, true, err);

	if (!capture)
		return -1;

	struct copier copier = { put, context, xmalloc(COPY_SIZE) };
	struct source *whole = capture->bundle ? capture->bundle : capture->parts.items[0].source;
	int status = capture->meta.is_directory && !capture->bundle
			     ? copy_directory(&copier, capture, err)
			     : copy_source(&copier, whole, err);

	free(copier.buffer);
	capture_free(capture);
	return status;
}
