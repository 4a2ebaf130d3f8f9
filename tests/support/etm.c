#include "tests/support/etm.h"

enum {
	RECORD_AUX = 11,
	RECORD_ITRACE_START = 12,
	RECORD_AUX_OUTPUT_HW_ID = 21,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_TIME_CONV = 79,
	AUXTRACE_SIZE = 48,
	FEATURE_AUXTRACE = 18,
	KIND_CORESIGHT = 3,
	FLAG_ENABLE_ON_EXEC = 12,
};

struct scenario_event *emit_auxtrace_info(struct scenario *s, uint32_t kind)
{
	struct scenario_event *event = declare_event(s, ETM_EVENT, ETM_PMU_TYPE, 0);

	declare_pmu(s, ETM_PMU_TYPE, "cs_etm");
	emit_record(s, 0, RECORD_AUXTRACE_INFO, 0);
	put_u32(s, kind);
	put_u32(s, 0);
	return event;
}

static void put_unit(struct scenario *s, unsigned cpu, struct etm_setup setup)
{
	const uint64_t registers[] = {
		setup.config, ETM_ID_OF(cpu),	 0x28000ea1, 0x4100f421,
		0x20001088,   setup.speculation, 0xcc,	     setup.converts ? 1 : UINT64_MAX,
	};

	put_u64(s, UINT64_C(0x4040404040404040));
	put_u64(s, cpu);
	put_u64(s, ARRAY_SIZE(registers));
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		put_u64(s, registers[i]);
}

void emit_coresight(struct scenario *s, struct etm_setup setup)
{
	s->arch = "aarch64";
	emit_record(s, 0, RECORD_TIME_CONV, 0);
	put_u64(s, 0);
	put_u64(s, 1);
	put_u64(s, 0);
	emit_auxtrace_info(s, KIND_CORESIGHT)->flags = (uint64_t)setup.per_task
						       << FLAG_ENABLE_ON_EXEC;
	put_u64(s, 1);
	put_u64(s, (uint64_t)ETM_PMU_TYPE << 32 | s->cpus);
	put_u64(s, setup.snapshot);
	for (unsigned cpu = 0; cpu < s->cpus; cpu++)
		put_unit(s, cpu, setup);
}

void emit_aux(struct scenario *s, uint64_t time, uint64_t offset, uint64_t size, uint64_t flags)
{
	emit_record(s, time, RECORD_AUX, 0);
	from_event(s, ETM_EVENT);
	put_u64(s, offset);
	put_u64(s, size);
	put_u64(s, flags);
}

void emit_itrace_start(struct scenario *s, uint64_t time, int32_t pid, int32_t tid)
{
	as_task(s, pid, tid);
	emit_record(s, time, RECORD_ITRACE_START, 0);
	from_event(s, ETM_EVENT);
	put_u32(s, pid);
	put_u32(s, tid);
}

void emit_hw_id(struct scenario *s, uint64_t time, uint32_t sink, uint8_t trace_id)
{
	emit_record(s, time, RECORD_AUX_OUTPUT_HW_ID, 0);
	from_event(s, ETM_EVENT);
	put_u64(s, UINT64_C(1) << 56 | (uint64_t)sink << 8 | trace_id);
}

void emit_slice(struct scenario *s, uint64_t time, uint64_t *offset, struct bytes *trace,
		uint64_t flags)
{
	emit_aux(s, time, *offset, trace->count, flags);
	emit_auxtrace(s, time, *offset, trace->items, trace->count);
	*offset += trace->count;
	bytes_fini(trace);
}

static size_t offset_of(const struct bytes *file, const void *wanted, size_t size)
{
	const uint8_t *found = memmem(file->items, file->count, wanted, size);

	if (!found)
		give_up("the capture has no little-endian AUXTRACE record");
	return found - file->items;
}

struct bytes encode_indexed(struct scenario *s, size_t *auxtrace)
{
	static const uint8_t header[] = { RECORD_AUXTRACE, 0, 0, 0, 0, 0, AUXTRACE_SIZE, 0 };
	static const char placeholder[8] = "(offset)";
	struct bytes file;

	emit_feature(s, FEATURE_AUXTRACE);
	put_u64(s, 1);
	put_bytes(s, placeholder, sizeof(placeholder));
	put_u64(s, AUXTRACE_SIZE);
	file = scenario_encode(s);
	*auxtrace = offset_of(&file, header, sizeof(header));
	bytes_patch(&file, offset_of(&file, placeholder, sizeof(placeholder)), 8, *auxtrace);
	return file;
}

void etm_sync(struct bytes *b)
{
	bytes_zeros(b, 11);
	bytes_add(b, "\x80\x01\x01\x00", 4);
}

void etm_trace_on(struct bytes *b)
{
	bytes_u8(b, 0x04);
}

void etm_overflow(struct bytes *b)
{
	bytes_add(b, "\x00\x05", 2);
}

void etm_timestamp(struct bytes *b, uint64_t value)
{
	bytes_u8(b, 0x02);
	for (int i = 0; i < 7; i++, value >>= 7)
		bytes_u8(b, 0x80 | value);
	bytes_u8(b, value & 0x7f);
}

void etm_exception(struct bytes *b, unsigned type, uint64_t return_address)
{
	bytes_u8(b, 0x06);
	bytes_u8(b, type << 1 | 1);
	etm_address(b, return_address);
}

void etm_context(struct bytes *b, unsigned level, int64_t tid)
{
	bytes_u8(b, 0x81);
	bytes_u8(b, (tid == ETM_NO_TID ? 0x30 : 0xf0) | level);
	for (int field = 0; field < 2 && tid != ETM_NO_TID; field++)
		bytes_u32(b, tid);
}

void etm_address(struct bytes *b, uint64_t address)
{
	bytes_u8(b, 0x9d);
	bytes_u8(b, address >> 2 & 0x7f);
	bytes_u8(b, address >> 9 & 0x7f);
	bytes_number(b, 6, address >> 16);
}

void etm_short_address(struct bytes *b, uint64_t address)
{
	bytes_u8(b, 0x95);
	bytes_u8(b, 0x80 | address >> 2);
	bytes_u8(b, address >> 9);
}

void etm_atoms(struct bytes *b, const char *atoms)
{
	for (; *atoms; atoms++)
		bytes_u8(b, *atoms == 'E' ? 0xf7 : 0xf6);
}

/* An ID, up to 14 bytes, and after fewer a change to ID 0, which is padding. */
static void add_frame(struct bytes *frames, uint8_t trace_id, const uint8_t *data, size_t size)
{
	uint8_t frame[16] = { trace_id << 1 | 1 };

	for (size_t at = 1; at <= size; at++) {
		frame[at] = at % 2 ? data[at - 1] : data[at - 1] & 0xfe;
		if (at % 2 == 0)
			frame[15] |= (data[at - 1] & 1) << at / 2;
	}
	if (size % 2) {
		frame[size + 1] = 1;
	} else if (size < 14) {
		/* An ID can only stand at an even place, so it goes first and is delayed. */
		frame[size] = 1;
		frame[size + 1] = data[size - 1];
		frame[15] |= 1 << size / 2;
	}
	bytes_add(frames, frame, sizeof(frame));
}

void etm_frames(struct bytes *frames, uint8_t trace_id, struct bytes *trace)
{
	for (size_t at = 0; at < trace->count; at += 14)
		add_frame(frames, trace_id, trace->items + at, MIN(trace->count - at, 14));
	bytes_fini(trace);
}
