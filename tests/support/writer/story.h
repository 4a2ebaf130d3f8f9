/* A scenario as it is kept until it is encoded. For the writer's own files. */
#ifndef TESTS_SUPPORT_WRITER_STORY_H
#define TESTS_SUPPORT_WRITER_STORY_H

/* The kernel's own header, and not the reader's copy of its numbers. */
#include <linux/perf_event.h>

#include "formats/base/interner.h"
#include "formats/base/table.h"
#include "tests/support/scenario.h"

/* What that header leaves to perf, or is too old to have. */
enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_TRACING_DATA = 66,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_HEADER_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_FIRST_OF_PERF = RECORD_HEADER_ATTR,
};

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define ATTR_FLAG(bit) (UINT64_C(1) << (bit))

#define KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define KERNEL_DATA UINT64_C(0xffffffff83000000)

/* A piece of a record's body, or a field of a sample. */
struct value {
	enum {
		VALUE_NUMBER,
		VALUE_ADDRESS,
		VALUE_BYTES,
	} kind;
	uint32_t size;
	uint32_t field; /* in a sample: its index in the tracepoint */
	uint64_t number;
	const void *bytes;
};

struct stack {
	const uint64_t *frames; /* the kernel's, then the user's */
	uint32_t kernel_depth, user_depth;
};

struct actor {
	int32_t pid, tid;
	int32_t hidden_tid; /* or 0 */
	uint32_t cpu;
	uint64_t cgroup, cookie;
	struct stack stack;
};

struct entry {
	uint64_t time;
	uint32_t type; /* or the bit of a feature */
	uint16_t misc;
	bool is_feature;
	uint32_t event; /* NO_ID for the dummy event */
	struct actor actor;
	uint32_t first_value, value_count;
	const void *trace; /* follows an AUXTRACE record */
	size_t trace_size;
};

struct symbol {
	const char *key; /* the interned name */
	uint64_t address;
	char type; /* as in kallsyms, or 0 if it is not listed there */
};

struct pmu {
	uint32_t type;
	const char *name;
};

struct story {
	struct actor now;
	VEC(struct entry) entries;
	VEC(struct value) values;
	VEC(size_t) features; /* indexes of entries */
	VEC(struct scenario_event *) events;
	VEC(struct pmu) pmus;
	TABLE(struct symbol) symbols;
	uint64_t text_size, data_size;
	bool has_cgroups, has_cookies, has_switches, has_clock;
	VEC(const char *) saved; /* directories */
	struct interner strings;
	struct pool pool;
};

/* scenario.c */
struct entry *last_entry(struct scenario *s);
struct value *add_value(struct scenario *s);
uint32_t event_index(const struct scenario *s, const char *name);

/* symbols.c */
struct stack parse_stack(struct scenario *s, const char *frames);
void emit_kernel_map(struct scenario *s);

/* tracepoint.c */
void encode_payload(const struct scenario *s, const struct entry *sample, struct bytes *out);
void encode_tracing_data(const struct scenario *s, struct bytes *out);

/* record.c. Events are numbered as they were declared, and the dummy event comes last. */
size_t event_count(const struct scenario *s);
const struct scenario_event *event_at(const struct scenario *s, size_t index);
uint32_t attr_size(const struct scenario *s);
void encode_attr(const struct scenario *s, size_t index, struct bytes *out);
void encode_ids(const struct scenario *s, size_t event, struct bytes *out);
void encode_id_index(const struct scenario *s, struct bytes *out);
void encode_body(const struct scenario *s, const struct entry *entry, struct bytes *out);
void encode_entry(const struct scenario *s, const struct entry *entry, struct bytes *out);

/* A record's header, whose size close_record fills in. Returns where it starts. */
size_t open_record(struct bytes *out, uint32_t type, uint16_t misc);
void close_record(struct bytes *out, size_t start);

/* features.c. Returns false, and adds nothing, if the capture lacks the feature. */
#define FEATURE_BITS 256
#define FEATURE_TRACING_DATA 1
bool encode_feature(const struct scenario *s, unsigned bit, struct bytes *out);

/* data.c. `rings` is for a directory, and has one member for each CPU. */
void encode_data(struct scenario *s, struct bytes *out, struct bytes *rings);

#endif
