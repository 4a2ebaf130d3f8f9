/* Reads the stacks at which tasks leave their CPUs, from sched_switch samples with call chains. */
#ifndef ANALYZER_MODULES_SCHEDULER_SWITCH_STACKS_H
#define ANALYZER_MODULES_SCHEDULER_SWITCH_STACKS_H

#include "analyzer/engine/pass.h"

bool switch_stacks_are_recorded(const struct pass *pass);

/* If they are, has each sched_switch event fed to a handler. */
void switch_stacks_listen(struct pass *pass, event_handler *handler, void *state);

struct switch_stack {
	uint32_t thread, stack;
};

/* For that handler. False if it is the idle task that leaves, or a dead one. */
bool switch_stack_read(struct pass *pass, const struct event *event, struct switch_stack *left);

#endif
