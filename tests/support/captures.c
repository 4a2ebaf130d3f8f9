/* Finds the real captures. */
#include "tests/support/test.h"

#include <glob.h>
#include <unistd.h>

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static const char *path_under(const char *variable, const char *name)
{
	const char *root = getenv(variable);

	if (!root)
		give_up("%s is not set: run tests through make", variable);
	return textf("%s/%s", root, name);
}

const char *source_path(const char *name)
{
	return path_under("PLOCKAN_SOURCE", name);
}

const char *testdata(const char *name)
{
	const char *path = source_path(textf("testdata/%s", name));

	if (!exists(path))
		path = textf("%s.zst", path);
	if (!exists(path))
		fail_with("testdata/%s is missing", name);
	return path;
}

const char *shared_path(const char *name)
{
	const char *path = path_under("PLOCKAN_SHARED", name);

	if (!exists(path))
		skip_because("further captures are absent (make check SHARED=DIRECTORY)");
	return path;
}

static struct capture capture_at(const char *root, const char *path)
{
	const char *name = path + strlen(root) + 1;
	struct capture capture = {
		.path = textf("%s", path),
		.name = textf("%.*s", (int)(strstr(name, ".data") - name), name),
	};

	capture.waits = textf("%s/%s.waits.tsv", root, capture.name);
	if (!exists(capture.waits))
		capture.waits = NULL;
	return capture;
}

static struct capture *captures_under(const char *root)
{
	struct capture *captures;
	glob_t found = { 0 };

	if (glob(textf("%s/*/*.data{,.zst}", root), GLOB_BRACE, NULL, &found))
		fail_with("%s holds no captures", root);
	captures = xcalloc(found.gl_pathc + 1, sizeof(*captures));
	for (size_t i = 0; i < found.gl_pathc; i++)
		captures[i] = capture_at(root, found.gl_pathv[i]);
	globfree(&found);
	return captures;
}

const struct capture *testdata_captures(void)
{
	static struct capture *captures;

	if (!captures)
		captures = captures_under(path_under("PLOCKAN_SOURCE", "testdata"));
	return captures;
}

const struct capture *shared_captures(void)
{
	static struct capture *captures;

	if (!captures)
		captures = captures_under(shared_path("captures"));
	return captures;
}
