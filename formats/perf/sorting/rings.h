/*
 * Works out up to what time a file is complete, and where records are missing from it. It does so
 * by following how perf emptied the kernel's ring buffers into the file. perf copies out each ring
 * in turn, which is here called a drain, and then writes a FINISHED_ROUND record.
 */
#ifndef FORMATS_PERF_SORTING_RINGS_H
#define FORMATS_PERF_SORTING_RINGS_H

#include "formats/perf/sorting/segment.h"

struct gap_list {
	struct perf_gap *items;
	size_t count, capacity;
};

/* Start one as { .capture = capture, .gaps = gaps }. */
struct rings {
	const struct capture *capture;
	struct gap_list *gaps; /* where each is added as it is found */

	/* Private. */
	TABLE(struct ring) all;
	VEC(uint32_t) drained; /* in this round */
	uint32_t present;      /* plus one */
	uint32_t largest_record;
	uint64_t most_bytes[2]; /* in one drain, of a forward ring and of a backward one */
	uint64_t newest_ns, last_round_newest_ns; /* in this round so far, and in the one before */
	uint64_t settled_ns, settled_before_ns;
	bool has_init, has_rounds, is_unsorted, is_compressed, is_cut;
};

void rings_fini(struct rings *rings);

/* Returns a time before which, by the file's rounds, no further record or gap starts; or 0. */
uint64_t rings_follow(struct rings *rings, const struct segment *segment);

/* At the file's end. Returns true if only its unfinished round shows that it was cut. */
bool rings_end(struct rings *rings, bool is_only_file);

/*
 * For a loss that no LOST record placed, which a ring that stays full to the end has. The first
 * returns false if it finds no such ring. The second then blames them all.
 */
bool rings_blame_full(struct rings *rings);
void rings_blame_all(struct rings *rings);

#endif
