/*
 * What test programs share: cmocka, running plockan, reading its JSON, and finding captures. A
 * test program starts in an empty scratch directory. Nothing returned here is the caller's to free.
 */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <jansson.h>

#include "tests/support/bytes.h"

/* Fails the test. Unlike cmocka's fail_msg, it is known not to return. */
_Noreturn void fail_with(const char *format, ...) PRINTF_LIKE(1);

/* Ends the test as skipped, and has `make check` list the reason. */
_Noreturn void skip_because(const char *format, ...) PRINTF_LIKE(1);

/* Skips the test unless the program is on the PATH. */
void needs_program(const char *name);

/* A formatted string that lasts until the program ends. */
const char *textf(const char *format, ...) PRINTF_LIKE(1);

void assert_contains(const char *text, const char *part);
void assert_lacks(const char *text, const char *part);

/*
 * Running. The line goes to sh, so it can quote, redirect and pipe. A result, and its JSON, last
 * for the next RUNS_KEPT runs. A run that takes a minute of CPU time is killed.
 */
#define RUNS_KEPT 64

struct run {
	const char *command;
	int status; /* 128 and the signal, if one ended it */
	const char *out, *err;
	size_t out_size;
};

/* Any command line, in which "$PLOCKAN" is the program. */
const struct run *run_shell(const char *format, ...) PRINTF_LIKE(1);

/* plockan with these arguments. */
const struct run *run_plockan(const char *format, ...) PRINTF_LIKE(1);

/* These two expect status 0, and return standard output. The second adds "--format json". */
const char *plockan_text(const char *format, ...) PRINTF_LIKE(1);
json_t *plockan_json(const char *format, ...) PRINTF_LIKE(1);

/* A run's standard output, which must be valid JSON without repeated keys. */
json_t *json_of(const struct run *run);

void assert_status(const struct run *run, int status);

/* Expects status 2, no output, and one line on standard error, which contains `part`. */
void assert_refused(const struct run *run, const char *part);

/*
 * Reading JSON by a path such as "rows[%d].callers[0].name"; "." is the value itself. All but
 * value_at fail the test unless there is a value of their kind.
 */
json_t *value_at(json_t *root, const char *path, ...) PRINTF_LIKE(2); /* NULL if there is none */
int64_t int_at(json_t *root, const char *path, ...) PRINTF_LIKE(2);
double real_at(json_t *root, const char *path, ...) PRINTF_LIKE(2);
const char *text_at(json_t *root, const char *path, ...) PRINTF_LIKE(2);
bool bool_at(json_t *root, const char *path, ...) PRINTF_LIKE(2);
size_t count_at(json_t *root, const char *path, ...) PRINTF_LIKE(2); /* of an array or object */
bool null_at(json_t *root, const char *path, ...) PRINTF_LIKE(2);    /* any value will do */

/*
 * The first object in the array at `path` whose `key` reads as the text: a string's own, or a
 * number's, true, false or null as JSON spells it. find_row gives NULL if there is none, and
 * row_where fails the test.
 *
 *	row_where(report, "rows", "tid", "%d", 101)
 */
json_t *find_row(json_t *root, const char *path, const char *key, const char *format, ...)
	PRINTF_LIKE(4);
json_t *row_where(json_t *root, const char *path, const char *key, const char *format, ...)
	PRINTF_LIKE(4);

/* The sum of `key` over the array at `path`. */
int64_t sum_of(json_t *root, const char *path, const char *key);

/*
 * Finding captures.
 */

/* The path of a file of the source tree. */
const char *source_path(const char *name);

/* The path of testdata/NAME, or of NAME.zst if that is how it is kept. It must exist. */
const char *testdata(const char *name);

/* The path of NAME under $PLOCKAN_SHARED, such as "captures/x86-6.1". Skips the test if absent. */
const char *shared_path(const char *name);

struct capture {
	const char *path;
	const char *name;  /* "x86-6.1/mmap" */
	const char *waits; /* the path of its .waits.tsv, or NULL */
};

/*
 * The captures in testdata/, or those under $PLOCKAN_SHARED/captures, and then one whose
 * path is NULL. The second skips the test when there are none.
 */
const struct capture *testdata_captures(void);
const struct capture *shared_captures(void);

#endif
