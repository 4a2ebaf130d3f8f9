/* The turns that threads had on each CPU, kept so that trace can be looked up in them later. */
#ifndef ANALYZER_MODULES_ETM_SWITCH_LOG_H
#define ANALYZER_MODULES_ETM_SWITCH_LOG_H

#include "formats/base/vec.h"

struct logged_turn {
	uint64_t start_ns, end_ns;
	uint32_t thread;
	bool is_cut; /* nothing is known of the time that follows it */
};

/* One CPU's turns. They are in time order, and do not overlap. */
struct turn_list {
	const struct logged_turn *items;
	size_t count;
};

/* A zeroed one is empty. */
struct switch_log {
	VEC(struct cpu_log) cpus;
};

void switch_log_fini(struct switch_log *log);

/* Ignores a turn with no CPU. */
void switch_log_add(struct switch_log *log, int32_t cpu, struct logged_turn turn);

/* Valid until the next switch_log_add. */
struct turn_list switch_log_of(const struct switch_log *log, int32_t cpu);

/* The turns that overlap a span of time, whose ends are included. */
struct turn_list turns_within(struct turn_list turns, uint64_t start_ns, uint64_t end_ns);

/* The turn at a moment, or NULL. */
const struct logged_turn *turn_at(struct turn_list turns, uint64_t time_ns);

#endif
