#include "formats/base/load.h"

#include <errno.h>
#include <iconv.h>
#include <pthread.h>
#include <unistd.h>
#include <zstd.h>

#include "formats/base/cursor.h"
#include "formats/base/huge.h"
#include "formats/base/input.h"
#include "formats/base/unpack.h"
#include "formats/base/vec.h"

#define FIRST_CAPACITY ((size_t)64 << 10)

struct drained_pipe {
	dev_t device;
	ino_t inode;
	struct loaded_file contents;
};

static pthread_mutex_t drained_lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(struct drained_pipe) drained;

static int read_all(int fd, size_t most, load_check *is_wanted, struct loaded_file *file,
		    struct error *err)
{
	struct unpacker *unpacker = unpacker_new(fd);
	size_t capacity = 0, got;
	int status = 0;

	/* Room for one byte too many shows that there are too many. */
	while (!status && file->size == capacity && file->size <= most) {
		capacity = MIN(MAX(2 * capacity, FIRST_CAPACITY), most + 1);
		file->bytes = xreallocarray(file->bytes, capacity + 1, 1);
		status = unpacker_read(unpacker, file->bytes + file->size, capacity - file->size,
				       &got, err);
		file->size += got;
		file->bytes[file->size] = 0;
		if (is_wanted && !is_wanted(file->bytes, file->size))
			break;
	}
	unpacker_free(unpacker);
	if (!status && file->size > most)
		return error_set(err, "larger than the limit of %zu bytes", most);
	return status;
}

/* A frame that states its size needs no window, and no copy out of one. */
static bool inflate_at_once(const char *packed, size_t packed_size, size_t most,
			    struct loaded_file *file)
{
	enum {
		MOST_RATIO = 1000
	};
	unsigned long long size = ZSTD_getFrameContentSize(packed, packed_size);

	if (size > most || size / MOST_RATIO > packed_size)
		return false;

	char *bytes = xmalloc_huge(size + 1);

	if (ZSTD_decompress(bytes, size, packed, packed_size) != size) {
		free(bytes);
		return false;
	}
	bytes[size] = 0;
	*file = (struct loaded_file){ bytes, size };
	return true;
}

/*
 * A buffer that grows costs more in page faults than the reading does, so a file of known size
 * gets one allocation. False leaves any other file, and saying what is wrong, to read_all.
 */
static bool load_at_once(int fd, size_t most, load_check *is_wanted, struct loaded_file *file)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
	    (uint64_t)status.st_size > most)
		return false;

	size_t size = status.st_size;
	char *bytes = xmalloc_huge(size + 1);
	bool whole = pread(fd, bytes, size + 1, 0) == (ssize_t)size;

	if (whole && !unpack_recognises(bytes, size)) {
		bytes[size] = 0;
		*file = (struct loaded_file){ bytes, size };
		return true;
	}
	whole = whole && !is_wanted && inflate_at_once(bytes, size, most, file);
	free(bytes);
	return whole;
}

static int load_afresh(const char *path, size_t most, load_check *is_wanted,
		       struct loaded_file *file, struct error *err)
{
	int fd = input_open(path, err);

	*file = (struct loaded_file){ 0 };
	if (fd < 0)
		return -1;
	most = MIN(most, SIZE_MAX / 4);

	int status = load_at_once(fd, most, is_wanted, file)
			     ? 0
			     : read_all(fd, most, is_wanted, file, err);

	close(fd);
	if (!status)
		return 0;
	free(file->bytes);
	*file = (struct loaded_file){ 0 };
	return error_context(err, "%s", path);
}

/* NULL if it cannot be read. */
static const struct loaded_file *contents_of_pipe(const char *path, const struct stat *status,
						  size_t most, load_check *is_wanted,
						  struct error *err)
{
	struct drained_pipe pipe = { .device = status->st_dev, .inode = status->st_ino };

	vec_each(known, &drained)
		if (known->device == pipe.device && known->inode == pipe.inode)
			return &known->contents;
	if (load_afresh(path, most, is_wanted, &pipe.contents, err))
		return NULL;
	vec_push(&drained, pipe);
	return &drained.items[drained.count - 1].contents;
}

int load_file_if(const char *path, size_t most, load_check *is_wanted, struct loaded_file *file,
		 struct error *err)
{
	struct stat status;

	if (stat(path, &status) || !S_ISFIFO(status.st_mode))
		return load_afresh(path, most, is_wanted, file, err);
	*file = (struct loaded_file){ 0 };
	pthread_mutex_lock(&drained_lock);

	const struct loaded_file *kept = contents_of_pipe(path, &status, most, is_wanted, err);

	if (kept)
		*file = (struct loaded_file){ xmemdup(kept->bytes, kept->size + 1), kept->size };
	pthread_mutex_unlock(&drained_lock);
	return kept ? 0 : -1;
}

int load_file(const char *path, size_t most, struct loaded_file *file, struct error *err)
{
	return load_file_if(path, most, NULL, file, err);
}

static int convert_utf16(const char *path, struct loaded_file *file, struct error *err)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t left = file->size, room = file->size / 2 * 3;
	char *text = xmalloc(room + 1), *from = file->bytes, *to = text;
	int status = 0;

	if ((intptr_t)converter == -1)
		status = error_system(err, errno, "%s: cannot convert UTF-16; save it as UTF-8",
				      path);
	else if (iconv(converter, &from, &left, &to, &room) == (size_t)-1)
		status = error_set(err, "%s: offset 0x%zx: this is not valid UTF-16", path,
				   file->size - left);
	if ((intptr_t)converter != -1)
		iconv_close(converter);
	*to = 0;
	free(file->bytes);
	*file = (struct loaded_file){ text, to - text };
	if (status) {
		free(text);
		*file = (struct loaded_file){ 0 };
	}
	return status;
}

int load_text(const char *path, size_t most, struct loaded_file *file, struct error *err)
{
	if (load_file(path, most, file, err))
		return -1;

	uint16_t mark = file->size >= 2 ? load_u16(file->bytes, false) : 0;

	return mark == 0xfeff || mark == 0xfffe ? convert_utf16(path, file, err) : 0;
}
