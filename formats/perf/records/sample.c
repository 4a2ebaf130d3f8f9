#include "formats/perf/records/sample.h"

#define WORD sizeof(uint64_t)

enum {
	READ_TIME_ENABLED = 1 << 0,
	READ_TIME_RUNNING = 1 << 1,
	READ_ID = 1 << 2,
	READ_GROUP = 1 << 3,
	READ_LOST = 1 << 4,

	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	BRANCH_ENTRY_WORDS = 3,

	REGS_ABI_SIMD = 4,
};

static int skip_items(struct cursor *c, uint64_t count, uint64_t words_each, struct error *err)
{
	if (words_each && count > cursor_left(c) / WORD / words_each)
		return cursor_fail(c, err, "a list of %" PRIu64 " entries overruns its sample",
				   count);
	return cursor_skip(c, count * words_each * WORD, err);
}

int sample_skip_read(struct cursor *c, uint64_t read_format, struct error *err)
{
	unsigned times =
		__builtin_popcountll(read_format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
	unsigned each = 1 + __builtin_popcountll(read_format & (READ_ID | READ_LOST));
	uint64_t count = 1;

	if (read_format & READ_GROUP && cursor_u64(c, &count, err))
		return -1;
	return cursor_skip(c, times * WORD, err) ? -1 : skip_items(c, count, each, err);
}

struct word_field {
	uint32_t bits;	 /* it is there if sample_type has one of these */
	uint64_t *value; /* or NULL to step over it */
};

static int read_words(struct cursor *c, uint64_t sample_type, const struct word_field *fields,
		      size_t count, struct error *err)
{
	uint64_t unused;

	for (size_t i = 0; i < count; i++)
		if (sample_type & fields[i].bits &&
		    cursor_u64(c, fields[i].value ? fields[i].value : &unused, err))
			return -1;
	return 0;
}

static int read_head(struct cursor *c, const struct perf_attr *attr, struct perf_sample *sample,
		     struct error *err)
{
	const struct word_field fields[] = {
		{ PERF_SAMPLE_IDENTIFIER, &sample->id },
		{ PERF_SAMPLE_IP, &sample->ip },
		{ PERF_SAMPLE_TID, NULL },
		{ PERF_SAMPLE_TIME, NULL },
		{ PERF_SAMPLE_ADDR, &sample->addr },
		{ PERF_SAMPLE_ID, &sample->id },
		{ PERF_SAMPLE_STREAM_ID, NULL },
		{ PERF_SAMPLE_CPU, NULL },
		{ PERF_SAMPLE_PERIOD, &sample->period },
	};
	uint64_t type = attr->sample_type, depth;
	uint32_t raw_size;

	if (read_words(c, type, fields, ARRAY_SIZE(fields), err))
		return -1;
	if (type & PERF_SAMPLE_READ && sample_skip_read(c, attr->read_format, err))
		return -1;
	if (type & PERF_SAMPLE_CALLCHAIN &&
	    (cursor_u64(c, &depth, err) || skip_items(c, depth, 1, err)))
		return -1;
	if (type & PERF_SAMPLE_RAW &&
	    (cursor_u32(c, &raw_size, err) || cursor_skip(c, raw_size, err)))
		return -1;
	return 0;
}

/*
 * With no stack at hand the kernel writes a lone count of 0, and with an empty one it adds the
 * index. Nothing tells them apart; like perf, this expects the index wherever it would fit.
 */
static int skip_branches(struct cursor *c, const struct perf_attr *attr, struct error *err)
{
	uint64_t count;

	if (cursor_u64(c, &count, err))
		return -1;
	if (attr->branch_sample_type & BRANCH_HW_INDEX && (count || cursor_left(c)) &&
	    cursor_skip(c, WORD, err))
		return -1;
	return skip_items(c, count,
			  BRANCH_ENTRY_WORDS + !!(attr->branch_sample_type & BRANCH_COUNTERS), err);
}

static int read_registers(struct cursor *c, uint64_t mask, uint64_t *abi, struct cursor *registers,
			  struct error *err)
{
	uint64_t vectors, vector_words, predicates, predicate_words;

	if (cursor_u64(c, abi, err))
		return -1;
	if (*abi && cursor_slice(c, __builtin_popcountll(mask) * WORD, registers, err))
		return -1;
	if (!(*abi & REGS_ABI_SIMD))
		return 0;
	if (cursor_u64(c, &vectors, err) || cursor_u64(c, &vector_words, err) ||
	    cursor_u64(c, &predicates, err) || cursor_u64(c, &predicate_words, err) ||
	    skip_items(c, vectors, vector_words, err))
		return -1;
	return skip_items(c, predicates, predicate_words, err);
}

static int read_user_stack(struct cursor *c, struct cursor *stack, struct error *err)
{
	uint64_t size, used;

	if (cursor_u64(c, &size, err))
		return -1;
	if (!size)
		return 0;
	if (cursor_slice(c, size, stack, err) || cursor_u64(c, &used, err))
		return -1;
	stack->left = MIN(stack->left, used);
	return 0;
}

static int read_tail(struct cursor *c, const struct perf_attr *attr, struct perf_sample *sample,
		     struct error *err)
{
	const struct word_field before_registers[] = {
		{ PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, &sample->weight },
		{ PERF_SAMPLE_DATA_SRC, &sample->data_src },
		{ PERF_SAMPLE_TRANSACTION, NULL },
	};
	const struct word_field after_registers[] = {
		{ PERF_SAMPLE_PHYS_ADDR, &sample->phys_addr },
		{ PERF_SAMPLE_CGROUP, &sample->cgroup },
	};
	uint64_t type = attr->sample_type, abi;
	struct cursor unused;

	if (read_words(c, type, before_registers, ARRAY_SIZE(before_registers), err))
		return -1;
	if (type & PERF_SAMPLE_REGS_INTR &&
	    read_registers(c, attr->sample_regs_intr, &abi, &unused, err))
		return -1;
	return read_words(c, type, after_registers, ARRAY_SIZE(after_registers), err);
}

int perf_sample_parse(const struct perf_meta *meta, const struct perf_record *record,
		      struct perf_sample *sample, struct error *err)
{
	struct cursor c = cursor_over(record->bytes, record->size, record->file_offset, meta->swap);

	*sample = (struct perf_sample){ 0 };
	if (record->type != PERF_RECORD_SAMPLE || record->event >= meta->events.count)
		return cursor_fail(&c, err, "the record is not a sample of a known event");

	const struct perf_attr *attr = &meta->events.items[record->event]->attr;
	uint64_t type = attr->sample_type;

	if (!(attr->flags & PERF_ATTR_FREQ))
		sample->period = attr->sample_period;
	if (cursor_skip(&c, PERF_RECORD_HEADER_SIZE, err) || read_head(&c, attr, sample, err))
		return -1;
	if (type & PERF_SAMPLE_BRANCH_STACK && skip_branches(&c, attr, err))
		return -1;
	if (type & PERF_SAMPLE_REGS_USER &&
	    read_registers(&c, attr->sample_regs_user, &sample->user_regs_abi, &sample->user_regs,
			   err))
		return -1;
	if (type & PERF_SAMPLE_STACK_USER && read_user_stack(&c, &sample->user_stack, err))
		return -1;
	return read_tail(&c, attr, sample, err);
}

#define REGS_ABI_64 2

/* A tracepoint's sample mostly has little after its payload, and that is found without a parse. */
#define RARE_AFTER_PAYLOAD                                                                         \
	(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT |                  \
	 PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION |              \
	 PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR)

static uint64_t word_at(const struct perf_meta *meta, const struct perf_record *record, size_t at)
{
	return at + WORD <= record->size ? load_u64(record->bytes + at, meta->swap) : 0;
}

static size_t count_registers(uint64_t mask)
{
	size_t count = 0;

	for (; mask; mask &= mask - 1)
		count++;
	return count;
}

uint64_t perf_sample_cgroup(const struct perf_meta *meta, const struct perf_record *record)
{
	const struct perf_attr *attr = &meta->events.items[record->event]->attr;
	uint64_t type = attr->sample_type;
	size_t at = record->raw_offset + record->raw_size;
	struct perf_sample sample;
	struct error unused;

	if (!(type & PERF_SAMPLE_CGROUP))
		return 0;
	if (type & PERF_SAMPLE_RAW && !(type & RARE_AFTER_PAYLOAD)) {
		if (!(type & PERF_SAMPLE_REGS_USER))
			return word_at(meta, record, at);

		uint64_t abi = word_at(meta, record, at);
		size_t registers = abi ? count_registers(attr->sample_regs_user) : 0;

		if (!(abi & REGS_ABI_SIMD))
			return word_at(meta, record, at + (1 + registers) * WORD);
	}
	return perf_sample_parse(meta, record, &sample, &unused) ? 0 : sample.cgroup;
}

bool perf_sample_user_register(const struct perf_meta *meta, const struct perf_record *record,
			       uint64_t bit, uint64_t *value)
{
	const struct perf_attr *attr = &meta->events.items[record->event]->attr;
	size_t at = record->raw_offset + record->raw_size;
	size_t offset = count_registers(attr->sample_regs_user & (bit - 1)) * WORD;
	struct perf_sample sample;
	struct error unused;

	if (!(attr->sample_type & PERF_SAMPLE_REGS_USER) || !(attr->sample_regs_user & bit))
		return false;
	if (attr->sample_type & PERF_SAMPLE_RAW &&
	    !(attr->sample_type & PERF_SAMPLE_BRANCH_STACK)) {
		*value = word_at(meta, record, at + WORD + offset);
		return word_at(meta, record, at) == REGS_ABI_64 &&
		       at + 2 * WORD + offset <= record->size;
	}
	return !perf_sample_parse(meta, record, &sample, &unused) &&
	       sample.user_regs_abi == REGS_ABI_64 &&
	       !cursor_skip(&sample.user_regs, offset, &unused) &&
	       !cursor_u64(&sample.user_regs, value, &unused);
}
