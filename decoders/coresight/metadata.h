/*
 * Parses the AUXTRACE_INFO record of a CoreSight capture. It describes the trace unit of each CPU
 * that was to be traced.
 */
#ifndef DECODERS_CORESIGHT_METADATA_H
#define DECODERS_CORESIGHT_METADATA_H

#include "decoders/coresight/unit.h"
#include "formats/base/cursor.h"
#include "formats/base/vec.h"

struct cs_cpu {
	int32_t cpu;
	struct cs_unit unit;
	bool stamps_virtual_counter; /* its timestamps count what perf's clock is made from */
};

struct cs_metadata {
	uint64_t version;
	bool snapshot;
	VEC(struct cs_cpu) cpus; /* at least one */
	uint32_t unknown_units;	 /* blocks of a kind newer than we know */
};

/* Reads versions 0 to 2, as perf and simpleperf write them, into a zeroed struct. */
int cs_metadata_parse(struct cursor words, struct cs_metadata *metadata, struct error *err);
void cs_metadata_fini(struct cs_metadata *metadata);

#endif
