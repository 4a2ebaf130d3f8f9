/*
 * Keeps the locks of one call stack in one class. poll() takes the wait queue of whatever it polls,
 * so its stack names a lock only as a wait_queue_head.lock. If other stacks show that some locks of
 * that stack belong to sockets, and none to anything else, the rest join the class
 * socket_wait_queue. Each keeps its own name, which claims no more than its stacks show.
 */
#ifndef ANALYZER_NAMING_KINDS_H
#define ANALYZER_NAMING_KINDS_H

#include "analyzer/naming/verdicts.h"

/* For locks that have their names. */
void classify_by_kind(struct profile *profile, const struct rules *rules,
		      const struct verdict *verdicts);

#endif
