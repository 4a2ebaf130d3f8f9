#include "decoders/coresight/metadata.h"

#include "formats/perf/records/record.h"

#define MAGIC_ETM3 UINT64_C(0x3030303030303030)
#define MAGIC_ETM4 UINT64_C(0x4040404040404040)
#define MAGIC_ETE UINT64_C(0x5050505050505050)

enum {
	NEWEST_VERSION = 2,
	TS_SOURCE_VIRTUAL = 1
};

/* The words of a CPU's block, in order. */
enum {
	ETMCR,
	ETMTRACEIDR,
	ETMCCER,
	ETMIDR,
	ETM3_WORDS
};
enum {
	TRCCONFIGR,
	TRCTRACEIDR,
	TRCIDR0,
	TRCIDR1,
	TRCIDR2,
	TRCIDR8,
	TRCAUTHSTATUS,
	ETM4_WORDS
};
enum {
	ETM4_TS_SOURCE = ETM4_WORDS,
	ETE_TRCDEVARCH = ETM4_WORDS,
	ETE_TS_SOURCE
};

/* 0 for a word that an older writer left out. */
static uint64_t word_at(const struct cursor *block, size_t index)
{
	if (index >= cursor_left(block) / sizeof(uint64_t))
		return 0;
	return load_u64(block->at + index * sizeof(uint64_t), block->swap);
}

static void read_etm3(const struct cursor *block, struct cs_cpu *cpu)
{
	cpu->unit = cs_unit_of_etm3(&(struct cs_etm3_registers){
		.control = word_at(block, ETMCR),
		.trace_id = word_at(block, ETMTRACEIDR),
		.extension = word_at(block, ETMCCER),
		.id = word_at(block, ETMIDR),
	});
}

static void read_etm4(const struct cursor *block, bool has_architecture, struct cs_cpu *cpu)
{
	cpu->unit = cs_unit_of_etm4(&(struct cs_etm4_registers){
		.config = word_at(block, TRCCONFIGR),
		.trace_id = word_at(block, TRCTRACEIDR),
		.id0 = word_at(block, TRCIDR0),
		.id1 = word_at(block, TRCIDR1),
		.id2 = word_at(block, TRCIDR2),
		.id8 = word_at(block, TRCIDR8),
		.architecture = has_architecture ? word_at(block, ETE_TRCDEVARCH) : 0,
	});
	cpu->stamps_virtual_counter =
		word_at(block, has_architecture ? ETE_TS_SOURCE : ETM4_TS_SOURCE) ==
		TS_SOURCE_VIRTUAL;
}

/* Version 0 has no count, so only its two kinds of block can be stepped over. */
static int take_block(struct cursor *words, uint64_t version, uint64_t magic, struct cursor *block,
		      struct error *err)
{
	uint64_t count = magic == MAGIC_ETM3 ? ETM3_WORDS : ETM4_WORDS;

	if (!version && magic != MAGIC_ETM3 && magic != MAGIC_ETM4)
		return cursor_fail(words, err, "0x%" PRIx64 " is not a kind of trace unit", magic);
	if (version && cursor_u64(words, &count, err))
		return -1;
	if (count > cursor_left(words) / sizeof(uint64_t))
		return cursor_fail(words, err,
				   "a trace unit's %" PRIu64 " registers overrun the record",
				   count);
	return cursor_slice(words, count * sizeof(uint64_t), block, err);
}

static int read_cpu(struct cursor *words, struct cs_metadata *metadata, struct error *err)
{
	struct cursor block;
	struct cs_cpu *cpu;
	uint64_t magic, number;

	if (cursor_u64(words, &magic, err) || cursor_u64(words, &number, err) ||
	    take_block(words, metadata->version, magic, &block, err))
		return -1;
	if (magic != MAGIC_ETM3 && magic != MAGIC_ETM4 && magic != MAGIC_ETE) {
		metadata->unknown_units++;
		return 0;
	}
	if (number >= PERF_MAX_CPUS)
		return cursor_fail(&block, err, "a trace unit is said to be on CPU %" PRIu64,
				   number);
	if (cursor_left(&block) / sizeof(uint64_t) <= (magic == MAGIC_ETM3 ? ETMIDR : TRCIDR2))
		return cursor_fail(&block, err,
				   "the trace unit of CPU %" PRIu64
				   " lacks the registers that describe its packets",
				   number);
	cpu = vec_add(&metadata->cpus);
	cpu->cpu = (int32_t)number;
	if (magic == MAGIC_ETM3)
		read_etm3(&block, cpu);
	else
		read_etm4(&block, magic == MAGIC_ETE, cpu);
	return 0;
}

int cs_metadata_parse(struct cursor words, struct cs_metadata *metadata, struct error *err)
{
	uint64_t type_and_count, snapshot;

	if (cursor_u64(&words, &metadata->version, err))
		return -1;
	if (metadata->version > NEWEST_VERSION)
		return cursor_fail(&words, err,
				   "its version is %" PRIu64
				   ", and the newest known is %d (try a newer plockan)",
				   metadata->version, NEWEST_VERSION);
	if (cursor_u64(&words, &type_and_count, err) || cursor_u64(&words, &snapshot, err))
		return -1;
	metadata->snapshot = snapshot;
	for (uint32_t i = 0; i < (uint32_t)type_and_count; i++)
		if (read_cpu(&words, metadata, err))
			return -1;
	if (!metadata->cpus.count)
		return cursor_fail(&words, err, "it lists no trace unit of a known kind");
	return 0;
}

void cs_metadata_fini(struct cs_metadata *metadata)
{
	vec_fini(&metadata->cpus);
}
