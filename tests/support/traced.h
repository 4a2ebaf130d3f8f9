/* Generates the ETMv4 trace of a real arm64 program, from the path that qemu saw it take. */
#ifndef TESTS_SUPPORT_TRACED_H
#define TESTS_SUPPORT_TRACED_H

#include "tests/support/etm.h"

enum traced_kind {
	TRACED_PLAIN,
	TRACED_CONDITIONAL,
	TRACED_JUMP,
	TRACED_CALL,
	TRACED_RETURN,
};

struct traced_instruction {
	uint64_t address;
	const char *function; /* by qemu */
	enum traced_kind kind;
	bool is_indirect;
};

struct traced {
	char path[16], build_id[41];
	struct scenario_map code;
	VEC(struct traced_instruction) ran;
	struct bytes log;
};

/* Reads what traced.sh left in the current directory. The struct must stay where it is. */
void traced_read(struct traced *program, int variant);
void traced_fini(struct traced *program);

/* The records of a process that starts to run it. That becomes the current task. */
void emit_traced_process(struct scenario *s, uint64_t time, const struct traced *program, int pid);

/* The packets for the instructions from `first` up to `end`. */
void traced_run(struct bytes *trace, const struct traced *program, size_t first, size_t end);

/* As in trace of user space alone: it starts at an instruction, and an exception ends it. */
void traced_resume(struct bytes *trace, const struct traced *program, size_t next, int tid);
void traced_interrupt(struct bytes *trace, const struct traced *program, size_t next);

#endif
