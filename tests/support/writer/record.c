/* Encodes attrs, and the records whose shape they decide. */
#include "tests/support/writer/story.h"

#include <time.h>

#define FIRST_ID 11
#define REGISTER_MASK 0x23 /* on x86: ax, bx and di */
#define READ_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_ID)

/* What fields that no story sets hold, so that a reader which is out of step shows it. */
#define FILLER UINT64_C(0x5a5a5a5a5a5a5a5a)

enum {
	FLAG_INHERIT = 1,
	FLAG_MMAP = 8,
	FLAG_COMM = 9,
	FLAG_TASK = 13,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_MMAP2 = 23,
	FLAG_COMM_EXEC = 24,
	FLAG_USE_CLOCKID = 25,
	FLAG_CONTEXT_SWITCH = 26,
	FLAG_WRITE_BACKWARD = 27,
	FLAG_DEFER_CALLCHAIN = 38,
};

static const struct scenario_event dummy = {
	.name = "dummy",
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_DUMMY,
	.flags = ATTR_FLAG(FLAG_MMAP) | ATTR_FLAG(FLAG_COMM) | ATTR_FLAG(FLAG_TASK) |
		 ATTR_FLAG(FLAG_MMAP2) | ATTR_FLAG(FLAG_COMM_EXEC),
};

size_t event_count(const struct scenario *s)
{
	return s->story->events.count + 1;
}

const struct scenario_event *event_at(const struct scenario *s, size_t index)
{
	return index < s->story->events.count ? s->story->events.items[index] : &dummy;
}

static uint64_t event_id(const struct scenario *s, size_t event, unsigned cpu)
{
	return FIRST_ID + MIN(event, s->story->events.count) * s->cpus + cpu;
}

static uint64_t sample_type(const struct scenario *s, const struct scenario_event *event)
{
	uint64_t type = s->layout.sample_type ? s->layout.sample_type : SAMPLES_USUAL;

	if (event->tracepoint)
		type |= PERF_SAMPLE_RAW;
	if (s->story->has_cgroups)
		type |= PERF_SAMPLE_CGROUP;
	return type & ~event->left_out;
}

static uint64_t attr_flags(const struct scenario *s, const struct scenario_event *event)
{
	uint64_t flags = event->flags | ATTR_FLAG(FLAG_SAMPLE_ID_ALL);

	if (!s->follows_one_task)
		flags |= ATTR_FLAG(FLAG_INHERIT);
	if (event == &dummy && s->story->has_switches)
		flags |= ATTR_FLAG(FLAG_CONTEXT_SWITCH);
	if (s->story->has_clock)
		flags |= ATTR_FLAG(FLAG_USE_CLOCKID);
	if (s->layout.order == ORDER_OVERWRITE)
		flags |= ATTR_FLAG(FLAG_WRITE_BACKWARD);
	if (s->story->has_cookies)
		flags |= ATTR_FLAG(FLAG_DEFER_CALLCHAIN);
	return flags;
}

/* A big-endian compiler allots bit fields from the top of each byte. */
static void encode_flags(uint64_t flags, struct bytes *out)
{
	uint8_t field[8] = { 0 };

	for (unsigned i = 0; i < 64; i++)
		if (flags >> i & 1)
			field[i / 8] |= out->big_endian ? 0x80 >> i % 8 : 1 << i % 8;
	bytes_add(out, field, sizeof(field));
}

uint32_t attr_size(const struct scenario *s)
{
	return s->layout.attr_size ? s->layout.attr_size : 128;
}

void encode_attr(const struct scenario *s, size_t index, struct bytes *out)
{
	const struct scenario_event *event = event_at(s, index);
	uint64_t type = sample_type(s, event);
	size_t start = out->count;

	bytes_u32(out, event->type);
	bytes_u32(out, attr_size(s));
	bytes_u64(out, event->config);
	bytes_u64(out, 1); /* sample_period */
	bytes_u64(out, type);
	bytes_u64(out, READ_FORMAT);
	encode_flags(attr_flags(s, event), out);
	bytes_u64(out, 0); /* wakeup_events, bp_type */
	bytes_u64(out, event->config1);
	bytes_u64(out, event->config2);
	bytes_u64(out, type & PERF_SAMPLE_BRANCH_STACK ? PERF_SAMPLE_BRANCH_ANY : 0);
	bytes_u64(out, type & PERF_SAMPLE_REGS_USER ? REGISTER_MASK : 0);
	bytes_u32(out, type & PERF_SAMPLE_STACK_USER ? 64 : 0);
	bytes_u32(out, s->story->has_clock ? CLOCK_MONOTONIC : 0);
	bytes_u64(out, type & PERF_SAMPLE_REGS_INTR ? REGISTER_MASK : 0);
	bytes_zeros(out, attr_size(s));
	out->count = start + attr_size(s);
}

void encode_ids(const struct scenario *s, size_t event, struct bytes *out)
{
	for (unsigned cpu = 0; cpu < s->cpus; cpu++)
		bytes_u64(out, event_id(s, event, cpu));
}

size_t open_record(struct bytes *out, uint32_t type, uint16_t misc)
{
	size_t start = out->count;

	bytes_u32(out, type);
	bytes_u16(out, misc);
	bytes_u16(out, 0);
	return start;
}

void close_record(struct bytes *out, size_t start)
{
	if (out->count - start > UINT16_MAX)
		give_up("scenario: a record of %zu bytes is too long", out->count - start);
	bytes_patch(out, start + 6, 2, out->count - start);
}

/* One record for each event, as the ids of many CPUs would not fit in one. */
void encode_id_index(const struct scenario *s, struct bytes *out)
{
	const unsigned most = 2000;

	for (size_t event = 0; event < event_count(s); event++) {
		unsigned cpus = s->cpus - (event_at(s, event) == &dummy ? 0 : s->unrecorded_cpus);

		for (unsigned first = 0; first < cpus; first += most) {
			size_t start = open_record(out, RECORD_ID_INDEX, 0);
			unsigned count = MIN(most, cpus - first);

			bytes_u64(out, count);
			for (unsigned cpu = first; cpu < first + count; cpu++) {
				bytes_u64(out, event_id(s, event, cpu));
				bytes_u64(out, cpu);
				bytes_u64(out, cpu);
				bytes_u64(out, s->follows_one_task ? 100 : -1);
			}
			close_record(out, start);
		}
	}
}

static void word_if(uint64_t wanted, uint64_t value, struct bytes *out)
{
	if (wanted)
		bytes_u64(out, value);
}

static void pair_if(uint64_t wanted, uint32_t first, uint32_t second, struct bytes *out)
{
	if (wanted) {
		bytes_u32(out, first);
		bytes_u32(out, second);
	}
}

static void filler(unsigned words, struct bytes *out)
{
	while (words--)
		bytes_u64(out, FILLER);
}

static void encode_frames(const struct scenario *s, const uint64_t *frames, uint32_t depth,
			  struct bytes *out)
{
	for (uint32_t i = 0; i < depth; i++)
		bytes_u64(out, scenario_address(s, frames[i]));
}

static void encode_chain(const struct scenario *s, const struct entry *entry, struct bytes *out)
{
	uint64_t cookie = entry->actor.cookie;
	const struct stack *stack = &entry->actor.stack;
	size_t start = out->count;

	bytes_u64(out, 0);
	if (stack->kernel_depth) {
		bytes_u64(out, PERF_CONTEXT_KERNEL);
		encode_frames(s, stack->frames, stack->kernel_depth, out);
	}
	if (cookie) {
		bytes_u64(out, CONTEXT_USER_DEFERRED);
		bytes_u64(out, cookie);
	} else if (stack->user_depth) {
		bytes_u64(out, PERF_CONTEXT_USER);
		encode_frames(s, stack->frames + stack->kernel_depth, stack->user_depth, out);
	}
	bytes_patch(out, start, 8, (out->count - start) / 8 - 1);
}

static void encode_raw(const struct scenario *s, const struct entry *entry, struct bytes *out)
{
	size_t start = out->count;

	bytes_u32(out, 0);
	encode_payload(s, entry, out);
	bytes_pad(out, start, 8);
	bytes_patch(out, start, 4, out->count - start - 4);
}

/* What follows RAW. There is no user state, as in a kernel thread, so nothing is unwound. */
static void encode_sample_tail(const struct scenario *s, uint64_t type, const struct entry *entry,
			       struct bytes *out)
{
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		bytes_u64(out, 2);
		filler(2 * 3, out);
	}
	word_if(type & PERF_SAMPLE_REGS_USER,
		s->first_argument ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE, out);
	for (unsigned i = 0; i < 3 && s->first_argument; i++)
		word_if(type & PERF_SAMPLE_REGS_USER, i == 2 ? s->first_argument : FILLER, out);
	word_if(type & PERF_SAMPLE_STACK_USER, 0, out);
	word_if(type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT), FILLER, out);
	word_if(type & PERF_SAMPLE_DATA_SRC, FILLER, out);
	word_if(type & PERF_SAMPLE_TRANSACTION, FILLER, out);
	if (type & PERF_SAMPLE_REGS_INTR) {
		bytes_u64(out, PERF_SAMPLE_REGS_ABI_64);
		filler(__builtin_popcount(REGISTER_MASK), out);
	}
	word_if(type & PERF_SAMPLE_PHYS_ADDR, FILLER, out);
	word_if(type & PERF_SAMPLE_CGROUP, entry->actor.cgroup, out);
	word_if(type & PERF_SAMPLE_DATA_PAGE_SIZE, FILLER, out);
	word_if(type & PERF_SAMPLE_CODE_PAGE_SIZE, FILLER, out);
	if (type & PERF_SAMPLE_AUX) {
		bytes_u64(out, 8);
		filler(1, out);
	}
}

static void encode_sample(const struct scenario *s, const struct entry *entry, struct bytes *out)
{
	const struct actor *actor = &entry->actor;
	uint64_t type = sample_type(s, event_at(s, entry->event));
	uint64_t id = event_id(s, entry->event, actor->cpu);
	bool has_frames = actor->stack.kernel_depth || actor->stack.user_depth;

	word_if(type & PERF_SAMPLE_IDENTIFIER, id, out);
	word_if(type & PERF_SAMPLE_IP, has_frames ? scenario_address(s, actor->stack.frames[0]) : 0,
		out);
	pair_if(type & PERF_SAMPLE_TID, actor->pid, actor->tid, out);
	word_if(type & PERF_SAMPLE_TIME, entry->time, out);
	word_if(type & PERF_SAMPLE_ADDR, FILLER, out);
	word_if(type & PERF_SAMPLE_ID, id, out);
	word_if(type & PERF_SAMPLE_STREAM_ID, FILLER, out);
	pair_if(type & PERF_SAMPLE_CPU, actor->cpu, 0, out);
	word_if(type & PERF_SAMPLE_PERIOD, 1, out);
	if (type & PERF_SAMPLE_READ) {
		filler(2, out);
		bytes_u64(out, id);
	}
	if (type & PERF_SAMPLE_CALLCHAIN)
		encode_chain(s, entry, out);
	if (type & PERF_SAMPLE_RAW)
		encode_raw(s, entry, out);
	encode_sample_tail(s, type, entry, out);
}

/* The trailer of a record that perf made up is all zeros. */
static void encode_trailer(const struct scenario *s, const struct entry *entry, struct bytes *out)
{
	uint64_t type = sample_type(s, event_at(s, entry->time ? entry->event : 0));
	uint64_t id = event_id(s, entry->event, entry->actor.cpu);
	size_t start = out->count;

	pair_if(type & PERF_SAMPLE_TID, entry->actor.pid, entry->actor.tid, out);
	word_if(type & PERF_SAMPLE_TIME, entry->time, out);
	word_if(type & PERF_SAMPLE_ID, id, out);
	word_if(type & PERF_SAMPLE_STREAM_ID, FILLER, out);
	pair_if(type & PERF_SAMPLE_CPU, entry->actor.cpu, 0, out);
	word_if(type & PERF_SAMPLE_IDENTIFIER, id, out);
	if (!entry->time)
		memset(out->items + start, 0, out->count - start);
}

void encode_body(const struct scenario *s, const struct entry *entry, struct bytes *out)
{
	for (uint32_t i = 0; i < entry->value_count; i++) {
		const struct value *value = &s->story->values.items[entry->first_value + i];

		if (value->kind == VALUE_BYTES)
			bytes_add(out, value->bytes, value->size);
		else if (value->kind == VALUE_ADDRESS)
			bytes_u64(out, scenario_address(s, value->number));
		else
			bytes_number(out, value->size, value->number);
	}
}

void encode_entry(const struct scenario *s, const struct entry *entry, struct bytes *out)
{
	/* emit_record can make a sample too, byte by byte; that one has no event. */
	bool is_told_sample = entry->type == PERF_RECORD_SAMPLE && entry->event != NO_ID;
	size_t start = open_record(out, entry->type, entry->misc);

	if (is_told_sample)
		encode_sample(s, entry, out);
	else
		encode_body(s, entry, out);
	if (entry->type != PERF_RECORD_SAMPLE && entry->type < RECORD_FIRST_OF_PERF) {
		bytes_pad(out, start, 8);
		encode_trailer(s, entry, out);
	}
	close_record(out, start);
	bytes_add(out, entry->trace, entry->trace_size);
}
