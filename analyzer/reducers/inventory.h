/* What a capture's side records add to its header: build IDs, and hardware trace. */
#ifndef ANALYZER_REDUCERS_INVENTORY_H
#define ANALYZER_REDUCERS_INVENTORY_H

#include "analyzer/pass.h"

enum {
	TRACE_KIND_CORESIGHT = 3
};

struct identified_file {
	struct {
		const char *path, *build_id; /* the second in hex; both belong to the pass */
	} key;
};

struct inventory {
	struct pass *pass;
	TABLE(struct identified_file) files;
	uint32_t trace_kind; /* of AUXTRACE_INFO; 0 if there is none */
	uint64_t trace_bytes;
};

/* Its state is a struct inventory. */
extern const struct reducer reducer_inventory;

/* Such as "CoreSight"; NULL for a kind that is not known. */
const char *trace_kind_name(uint32_t kind);

#endif
