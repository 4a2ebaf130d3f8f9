/*
 * Cut and overwritten copies of real captures never crash, hang or need much memory.
 * DAMAGE_ROUNDS=100 in the environment tries a hundred times as many.
 */
#include "formats/base/load.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

#define COPY "copy.data"

/* Where the attrs and the features are, which a random place would seldom hit. */
#define HEAD_SIZE 1200
#define TAIL_SIZE 12000

static const char *const commands[] = {
	"report",
	"info --format json",
	"report --by lock,stack,thread --format json",
	"report --by holder",
	"dump --type COMM,MMAP2,LOST",
	"context",
	"etm",
};

/* A sanitizer reserves terabytes of addresses, and is several times slower. */
static const char *limits(void)
{
	const char *flags = getenv("CFLAGS");

	return flags && strstr(flags, "-fsanitize") ? ":" : "ulimit -v 1000000 && ulimit -t 5";
}

static unsigned rounds(void)
{
	const char *text = getenv("DAMAGE_ROUNDS");

	return text ? strtoul(text, NULL, 10) : 1;
}

static const struct run *run_on_copy(uint64_t *random, const void *bytes, size_t size,
				     const char *what)
{
	const struct run *run;

	remove_tree(COPY);
	write_file(COPY, bytes, size);
	run = run_shell("%s && exec \"$PLOCKAN\" %s " COPY " >/dev/null # %s", limits(),
			commands[random_below(random, ARRAY_SIZE(commands))], what);
	if (run->status) {
		assert_refused(run, COPY ": ");
		assert_lacks(run->err, "out of memory");
	}
	return run;
}

static size_t random_place(uint64_t *random, size_t size, unsigned turn)
{
	if (turn % 3 == 0)
		return random_below(random, HEAD_SIZE);
	return turn % 3 == 1 ? random_below(random, size)
			     : size - 1 - random_below(random, TAIL_SIZE);
}

/* A pipe that is cut between two records looks whole. */
static void cut(uint64_t *random, const struct loaded_file *file, unsigned turn, const char *name)
{
	size_t length = random_place(random, file->size, turn);
	const struct run *run =
		run_on_copy(random, file->bytes, length, textf("%s cut at %zu", name, length));

	if (!run->status && !strstr(name, "pipe") && !strstr(run->err, "warning: " COPY ": "))
		fail_with("%s: no warning", run->command);
}

static void overwrite(uint64_t *random, const struct loaded_file *file, unsigned turn,
		      const char *name)
{
	static const size_t lengths[] = { 1, 4, 8, 64, 4096 };
	size_t at = random_place(random, file->size, turn);
	size_t length = lengths[random_below(random, ARRAY_SIZE(lengths))];
	unsigned filling = random_below(random, 3);
	uint8_t *bytes = xmemdup(file->bytes, file->size);

	for (size_t i = at; i < MIN(at + length, file->size); i++)
		bytes[i] = filling == 2 ? random_next(random) : -filling;
	run_on_copy(random, bytes, file->size,
		    textf("%s with %zu bytes of filling %u at %zu", name, length, filling, at));
	free(bytes);
}

static void damage_each(const struct capture *captures, unsigned turns)
{
	uint64_t random = 1;
	unsigned turn = 0;

	for (const struct capture *capture = captures; capture->path; capture++) {
		struct loaded_file file;
		struct error err;

		if (!run_shell("test -d '%s'", capture->path)->status)
			continue;
		if (load_file(capture->path, SIZE_MAX / 2, &file, &err))
			fail_with("%s", err.message);
		for (unsigned i = 0; i < turns * rounds(); i++, turn++) {
			cut(&random, &file, turn, capture->name);
			overwrite(&random, &file, turn, capture->name);
		}
		free(file.bytes);
	}
}

static void our_captures_are_damaged(UNUSED void **state)
{
	damage_each(testdata_captures(), 3);
}

static void further_captures_are_damaged(UNUSED void **state)
{
	damage_each(shared_captures(), 1);
}

static void one_file_of_a_directory_is_cut(UNUSED void **state)
{
	const struct run *run = run_shell(
		"cp -R %s threads && chmod -R u+w threads && head -c 50001 threads/data.2 >x "
		"&& mv x threads/data.2 && \"$PLOCKAN\" report --strict threads",
		testdata("x86-7.3-b/threads.data"));

	assert_status(run, 3);
	assert_contains(run->err, "data.2: offset 0x");
	assert_contains(run->out, "rwsem");
}

static void a_pipe_cut_before_its_formats_is_refused_with_the_place(UNUSED void **state)
{
	for (size_t length = 501; length < 6000; length += 500)
		assert_refused(run_shell("head -c %zu %s | \"$PLOCKAN\" report -", length,
					 testdata("x86-7.3-b/pipe-zstd.data")),
			       "standard input: offset 0x");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(our_captures_are_damaged),
		cmocka_unit_test(further_captures_are_damaged),
		cmocka_unit_test(one_file_of_a_directory_is_cut),
		cmocka_unit_test(a_pipe_cut_before_its_formats_is_refused_with_the_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
