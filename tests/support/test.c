/* Failing, skipping, and checks on text. */
#include "tests/support/test.h"

#include <stdio.h>

#include "formats/base/interner.h"

/* Enough of a long output to see what went wrong. */
#define SHOWN 4000

void fail_with(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("# ");
	vprintf(format, args);
	printf("\n");
	va_end(args);
	fflush(stdout);
	fail();
	abort();
}

void skip_because(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("# skipped: ");
	vprintf(format, args);
	printf("\n");
	va_end(args);
	fflush(stdout);
	skip();
	abort();
}

void needs_program(const char *name)
{
	if (run_shell("command -v '%s'", name)->status)
		skip_because("%s is not installed", name);
}

const char *textf(const char *format, ...)
{
	static struct interner texts;
	const char *kept;
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	kept = intern_string(&texts, text);
	free(text);
	return kept;
}

void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_with("\"%s\" is missing from:\n%.*s", part, SHOWN, text);
}

void assert_lacks(const char *text, const char *part)
{
	if (strstr(text, part))
		fail_with("\"%s\" should not be in:\n%.*s", part, SHOWN, text);
}
