/* Runs another program to its end. */
#ifndef ANALYZER_CLI_RECORD_CHILD_H
#define ANALYZER_CLI_RECORD_CHILD_H

#include "formats/base/error.h"

/* Whether execvp would find it. */
bool program_exists(const char *name);

/*
 * Gives the status as waitpid does. A signal that asks plockan to stop goes to the child instead,
 * so that plockan can finish after it. A `silent` child's output is thrown away.
 */
int child_run(char *const *argv, bool silent, int *status, struct error *err);

#endif
