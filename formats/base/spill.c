#include "formats/base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* /tmp comes last because it is often memory, which is what the file is meant to spare. */
static const char *temporary_directory(void)
{
	const char *chosen = getenv("TMPDIR");

	if (chosen && *chosen)
		return chosen;
	return access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

int temporary_open(struct error *err)
{
	char *path = xasprintf("%s/plockan.XXXXXX", temporary_directory());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		error_format(err, errno,
			     "cannot make a temporary file in %s (TMPDIR chooses the place)",
			     temporary_directory());
	else
		unlink(path);
	free(path);
	return fd;
}

int temporary_write(int fd, uint64_t offset, const void *bytes, size_t size, struct error *err)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pwrite(fd, (const char *)bytes + done, size - done, offset + done);

		if (count < 0 && errno != EINTR)
			return error_system(
				err, errno,
				"cannot write a temporary file in %s (TMPDIR chooses the place)",
				temporary_directory());
		done += MAX(count, 0);
	}
	return 0;
}

void spill_fini(struct spill *spill)
{
	if (spill->has_file)
		close(spill->fd);
	for (size_t i = 0; i < ARRAY_SIZE(spill->free_places); i++)
		vec_fini(&spill->free_places[i]);
	free(spill->problem);
}

static unsigned size_class(size_t size)
{
	return 64 - __builtin_clzll(MAX(size, 2) - 1);
}

static int write_block(struct spill *spill, struct spilled *block, const void *bytes,
		       struct error *err)
{
	unsigned bits = size_class(block->size);

	if (!spill->has_file)
		spill->fd = temporary_open(err);
	if (spill->fd < 0)
		return -1;
	spill->has_file = true;
	if (spill->free_places[bits].count) {
		block->offset = spill->free_places[bits].items[--spill->free_places[bits].count];
	} else {
		block->offset = spill->file_size;
		spill->file_size += UINT64_C(1) << bits;
	}
	return temporary_write(spill->fd, block->offset, bytes, block->size, err);
}

struct spilled spill_put(struct spill *spill, const void *bytes, size_t size)
{
	struct spilled block = { .size = size };
	struct error err;

	pthread_mutex_lock(&spill->lock);
	if (size > spill->memory_left && !spill->problem && write_block(spill, &block, bytes, &err))
		spill->problem = xasprintf("%s; memory is used instead", err.message);
	if (size <= spill->memory_left || spill->problem) {
		spill->memory_left -= MIN(size, spill->memory_left);
		block.memory = xmemdup(bytes, size);
	}
	pthread_mutex_unlock(&spill->lock);
	return block;
}

void spill_get(const struct spill *spill, struct spilled block, void *buffer)
{
	if (block.memory) {
		memcpy(buffer, block.memory, block.size);
	} else if (pread(spill->fd, buffer, block.size, block.offset) != (ssize_t)block.size) {
		fputs("plockan: cannot read a temporary file back (TMPDIR chooses the place)\n",
		      stderr);
		exit(2);
	}
}

void spill_drop(struct spill *spill, struct spilled block)
{
	pthread_mutex_lock(&spill->lock);
	if (block.memory)
		spill->memory_left += block.size;
	else
		vec_push(&spill->free_places[size_class(block.size)], block.offset);
	pthread_mutex_unlock(&spill->lock);
	free(block.memory);
}
