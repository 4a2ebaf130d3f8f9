/*
 * etm_repeat INPUT MEGABYTES DIRECTORY
 *
 * Writes DIRECTORY/perf.data with so much CoreSight trace, by repeating the slices of a capture
 * with their header and their trace IDs. An INPUT called *.bin is the framed buffer of a Juno
 * board.
 */
#include <stdio.h>

#include "decoders/coresight/trace.h"
#include "formats/perf/reader.h"
#include "tests/support/etm.h"

struct slice {
	struct bytes bytes;
	uint16_t cpu;
	uint64_t flags;
};

struct original {
	VEC(struct slice) slices;
};

static void copy_header(struct scenario *s, const struct perf_meta *meta,
			const struct perf_record *record)
{
	if (record->type == PERF_RECORD_AUXTRACE_INFO) {
		struct perf_auxtrace_info info = perf_auxtrace_info_of(meta, record);

		emit_auxtrace_info(s, info.kind);
		put_bytes(s, info.words.at, info.words.left);
	} else if (record->type == PERF_RECORD_AUX_OUTPUT_HW_ID) {
		uint64_t word = perf_hw_id_of(meta, record);

		on_cpu(s, record->cpu);
		emit_hw_id(s, 1, (uint32_t)(word >> 8), (uint8_t)word);
	}
}

static void read_slice(struct perf_reader *reader, const struct cs_trace *trace,
		       const struct cs_slice *from, struct slice *slice)
{
	const struct cs_chunk *chunk = &trace->slices.chunks.items[from->chunk];
	struct error err;
	size_t got;

	slice->cpu = from->cpu;
	slice->flags = from->format == CS_FORMAT_RAW ? AUX_RAW : 0;
	bytes_zeros(&slice->bytes, MIN(from->range.end, chunk->range.end) - from->range.start);
	if (perf_reader_read_aux(reader, chunk->payload + from->range.start - chunk->range.start,
				 slice->bytes.items, slice->bytes.count, &got, &err))
		give_up("%s", err.message);
}

static void read_capture(struct scenario *s, const char *path, struct original *original)
{
	struct cs_trace trace = { 0 };
	struct row_scan slices = { .table = &trace.slices.slices };
	struct perf_batch batch;
	struct error err;
	struct perf_reader *reader =
		perf_reader_open(path, &(struct perf_reader_options){ .rewindable = true }, &err);

	if (!reader)
		give_up("%s", err.message);
	while (perf_reader_next(reader, &batch, &err) > 0) {
		for (size_t i = 0; i < batch.count; i++) {
			cs_trace_feed(&trace, perf_reader_meta(reader), batch.items[i].record);
			copy_header(s, perf_reader_meta(reader), batch.items[i].record);
		}
	}
	cs_trace_finish(&trace, perf_reader_meta(reader));
	for (const struct cs_slice *slice; (slice = cs_slices_next(&slices));)
		read_slice(reader, &trace, slice, vec_add(&original->slices));
	row_scan_fini(&slices);
	cs_trace_fini(&trace);
	perf_reader_free(reader);
}

static void read_juno_buffer(struct scenario *s, const char *path, struct original *original)
{
	enum {
		CORESIGHT = 3,
		CPUS = 6
	};

	emit_auxtrace_info(s, CORESIGHT);
	put_u64(s, 0);
	put_u64(s, (uint64_t)ETM_PMU_TYPE << 32 | CPUS);
	put_u64(s, 0);
	for (unsigned cpu = 0; cpu < CPUS; cpu++) {
		const uint64_t words[] = { UINT64_C(0x4040404040404040),
					   cpu,
					   1,
					   0x10 + cpu,
					   0x28000ea1,
					   0x4100f403,
					   0x488,
					   0,
					   0xcc };

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			put_u64(s, words[i]);
	}
	vec_add(&original->slices)->bytes = read_file(path);
}

/* Stops at the first whole copy that reaches the size. */
static void repeat(struct scenario *s, const struct original *original, uint64_t size)
{
	uint64_t *offsets = xcalloc(UINT16_MAX + 1, sizeof(*offsets)); /* by CPU */
	uint64_t time = NS_PER_S;

	for (uint64_t written = 0; written < size;) {
		vec_each(slice, &original->slices) {
			on_cpu(s, slice->cpu);
			time += NS_PER_MS;
			emit_aux(s, time, offsets[slice->cpu], slice->bytes.count, slice->flags);
			emit_auxtrace(s, time, offsets[slice->cpu], slice->bytes.items,
				      slice->bytes.count);
			offsets[slice->cpu] += slice->bytes.count;
			written += slice->bytes.count;
		}
		emit_round(s);
	}
	free(offsets);
}

int main(int argc, char **argv)
{
	struct original original = { 0 };
	struct scenario *s = scenario_new(NULL);

	if (argc != 4)
		give_up("usage: etm_repeat INPUT MEGABYTES DIRECTORY");
	s->arch = "aarch64";
	if (strstr(argv[1], ".bin"))
		read_juno_buffer(s, argv[1], &original);
	else
		read_capture(s, argv[1], &original);
	if (!original.slices.count)
		give_up("%s has no CoreSight trace", argv[1]);
	repeat(s, &original, strtoull(argv[2], NULL, 10) * 1000 * 1000);
	scenario_save_as(s, argv[3], "perf.data");
	vec_each(slice, &original.slices)
		bytes_fini(&slice->bytes);
	vec_fini(&original.slices);
	scenario_free(s);
	return 0;
}
