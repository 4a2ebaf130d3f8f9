/* The encodings that every story is tried in. */
#include "tests/support/writer/story.h"

#define COMMON                                                                                     \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |                   \
	 PERF_SAMPLE_CALLCHAIN)
#define USUAL (COMMON | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_PERIOD)
#define BY_ID (COMMON | PERF_SAMPLE_ID)
#define EVERYTHING                                                                                 \
	(BY_ID | PERF_SAMPLE_ADDR | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD |                   \
	 PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |                     \
	 PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |                      \
	 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR |                 \
	 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX)

const uint64_t SAMPLES_USUAL = USUAL, SAMPLES_BY_ID = BY_ID, SAMPLES_WITH_EVERYTHING = EVERYTHING;

const struct layout layouts[LAYOUT_COUNT] = {
	{ .name = "usual" },
	{ .name = "by id, in rounds",
	  .sample_type = BY_ID,
	  .attr_size = 112,
	  .order = ORDER_ROUNDS },
	{ .name = "every field", .sample_type = EVERYTHING, .attr_size = 144 },
	{ .name = "big-endian", .big_endian = true, .order = ORDER_NO_ROUNDS },
	{ .name = "32-bit", .narrow = true, .sample_type = BY_ID | PERF_SAMPLE_PERIOD },
	{ .name = "compressed pipe",
	  .container = CONTAINER_PIPE,
	  .compression = COMPRESSION_NEW,
	  .order = ORDER_ROUNDS },
};
