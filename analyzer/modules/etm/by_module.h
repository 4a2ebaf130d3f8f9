/*
 * Divides each thread's trace among programs, libraries and the kernel, without needing their
 * files. A packet counts for the module that holds the last address before it. That works because a
 * branch from one module to another is nearly always indirect, and the trace gives the address of
 * an indirect branch.
 */
#ifndef ANALYZER_MODULES_ETM_BY_MODULE_H
#define ANALYZER_MODULES_ETM_BY_MODULE_H

#include "analyzer/modules/etm/who.h"

struct etm_module_row {
	struct etm_module_key {
		int64_t tid;
		uint64_t instance;
		uint64_t module; /* numbers them in the order of first sight */
	} key;
	struct etm_who who;
	const char *module; /* NULL where no address has come yet */
	uint64_t bytes, branches, thread_branches;
};

/* By thread, then module; most branches first. A zeroed one is empty. */
struct etm_module_rows {
	struct etm_module_row *items;
	size_t count, capacity;
};

/* Release the result with vec_fini. */
int etm_count_modules(const struct etm_sideband *sideband, const struct task_filter *filter,
		      struct etm_module_rows *rows, struct error *err);

#endif
