#include "tests/bench/original.h"

#include "formats/base/cursor.h"
#include "formats/perf/records/abi.h"

#define MAGIC UINT64_C(0x32454c4946524550)
#define AT_SAMPLE_TYPE 24

/* The fields that decide where a record's time and CPU are. */
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define TIME_TO_CPU (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)
#define NEEDED (PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)
#define PLACING (BEFORE_TIME | TIME_TO_CPU | PERF_SAMPLE_CPU)

void original_fini(struct original *original)
{
	bytes_fini(&original->file);
	vec_fini(&original->records);
}

struct span original_section(const struct original *original, const uint8_t *pair)
{
	uint64_t offset = load_u64(pair, false), size = load_u64(pair + 8, false);

	if (offset > original->file.count || size > original->file.count - offset)
		give_up("the capture is cut short");
	return (struct span){ original->file.items + offset, size };
}

static uint64_t common_sample_type(const struct original *original)
{
	const uint8_t *first = original->attrs.bytes + AT_SAMPLE_TYPE;
	uint64_t type = load_u64(first, false) & PLACING;

	for (size_t at = 0; at < original->attrs.size; at += original->attr_stride)
		if ((load_u64(first + at, false) & PLACING) != type || (type & NEEDED) != NEEDED)
			give_up("every event must have its time and CPU, in the same place");
	return type;
}

static size_t size_of(uint64_t fields)
{
	return sizeof(uint64_t) * __builtin_popcountll(fields);
}

static void find_time_and_cpu(struct original_record *record, uint64_t type)
{
	size_t time_at, cpu_at;

	if (record->type == PERF_RECORD_SAMPLE) {
		time_at = 8 + size_of(type & BEFORE_TIME);
		cpu_at = time_at + size_of(type & TIME_TO_CPU);
	} else {
		cpu_at = record->span.size - 8 - size_of(type & PERF_SAMPLE_IDENTIFIER);
		time_at = cpu_at - size_of(type & TIME_TO_CPU & ~PERF_SAMPLE_ADDR);
	}
	if (time_at > cpu_at || cpu_at + 8 > record->span.size)
		give_up("a record is too short");
	if (load_u64(record->span.bytes + time_at, false)) {
		record->time_at = time_at;
		record->cpu = load_u32(record->span.bytes + cpu_at, false);
	}
}

static void add_record(struct original *original, struct span span, uint64_t sample_type)
{
	struct original_record *record = vec_add(&original->records);
	uint64_t time_ns;

	record->span = span;
	record->type = load_u32(span.bytes, false);
	if (record->type == PERF_RECORD_AUXTRACE || record->type == PERF_RECORD_COMPRESSED ||
	    record->type == PERF_RECORD_COMPRESSED2)
		give_up("a capture with trace or compression cannot be lengthened");
	if (record->type < PERF_RECORD_USER_FIRST)
		find_time_and_cpu(record, sample_type);
	if (!record->time_at)
		return;
	time_ns = load_u64(span.bytes + record->time_at, false);
	original->first_ns = MIN(original->first_ns, time_ns);
	original->last_ns = MAX(original->last_ns, time_ns);
	original->cpus = MAX(original->cpus, record->cpu + 1);
}

static void split_records(struct original *original, struct span data)
{
	uint64_t sample_type = common_sample_type(original);

	original->first_ns = UINT64_MAX;
	for (size_t at = 0, size; at + 8 <= data.size; at += size) {
		size = load_u16(data.bytes + at + 6, false);
		if (size < 8 || size > data.size - at)
			give_up("the capture is damaged");
		add_record(original, (struct span){ data.bytes + at, size }, sample_type);
	}
	if (!original->last_ns)
		give_up("the capture has nothing to repeat");
}

static void find_features(struct original *original, const uint8_t *slot)
{
	const uint8_t *file = original->file.items;

	for (unsigned bit = 0; bit < FEATURE_BITS; bit++) {
		if (!(load_u64(file + AT_BITMAP + bit / 64 * 8, false) >> bit % 64 & 1))
			continue;
		if ((size_t)(slot - file) + 16 > original->file.count)
			give_up("the capture is cut short");
		original->features[bit] = original_section(original, slot);
		slot += 16;
	}
}

void original_load(struct original *original, const char *path)
{
	const uint8_t *file;
	struct span data;

	*original = (struct original){ .file = read_file(path) };
	file = original->file.items;
	if (original->file.count < HEADER_SIZE || load_u64(file, false) != MAGIC ||
	    load_u64(file + AT_HEADER_SIZE, false) != HEADER_SIZE)
		give_up("%s: not a capture in file form and this machine's byte order", path);
	original->attr_stride = load_u64(file + AT_ATTR_STRIDE, false);
	original->attrs = original_section(original, file + AT_ATTRS);
	data = original_section(original, file + AT_DATA);
	if (original->attr_stride < 80 || original->attrs.bytes > data.bytes)
		give_up("%s: the attrs must come before the data", path);
	original->head = (struct span){ file, data.bytes - file };
	split_records(original, data);
	find_features(original, data.bytes + data.size);
}
