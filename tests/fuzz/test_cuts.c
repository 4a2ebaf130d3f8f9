/* A small capture, cut at every length, gives each whole sample before the cut and says so. */
#include "decoders/lock_formats.h"
#include "formats/perf/reader.h"
#include "tests/fuzz/targets.h"
#include "tests/support/test.h"

struct reading {
	bool opened, damaged;
	VEC(uint64_t) sample_ends; /* in the file, if it is not compressed */
};

static struct reading read_cut(const struct bytes *capture, size_t length)
{
	uint8_t *bytes = xmemdup(capture->items, length);
	struct perf_reader_options options = { .guess_formats = infer_lock_formats };
	struct reading reading = { 0 };
	struct perf_batch batch;
	struct error err;
	struct perf_reader *reader = perf_reader_open_memory("cut", bytes, length, &options, &err);
	int more = -1;

	while (reader && (more = perf_reader_next(reader, &batch, &err)) > 0)
		for (const struct perf_record *at; batch.count-- && (at = batch.items++->record);)
			if (at->type == PERF_RECORD_SAMPLE)
				vec_push(&reading.sample_ends, at->file_offset + at->size);
	reading.opened = more == 0;
	if (reading.opened) {
		const struct reader_stats *stats = perf_reader_stats(reader);

		reading.damaged = stats->damaged && stats->warnings.lines.count;
	} else if (strncmp(err.message, "cut: ", 5) != 0 || strchr(err.message, '\n')) {
		fail_with("cut at %zu: a poor message: %s", length, err.message);
	}
	perf_reader_free(reader);
	free(bytes);
	return reading;
}

static size_t samples_before(const struct reading *whole, size_t length)
{
	size_t count = 0;

	vec_each(end, &whole->sample_ends)
		count += *end <= length;
	return count;
}

/* A pipe has no stated size, so a cut between two records leaves one that looks whole. */
static bool falls_between_records(const struct bytes *pipe, size_t length)
{
	bool swap = pipe->big_endian != HOST_IS_BIG_ENDIAN;
	size_t at = 16;

	while (at < length) {
		const uint8_t *record = pipe->items + at;

		at += load_u16(record + 6, swap);
		if (load_u32(record, swap) == PERF_RECORD_HEADER_TRACING_DATA)
			at += load_u32(record + 8, swap);
	}
	return at == length;
}

static void cut_everywhere(struct layout layout)
{
	struct scenario *s = fuzz_story(&layout);
	struct bytes capture = scenario_encode(s);
	struct reading whole = read_cut(&capture, capture.count);
	size_t most_so_far = 0;

	assert_true(whole.opened && whole.sample_ends.count > 10);
	for (size_t length = 0; length < capture.count; length++) {
		struct reading cut = read_cut(&capture, length);
		size_t samples = cut.sample_ends.count;

		if (layout.compression ? samples < most_so_far
				       : samples != samples_before(&whole, length))
			fail_with("cut at %zu of %zu: %zu samples", length, capture.count, samples);
		if (cut.opened && !cut.damaged &&
		    !(layout.container == CONTAINER_PIPE &&
		      falls_between_records(&capture, length)))
			fail_with("cut at %zu of %zu: no warning", length, capture.count);
		most_so_far = samples;
		vec_fini(&cut.sample_ends);
	}
	assert_true(most_so_far + 1 >= whole.sample_ends.count);
	vec_fini(&whole.sample_ends);
	bytes_fini(&capture);
	scenario_free(s);
}

static void a_file_is_cut(UNUSED void **state)
{
	cut_everywhere((struct layout){ 0 });
}

static void a_big_endian_pipe_is_cut(UNUSED void **state)
{
	cut_everywhere((struct layout){ .container = CONTAINER_PIPE, .big_endian = true });
}

static void a_compressed_file_is_cut(UNUSED void **state)
{
	cut_everywhere((struct layout){ .compression = COMPRESSION_NEW, .order = ORDER_ROUNDS });
}

static void overwrite_rings_are_cut(UNUSED void **state)
{
	cut_everywhere((struct layout){ .order = ORDER_OVERWRITE, .narrow = true });
}

/* The stride is odd, so that cuts fall at every place within a word. */
static void commands_survive_cuts(UNUSED void **state)
{
	const size_t stride = 29;
	struct scenario *s = fuzz_story(NULL);
	struct bytes capture = scenario_encode(s);
	size_t done = 0;

	for (size_t i = 0; i * stride < capture.count; i++)
		done += !fuzz_command(fuzz_lines[i % fuzz_line_count], capture.items, i * stride);
	assert_true(done > capture.count / stride / 4);
	bytes_fini(&capture);
	scenario_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_is_cut),
		cmocka_unit_test(a_big_endian_pipe_is_cut),
		cmocka_unit_test(a_compressed_file_is_cut),
		cmocka_unit_test(overwrite_rings_are_cut),
		cmocka_unit_test(commands_survive_cuts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
