/* Runs another program, such as perf, and waits for it to exit. */
#ifndef ANALYZER_CLI_RECORD_CHILD_H
#define ANALYZER_CLI_RECORD_CHILD_H

#include "formats/base/error.h"
#include <sys/types.h>

/* Whether execvp would find it. */
bool program_exists(const char *name);

/* Work to do again and again while a child runs. `look` returns how many ns to pause. */
struct chore {
	uint64_t (*look)(void *context, pid_t child);
	void *context;
};

/*
 * `chore` may be NULL. Gives the status as waitpid does. A signal that asks plockan to stop goes to
 * the child instead, so that plockan can finish after it. A `silent` child's output is thrown away.
 */
int child_run(char *const *argv, bool silent, const struct chore *chore, int *status,
	      struct error *err);

#endif
