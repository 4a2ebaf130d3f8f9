#include "formats/output/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/alloc.h"
#include "formats/base/input.h"

/* What to remove on the way out. Only the main thread changes the list. */
static struct replacement *volatile unfinished;

static void remove_unfinished(void)
{
	for (const struct replacement *file = unfinished; file; file = file->next)
		unlink(file->temporary);
}

static void remove_and_die(int signal_number)
{
	remove_unfinished();
	raise(signal_number);
}

static void track(struct replacement *file)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGTERM };
	static bool hooked;

	file->next = unfinished;
	unfinished = file;
	if (hooked)
		return;
	hooked = true;
	atexit(remove_unfinished);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		struct sigaction old;
		struct sigaction new = { .sa_handler = remove_and_die, .sa_flags = SA_RESETHAND };

		if (!sigaction(fatal[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(fatal[i], &new, NULL);
	}
}

static void release(struct replacement *file)
{
	for (struct replacement *volatile *link = &unfinished; *link; link = &(*link)->next) {
		if (*link == file) {
			*link = file->next;
			break;
		}
	}
	free(file->name);
	free(file->target);
	free(file->temporary);
	free(file);
}

static int refuse_input(const char *path, struct error *err)
{
	struct stat old;

	if (!stat(path, &old) && S_ISREG(old.st_mode) && input_was_opened(&old))
		return error_set(
			err, "%s: is an input, and will not be written; choose another name", path);
	return 0;
}

static mode_t mode_for_new_file(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* A symbolic link stays, and what it points to is replaced. */
static void open_temporary(struct replacement *file, const struct stat *old)
{
	file->target = old ? realpath(file->name, NULL) : NULL;
	if (!file->target)
		file->target = xstrdup(file->name);

	const char *slash = strrchr(file->target, '/');
	int directory_length = slash ? (int)(slash + 1 - file->target) : 0;

	file->temporary = xasprintf("%.*s.plockan-XXXXXX", directory_length, file->target);
	file->fd = mkostemp(file->temporary, O_CLOEXEC);
	file->mode = old ? old->st_mode & 0777 : mode_for_new_file();
	if (file->fd >= 0)
		track(file);
}

struct replacement *replacement_begin(const char *path, struct error *err)
{
	struct stat old;
	bool exists = !stat(path, &old);

	if (refuse_input(path, err))
		return NULL;

	struct replacement *file = xcalloc(1, sizeof(*file));

	file->name = xstrdup(path);
	if (exists && !S_ISREG(old.st_mode))
		file->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else
		open_temporary(file, exists ? &old : NULL);
	if (file->fd < 0) {
		error_system(err, errno, "cannot write %s", path);
		release(file);
		return NULL;
	}
	return file;
}

/* An input may have been opened since the replacement began, so that is checked again. */
static int put_in_place(struct replacement *file, struct error *err)
{
	if (refuse_input(file->name, err))
		return -1;
	if (fchmod(file->fd, file->mode & ~input_withheld_permissions()) && errno != EPERM &&
	    errno != EOPNOTSUPP)
		return error_system(err, errno, "cannot write %s", file->name);
	if (fsync(file->fd) && errno != EINVAL)
		return error_system(err, errno, "cannot write %s", file->name);
	if (rename(file->temporary, file->target))
		return error_system(err, errno, "cannot replace %s", file->name);
	return 0;
}

int replacement_commit(struct replacement *file, struct error *err)
{
	if (file->temporary && put_in_place(file, err)) {
		replacement_abandon(file);
		return -1;
	}
	close(file->fd);
	release(file);
	return 0;
}

void replacement_abandon(struct replacement *file)
{
	if (!file)
		return;
	close(file->fd);
	if (file->temporary)
		unlink(file->temporary);
	release(file);
}
