/*
 * Finds waits for user-space locks. Each futex system call that may sleep is a wait, from its entry
 * to its return. A call that a signal interrupted and the kernel restarted counts as one wait.
 */
#ifndef ANALYZER_MODULES_FUTEX_FUTEX_H
#define ANALYZER_MODULES_FUTEX_FUTEX_H

#include "analyzer/engine/query.h"

extern const struct module futex_module;

#endif
