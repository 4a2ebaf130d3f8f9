#include "formats/base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>

#include "formats/base/table.h"

struct opened_file {
	struct file_identity {
		uint64_t device, inode;
	} key;
};

static pthread_mutex_t opened_lock = PTHREAD_MUTEX_INITIALIZER;
static TABLE(struct opened_file) opened;
static mode_t withheld;

void input_adopt(int fd)
{
	struct stat file;

	if (fstat(fd, &file))
		return;

	struct file_identity key = { file.st_dev, file.st_ino };

	pthread_mutex_lock(&opened_lock);
	(void)table_get(&opened, &key);
	if (S_ISREG(file.st_mode))
		withheld |= (file.st_mode & S_IRGRP ? 0 : S_IRWXG) |
			    (file.st_mode & S_IROTH ? 0 : S_IRWXO);
	pthread_mutex_unlock(&opened_lock);
}

bool input_was_opened(const struct stat *file)
{
	struct file_identity key = { file->st_dev, file->st_ino };

	pthread_mutex_lock(&opened_lock);
	bool found = table_find(&opened, &key);
	pthread_mutex_unlock(&opened_lock);
	return found;
}

mode_t input_withheld_permissions(void)
{
	pthread_mutex_lock(&opened_lock);
	mode_t bits = withheld;
	pthread_mutex_unlock(&opened_lock);
	return bits;
}

int input_open(const char *path, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return error_system(err, errno, "%s", path);
	input_adopt(fd);
	return fd;
}

int input_open_regular(const char *path, struct error *err)
{
	struct stat file;

	if (stat(path, &file))
		return error_system(err, errno, "%s", path);
	if (!S_ISREG(file.st_mode))
		return error_set(err, "%s: not a regular file", path);
	return input_open(path, err);
}
