/*
 * libFuzzer's entry points. FUZZ_TARGET names the target. Without it, this writes the seeds to
 * ./seeds, from the captures under PLOCKAN_SOURCE, and lists the targets.
 */
#include <stdio.h>

#include "tests/fuzz/targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

const char *__lsan_default_suppressions(void); /* NOLINT(*-reserved-identifier,cert-dcl*) */

/* libtraceevent keeps a token or two of a format that it refuses. */
const char *__lsan_default_suppressions(void) /* NOLINT(*-reserved-identifier,cert-dcl*) */
{
	return "leak:libtraceevent";
}

static const struct fuzz_target *target;

static _Noreturn void prepare(void)
{
	const char *source = getenv("PLOCKAN_SOURCE");
	char *testdata = xasprintf("%s/testdata", source ? source : ".");

	fuzz_write_seeds(testdata, "seeds");
	free(testdata);
	for (target = fuzz_targets; target->name; target++)
		puts(target->name);
	exit(0);
}

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
	const char *name = getenv("FUZZ_TARGET");

	if (!name)
		prepare();
	for (target = fuzz_targets; target->name; target++)
		if (!strcmp(target->name, name))
			return 0;
	fprintf(stderr, "there is no fuzz target called %s\n", name);
	exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	target->run(bytes, size);
	return 0;
}
