/*
 * Logs which thread ran on each CPU and when, so that trace can be matched to threads after the
 * pass. Each entry is a turn: one unbroken stretch of one thread on one CPU.
 */
#ifndef ANALYZER_MODULES_ETM_SWITCH_LOG_H
#define ANALYZER_MODULES_ETM_SWITCH_LOG_H

#include "formats/base/spill.h"

struct logged_slice {
	uint64_t start_ns, end_ns;
	uint32_t thread;
	bool is_cut; /* nothing is known of the time that follows it */
};

/* Some of one CPU's turns. They are in time order, and do not overlap. */
struct turn_list {
	struct cpu_log *log;
	size_t first, count;
};

/* Start one as { .spill = spill }. Only a few pages of each CPU stay in memory. */
struct switch_log {
	struct spill *spill;
	VEC(struct cpu_log) cpus;
};

void switch_log_fini(struct switch_log *log);

/* Ignores a turn with no CPU. */
void switch_log_add(struct switch_log *log, int32_t cpu, struct logged_slice turn);

/* Valid until the next switch_log_add. */
struct turn_list switch_log_of(const struct switch_log *log, int32_t cpu);

struct logged_slice turn_get(struct turn_list turns, size_t index);

/* A CPU's turns that overlap a span of time, whose ends are included. */
struct turn_list turns_within(const struct switch_log *log, int32_t cpu, uint64_t start_ns,
			      uint64_t end_ns);

/* The turn at a moment. If there is none, its thread is NO_ID. */
struct logged_slice turn_at(const struct switch_log *log, int32_t cpu, uint64_t time_ns);

#endif
