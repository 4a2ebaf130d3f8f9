/*
 * Most of a capture of locks is a spinner's begin with its end right behind it, over and over. Such
 * pairs can be folded as they are read. Then their bytes need not be kept, and a whole streak of
 * them is put in order as one record.
 *
 * A PERF_RECORD_PAIRS has the time and offset of its first sample, the size of all, and their CPU.
 * Its pairs follow one another in time. Each is newer than all that its CPU wrote before it, so
 * nothing happened there between its two samples.
 */
#ifndef FORMATS_PERF_SORTING_PAIRS_H
#define FORMATS_PERF_SORTING_PAIRS_H

#include "formats/perf/records/record.h"

/* Both payloads of a pair are laid out so. */
enum {
	PAIR_TASK_AT = 4,   /* common_pid. If the sample's tid is 0, this is too. */
	PAIR_KEY_AT = 8,    /* a u64 that is the same in both */
	PAIR_VALUE_AT = 16, /* a u32 that is 0 in the second */
	PAIR_PAYLOAD_SIZE = 20
};

/* Which two tracepoint samples of one task and CPU are a pair. */
struct pair_rule {
	uint16_t first_event, second_event;
	uint32_t value_mask, masked_value; /* of the first */
	uint64_t samples_left_whole;	   /* at the start of each file */
};

/* What pairs have in common, kept once until the reader is rewound or freed. */
struct pair_site {
	uint64_t key;
	uint32_t value;
	uint32_t depth;
	void *mark;	   /* for whoever takes the records; NULL at first */
	uint64_t frames[]; /* the kernel's, of the first sample */
};

struct pair {
	uint64_t begin_ns, end_ns;
	struct pair_site *site;
	int32_t pid, tid;
};

#define STREAK_MAX 64 /* pairs in one record */

/* How many of the file's records a record stands for. */
static inline unsigned records_in_file(const struct perf_record *record)
{
	return record->type == PERF_RECORD_PAIRS ? 2 * record->pair_count : 1;
}

#endif
