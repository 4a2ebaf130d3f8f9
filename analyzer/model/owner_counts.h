/*
 * Counts how much each process waited, in the wait groups that cover several processes. Naming uses
 * these counts to tell which process a lock such as an mmap_lock belongs to. Which groups it will
 * need is known only after the pass. So all are counted, and the counts can go to a temporary file.
 */
#ifndef ANALYZER_MODEL_OWNER_COUNTS_H
#define ANALYZER_MODEL_OWNER_COUNTS_H

#include "formats/base/row_table.h"

/* A group and a process may have several of these, which add up. */
struct owner_count {
	uint32_t group, process;
	uint64_t count, total_ns;
};

#define RECENT_OWNER_COUNTS 2048

struct owner_counts {
	struct row_table rows; /* of struct owner_count; whole after owner_counts_flush */
	struct spill spill;
	struct owner_count recent[RECENT_OWNER_COUNTS];
};

struct owner_counts *owner_counts_new(void);
void owner_counts_free(struct owner_counts *counts);

void owner_counts_add(struct owner_counts *counts, const struct owner_count *part);
void owner_counts_flush(struct owner_counts *counts);

#endif
