#include "analyzer/symbols/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "config.h"
#include "formats/base/library.h"

#define LIBRARY "libdebuginfod.so.1"

/* The library's functions, as elfutils/debuginfod.h declares them. */
typedef int finder(void *client, const unsigned char *id, int id_size, char **path);

struct debuginfod {
	void *client;
	void *(*begin)(void);
	void (*end)(void *client);
	finder *find_executable, *find_debuginfo;
};

/* The library stays loaded: libcurl's dependencies do not all survive being unloaded. */
static int load_library(struct debuginfod *client, struct error *err)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	if (!HAVE_DEBUGINFOD)
		return error_set(err, "this plockan was configured without it");
	if (!urls || !urls[0])
		return error_set(err, "set DEBUGINFOD_URLS to the servers to ask");

	void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);

	if (!library || !library_bind(library, "debuginfod_begin", &client->begin) ||
	    !library_bind(library, "debuginfod_end", &client->end) ||
	    !library_bind(library, "debuginfod_find_executable", &client->find_executable) ||
	    !library_bind(library, "debuginfod_find_debuginfo", &client->find_debuginfo))
		return error_set(err, "%s (install libdebuginfod)", dlerror());
	client->client = client->begin();
	return client->client ? 0 : error_set(err, "libdebuginfod did not start");
}

struct debuginfod *debuginfod_new(struct error *err)
{
	struct debuginfod *client = xcalloc(1, sizeof(*client));

	if (!load_library(client, err))
		return client;
	error_prepend(err, "--debuginfod");
	free(client);
	return NULL;
}

void debuginfod_free(struct debuginfod *client)
{
	if (client)
		client->end(client->client);
	free(client);
}

char *debuginfod_fetch(struct debuginfod *client, const struct build_id *id, bool debuginfo,
		       struct error *err)
{
	const char *what = debuginfo ? "debugging information" : "executable";
	finder *find = debuginfo ? client->find_debuginfo : client->find_executable;
	char *path = NULL;
	int fd = find(client->client, id->bytes, id->size, &path);

	if (fd >= 0) {
		close(fd);
		return path;
	}
	if (fd == -ENOENT)
		error_format(err, 0, "no server has its %s", what);
	else
		error_format(err, -fd, "its %s could not be fetched", what);
	return NULL;
}
