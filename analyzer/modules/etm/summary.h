/*
 * Sums up a capture's CoreSight trace for `plockan etm`. It gives totals for each CPU and thread,
 * and lists where each CPU changed thread.
 */
#ifndef ANALYZER_MODULES_ETM_SUMMARY_H
#define ANALYZER_MODULES_ETM_SUMMARY_H

#include "analyzer/engine/query.h"
#include "analyzer/modules/etm/check.h"
#include "analyzer/modules/etm/losses.h"
#include "formats/base/row_table.h"

struct etm_amount {
	uint64_t bytes, packets, branches;
	uint64_t time; /* in ns if the timestamps convert, and else in their own ticks */
};

struct etm_figures {
	struct etm_amount total, by_level[CS_LEVELS + 1];
};

/* One thread on one CPU. */
struct etm_entry {
	struct etm_entry_key {
		uint32_t tid, instance; /* the idle tasks count as one thread */
		int32_t cpu;
	} key;
	struct etm_who who; /* under its last name there */
	uint64_t last_ns;
	struct etm_figures figures;
};

struct etm_thread {
	struct etm_who who;
	struct etm_figures figures;
	size_t first_entry, entry_count;
};

#define ETM_CONFLICTS_KEPT 10

struct etm_cpu {
	int32_t cpu;
	const struct cs_unit *unit;
	struct etm_figures figures;
	uint64_t unattributed_packets;

	/* In trace order. Without `keeps_changes`, only conflicts: ETM_CONFLICTS_KEPT in all. */
	VEC(struct etm_change) changes;

	/* Private. */
	uint32_t source;
	int64_t last_tid;
	enum etm_join join;
	struct recent_thread *recent;
	struct row_table unchecked; /* the changes that wait to be checked by order */
};

enum etm_check {
	ETM_CHECK_NONE,
	ETM_CHECK_BY_TIME,
	ETM_CHECK_BY_ORDER
};

/* `packets` and `losses` are of the whole trace; the rest is of what the filter selects. */
struct etm_summary {
	const struct etm_sideband *sideband;
	const struct task_filter *filter;
	bool keeps_changes;

	uint64_t packets;
	struct etm_losses losses;
	struct etm_figures figures;
	struct etm_amount unattributed[ETM_DOUBT_COUNT];
	enum etm_check check;
	uint64_t verdicts[ETM_VERDICT_COUNT];

	VEC(struct etm_cpu) cpus;	/* by rising number */
	VEC(struct etm_thread) threads; /* by falling bytes */
	VEC(struct etm_entry) entries;	/* each thread's together, by rising CPU */

	TABLE(struct etm_entry) open_entries; /* private */
};

/* Decodes the whole trace into a summary of which the first three members are set. */
int etm_summarise(struct etm_summary *summary, struct error *err);
void etm_summary_fini(struct etm_summary *summary);

/* The packets that were given to no thread, for any reason. */
struct etm_amount etm_unattributed(const struct etm_summary *summary);

/* Fails if the filter goes by time and the trace has none. */
int etm_check_filter(const struct etm_sideband *sideband, const struct task_filter *filter,
		     struct error *err);

/* Its state is a struct etm_summary, which is empty unless the module found something. */
extern const struct module etm_module;

#endif
