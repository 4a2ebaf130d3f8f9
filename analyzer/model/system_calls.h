/* Tells from a kernel stack which system call it is in. */
#ifndef ANALYZER_MODEL_SYSTEM_CALLS_H
#define ANALYZER_MODEL_SYSTEM_CALLS_H

#include "analyzer/model/profile.h"

/* Its name, or NULL. What an interrupt interrupted does not count. */
const char *system_call_of(const struct profile *profile, const struct stack *stack);

/* Whether its first argument is the descriptor of the one file or socket that it works on. */
bool system_call_takes_descriptor(const char *name);

#endif
