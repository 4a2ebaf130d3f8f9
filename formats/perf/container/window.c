#include "formats/perf/container/window.h"

#define LEAST_READ (16 * KIB)
#define MOST_READ (128 * KIB)

void window_init(struct window *window, struct source *source, uint64_t end, bool swap)
{
	*window = (struct window){ .source = source, .end = end, .swap = swap };
	vec_reserve(&window->bytes, 0);
}

void window_fini(struct window *window)
{
	vec_fini(&window->bytes);
}

static size_t held_from(const struct window *window, uint64_t offset)
{
	uint64_t skip = offset - window->offset;

	return offset >= window->offset && skip < window->bytes.count ? window->bytes.count - skip
								      : 0;
}

static const uint8_t *held_at(const struct window *window, uint64_t offset)
{
	return window->bytes.items + window->bytes.count - held_from(window, offset);
}

void window_put_back(struct window *window, uint64_t offset, const void *bytes, size_t size)
{
	if (held_from(window, offset) >= size)
		return;
	vec_reserve(&window->bytes, size);
	memcpy(window->bytes.items, bytes, size);
	window->bytes.count = size;
	window->offset = offset;
}

static int read_source(struct window *window, uint64_t offset, uint8_t *buffer, size_t size,
		       size_t *got, struct error *err)
{
	return source_read(window->source, offset, buffer, MIN(size, elapsed(offset, window->end)),
			   got, err);
}

int window_read(struct window *window, uint64_t offset, uint8_t *buffer, size_t size, size_t *got,
		struct error *err)
{
	size_t held = MIN(held_from(window, offset), size);

	if (held)
		memcpy(buffer, held_at(window, offset), held);
	if (read_source(window, offset + held, buffer + held, size - held, got, err))
		return -1;
	*got += held;
	return 0;
}

/* The buffer grows only as bytes arrive, so that a false size cannot make it large. */
static int slide(struct window *window, uint64_t offset, size_t size, struct error *err)
{
	size_t held = held_from(window, offset), got = 1;

	if (held)
		memmove(window->bytes.items, held_at(window, offset), held);
	window->offset = offset;
	window->bytes.count = held;
	while (got && window->bytes.count < size) {
		size_t count = window->bytes.count;
		size_t step = MIN(MAX(size - count, LEAST_READ), MOST_READ);

		vec_reserve(&window->bytes, count + step);
		if (read_source(window, offset + count, window->bytes.items + count, step, &got,
				err))
			return -1;
		window->bytes.count += got;
	}
	return 0;
}

int window_view(struct window *window, uint64_t offset, size_t size, struct cursor *view,
		struct error *err)
{
	if (held_from(window, offset) < size && slide(window, offset, size, err))
		return -1;
	*view = cursor_over(held_at(window, offset), MIN(size, held_from(window, offset)), offset,
			    window->swap);
	return 0;
}

int window_record(struct window *window, uint64_t offset, struct record_header *header,
		  struct cursor *record, struct error *err)
{
	if (window_view(window, offset, PERF_RECORD_HEADER_SIZE, record, err))
		return -1;
	if (cursor_left(record) < PERF_RECORD_HEADER_SIZE)
		return 0;
	*header = record_header_at(record->at, window->swap);
	if (!record_header_is_plausible(*header))
		return 0;
	if (window_view(window, offset, header->size, record, err))
		return -1;
	return cursor_left(record) == header->size;
}
