/* Time order must be a stable sort of file order, whatever the memory and the threads. */
#include <unistd.h>

#include "formats/perf/reader.h"
#include "formats/perf/records/bounds.h"
#include "tests/support/random.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

struct seen {
	uint64_t time_ns, file_offset;
	uint32_t hash;
	size_t position;
};

struct reading {
	VEC(struct seen) records; /* the timed ones */
	uint64_t untimed, untimed_after_timed, out_of_order;
};

static void note_record(struct reading *reading, const struct perf_record *record)
{
	uint32_t hash = record->cpu * 31U + record->chain_depth;

	if (!record->time_ns) {
		reading->untimed++;
		reading->untimed_after_timed +=
			reading->records.count && record->type < PERF_RECORD_USER_FIRST;
		return;
	}
	for (size_t i = 0; i + 4 <= record->size; i += 4)
		hash = hash * 31 + load_u32(record->bytes + i, false);

	struct seen seen = { record->time_ns, record->file_offset, hash, reading->records.count };

	vec_push(&reading->records, seen);
}

static struct perf_reader *open_reader(const char *path, struct perf_reader_options options)
{
	struct error err;
	struct perf_reader *reader = perf_reader_open(path, &options, &err);

	if (!reader)
		fail_with("%s", err.message);
	return reader;
}

static struct reading read_rest(struct perf_reader *reader)
{
	struct reading reading = { 0 };
	struct perf_batch batch;
	struct error err;
	int status;

	while ((status = perf_reader_next(reader, &batch, &err)) > 0)
		for (size_t i = 0; i < batch.count; i++)
			note_record(&reading, batch.items[i].record);
	if (status)
		fail_with("%s", err.message);
	reading.out_of_order = perf_reader_stats(reader)->out_of_order;
	return reading;
}

static struct reading read_all(const char *path, struct perf_reader_options options)
{
	struct perf_reader *reader = open_reader(path, options);
	struct reading reading = read_rest(reader);

	assert_false(perf_reader_stats(reader)->damaged);
	perf_reader_free(reader);
	return reading;
}

static int compare_seen(const void *a, const void *b)
{
	const struct seen *x = a, *y = b;

	return x->time_ns != y->time_ns ? COMPARE(x->time_ns, y->time_ns)
					: COMPARE(x->position, y->position);
}

/* Releases `got`. */
static void assert_same(const struct reading *expected, struct reading got)
{
	assert_int_equal(got.records.count, expected->records.count);
	assert_int_equal(got.untimed, expected->untimed);
	for (size_t i = 0; i < MIN(got.records.count, expected->records.count); i++) {
		const struct seen *x = &expected->records.items[i], *y = &got.records.items[i];

		if (x->time_ns != y->time_ns || x->file_offset != y->file_offset ||
		    x->hash != y->hash)
			fail_with("record %zu is from 0x%" PRIx64 ", not 0x%" PRIx64, i,
				  y->file_offset, x->file_offset);
	}
	assert_int_equal(got.untimed_after_timed, 0);
	assert_int_equal(got.out_of_order, 0);
	vec_fini(&got.records);
}

static void assert_sorts(struct scenario *s, size_t samples)
{
	static const struct perf_reader_options ways[] = {
		{ .threads = 1 },
		{ .threads = 2 },
		{ .threads = 1, .memory = 1 },
		{ .threads = 4, .memory = 512 * KIB },
	};
	const char *path = scenario_save(s);
	struct reading sorted =
		read_all(path, (struct perf_reader_options){ .file_order = true, .threads = 3 });

	assert_int_equal(sorted.records.count, samples);
	vec_sort(&sorted.records, compare_seen);
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		assert_same(&sorted, read_all(path, ways[i]));
	vec_fini(&sorted.records);
}

/* Enough for threads to start, and for records to be handed out before the end is read. */
#define MANY 36000

static void emit_many(struct scenario *s, unsigned cpus)
{
	uint64_t seed = 7;

	in_stack(s, "a b c d e f g h");
	for (uint64_t i = 0; i < MANY; i++) {
		on_cpu(s, random_below(&seed, cpus));
		emit_begin(s, 1000 + i / 3, LOCK_A + 8 * i, F_SPIN);
	}
}

static void many_records_are_sorted(void **state)
{
	struct scenario *s = *state;

	emit_many(s, 24);
	assert_sorts(s, MANY);
}

static void one_round_of_300_cpus_is_sorted(void **state)
{
	struct scenario *s = *state;

	s->layout = (struct layout){ .order = ORDER_ROUNDS, .round_records = MANY };
	emit_many(s, 300);
	assert_sorts(s, MANY);
}

static void records_in_no_order_are_sorted(void **state)
{
	struct scenario *s = *state;
	uint64_t seed = 11;

	in_stack(s, "a b c d e f g h");
	for (uint64_t i = 0; i < MANY / 2; i++)
		emit_begin(s, 1 + random_below(&seed, 200), LOCK_A + 8 * i, F_SPIN);
	assert_sorts(s, MANY / 2);
}

/* The sorter's keys have no room for such times beside the numbers of so many runs. */
static void times_that_lie_centuries_apart_are_sorted(void **state)
{
	struct scenario *s = *state;
	uint64_t seed = 5;

	s->layout.order = ORDER_NO_ROUNDS;
	for (uint64_t i = 0; i < 2000; i++) {
		on_cpu(s, random_below(&seed, 20));
		emit_begin(s, 1000 + (i / 100 << 59) + i / 3, LOCK_A + 8 * i, F_SPIN);
	}
	assert_sorts(s, 2000);
}

static void file_order_goes_on_after_a_time_near_the_greatest(void **state)
{
	struct scenario *s = *state;

	s->no_kernel_map = true;
	emit_begin(s, UINT64_MAX - 10, LOCK_A, F_SPIN);
	emit_begin(s, 1000, LOCK_B, F_SPIN);
	emit_begin(s, UINT64_MAX - 5, LOCK_C, F_SPIN);
	emit_begin(s, 2000, LOCK_A, F_SPIN);

	struct reading reading =
		read_all(scenario_save(s), (struct perf_reader_options){ .file_order = true });

	assert_int_equal(reading.records.count, 4);
	for (size_t i = 1; i < reading.records.count; i += 2)
		assert_int_equal(reading.records.items[i].time_ns, 500 * (i + 1));
	vec_fini(&reading.records);
}

static void emit_rounds(struct scenario *s, uint64_t first_ns, size_t count)
{
	in_stack(s, "a b c d e f g h");
	for (size_t i = 0; i < count; i++) {
		emit_begin(s, first_ns + i, LOCK_A, F_SPIN);
		if (i % 10 == 0)
			emit_round(s);
	}
}

static void record_some_rounds_late_finds_its_place(void **state)
{
	struct scenario *s = *state;

	emit_rounds(s, 1000, MANY);
	emit_end(s, MANY, LOCK_A);
	assert_sorts(s, MANY + 1);
}

static void record_far_too_late_is_counted_and_kept(void **state)
{
	struct scenario *s = *state;

	emit_rounds(s, 1000, MANY);
	emit_end(s, 1001, LOCK_A);

	struct reading reading = read_all(scenario_save(s), (struct perf_reader_options){ 0 });

	assert_int_equal(reading.records.count, MANY + 1);
	assert_int_equal(reading.out_of_order, 1);
	vec_fini(&reading.records);
}

static void stamp_far_in_the_future_does_not_unsettle_the_rest(void **state)
{
	struct scenario *s = *state;

	emit_end(s, UINT64_C(1) << 60, LOCK_A);
	for (uint64_t round = 0; round < MANY / 1000; round++) {
		in_stack(s, "a b c d e f g h");
		for (uint64_t i = 0; i < 1000; i++)
			emit_begin(s, 1000 * (round + 1) + i % 500 * 2 + i / 500, LOCK_A, F_SPIN);
		emit_round(s);
	}
	assert_sorts(s, MANY + 1);
}

static void take_records(struct perf_reader *reader, size_t count)
{
	struct perf_batch batch;
	struct error err;

	for (size_t taken = 0; taken < count; taken += batch.count)
		assert_int_equal(perf_reader_next(reader, &batch, &err), 1);
}

static void reading_can_stop_and_start_again_while_threads_run(void **state)
{
	struct scenario *s = *state;
	struct error err;

	emit_rounds(s, 1000, 2 * MANY);

	const char *path = scenario_save(s);
	struct reading whole = read_all(path, (struct perf_reader_options){ 0 });
	struct perf_reader *reader =
		open_reader(path, (struct perf_reader_options){ .threads = 2 });

	take_records(reader, MANY);
	assert_int_equal(perf_reader_rewind(reader, &err), 0);
	assert_same(&whole, read_rest(reader));
	assert_int_equal(perf_reader_stats(reader)->samples.items[0], 2 * MANY);
	assert_int_equal(perf_reader_rewind(reader, &err), 0);
	take_records(reader, MANY);
	perf_reader_free(reader);
	vec_fini(&whole.records);
}

static void file_that_shrinks_ahead_of_the_reader_is_damaged(void **state)
{
	struct scenario *s = *state;

	emit_rounds(s, 1000, MANY);

	const char *path = scenario_save(s);
	struct perf_reader *reader = open_reader(path, (struct perf_reader_options){ 0 });

	assert_int_equal(truncate(path, 1 * MIB), 0);

	struct reading reading = read_rest(reader);

	assert_in_range(reading.records.count, 1, MANY / 2);
	assert_true(perf_reader_stats(reader)->damaged);
	perf_reader_free(reader);
	vec_fini(&reading.records);
}

static void without_a_temporary_file_memory_is_used_and_that_is_said(void **state)
{
	struct scenario *s = *state;

	s->layout.order = ORDER_NO_ROUNDS;
	emit_rounds(s, 1000, 3000);

	const char *path = scenario_save(s);
	struct reading whole = read_all(path, (struct perf_reader_options){ 0 });
	struct perf_reader *reader = open_reader(path, (struct perf_reader_options){ .memory = 1 });

	setenv("TMPDIR", "no-such-directory", 1);
	assert_same(&whole, read_rest(reader));
	unsetenv("TMPDIR");
	assert_contains(perf_reader_stats(reader)->warnings.lines.items[0],
			"perf.data: cannot make a temporary file in no-such-directory");
	perf_reader_free(reader);
	vec_fini(&whole.records);
}

static const struct layout forms[] = {
	{ .order = ORDER_ROUNDS, .round_records = 500 },
	{ .order = ORDER_NO_ROUNDS, .round_records = 5000, .big_endian = true },
	{ .order = ORDER_OVERWRITE },
	{ .order = ORDER_NO_ROUNDS, .container = CONTAINER_DIRECTORY },
	{ .order = ORDER_NO_ROUNDS,
	  .container = CONTAINER_DIRECTORY,
	  .compression = COMPRESSION_OLD,
	  .chunk_bytes = 9000 },
	{ .order = ORDER_ROUNDS,
	  .round_records = 9000,
	  .container = CONTAINER_PIPE,
	  .compression = COMPRESSION_NEW,
	  .chunk_bytes = 50000 },
};

#define form_test(test, name, index)                                                               \
	{                                                                                          \
#test "/" name, test, scenario_setup, scenario_teardown, (void *)&forms[index]     \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		form_test(many_records_are_sorted, "rounds", 0),
		form_test(many_records_are_sorted, "no rounds", 1),
		form_test(many_records_are_sorted, "overwrite", 2),
		form_test(many_records_are_sorted, "directory", 3),
		form_test(many_records_are_sorted, "compressed directory", 4),
		form_test(many_records_are_sorted, "compressed pipe", 5),
		scenario_test(one_round_of_300_cpus_is_sorted),
		scenario_test(records_in_no_order_are_sorted),
		scenario_test(times_that_lie_centuries_apart_are_sorted),
		scenario_test(file_order_goes_on_after_a_time_near_the_greatest),
		scenario_test(record_some_rounds_late_finds_its_place),
		scenario_test(record_far_too_late_is_counted_and_kept),
		scenario_test(stamp_far_in_the_future_does_not_unsettle_the_rest),
		scenario_test(reading_can_stop_and_start_again_while_threads_run),
		scenario_test(file_that_shrinks_ahead_of_the_reader_is_damaged),
		scenario_test(without_a_temporary_file_memory_is_used_and_that_is_said),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
