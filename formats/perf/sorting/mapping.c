#include "formats/perf/sorting/mapping.h"

#include <pthread.h>
#include <sys/mman.h>

static _Thread_local struct mapping *volatile entered;
static struct sigaction earlier_action;

/*
 * A fault while a mapping is entered is taken to be in it, as not every system gives the address.
 * Any other signal, or a fault that comes again, is dealt with as it would have been.
 */
static void on_bus_error(UNUSED int number, siginfo_t *info, UNUSED void *context)
{
	struct mapping *mapping = entered;

	if (mapping && !mapping->failed && info->si_code > SI_USER &&
	    mmap(mapping->bytes, mapping->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) != MAP_FAILED) {
		mapping->failed = true;
		return;
	}
	sigaction(SIGBUS, &earlier_action, NULL);
	raise(SIGBUS);
}

/* For each file, since the rest of the program may have set its own handler meanwhile. */
static void catch_bus_errors(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO }, old;

	pthread_mutex_lock(&lock);
	if (!sigaction(SIGBUS, &action, &old) && old.sa_sigaction != on_bus_error)
		earlier_action = old;
	pthread_mutex_unlock(&lock);
}

void mapping_fini(struct mapping *mapping)
{
	if (mapping->bytes)
		munmap(mapping->bytes, mapping->size);
	mapping->bytes = NULL;
	mapping->size = 0;
}

static void slide(struct mapping *mapping, const struct source *source, uint64_t start, size_t size)
{
	if (!mapping->bytes)
		catch_bus_errors();
	mapping_fini(mapping);
	mapping->file_offset = start / mapping->step * mapping->step;

	size_t length =
		MIN(mapping->step + size, source->base + source->size - mapping->file_offset);
	void *bytes = mmap(NULL, length, PROT_READ, MAP_SHARED | MAP_POPULATE, source->fd,
			   (off_t)mapping->file_offset);

	if (bytes == MAP_FAILED) {
		mapping->step = 0;
	} else {
		mapping->bytes = bytes;
		mapping->size = length;
	}
}

const uint8_t *mapping_enter(struct mapping *mapping, const struct source *source, uint64_t offset,
			     size_t size)
{
	uint64_t start = source->base + offset;

	if (!size || !mapping->step || source->memory || !source_can_seek(source))
		return NULL;
	if (start < mapping->file_offset || start + size > mapping->file_offset + mapping->size)
		slide(mapping, source, start, size);
	if (!mapping->step)
		return NULL;
	entered = mapping;
	return mapping->bytes + (start - mapping->file_offset);
}

bool mapping_leave(struct mapping *mapping)
{
	entered = NULL;
	return !mapping->failed;
}
