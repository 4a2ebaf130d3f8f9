/* The reader folds a spinner's begin and end into a pair, and loses nothing by it. */
#include <unistd.h>

#include "decoders/lock_events.h"
#include "formats/base/hash.h"
#include "formats/perf/reader.h"
#include "formats/perf/sorting/pairs.h"
#include "tests/support/random.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

/* `content` sums up the samples in any order, whether they came whole or in pairs. */
struct reading {
	uint64_t pairs, samples, content;
	uint64_t order; /* of the records */
	uint64_t last_ns;
};

static struct perf_reader *open_reader(const char *path, struct perf_reader_options options,
				       bool fold)
{
	struct error err;
	struct perf_reader *reader = perf_reader_open(path, &options, &err);

	if (!reader)
		fail_with("%s", err.message);

	const struct perf_meta *meta = perf_reader_meta(reader);
	struct pair_rule rule = { .first_event =
					  perf_meta_event(meta, EVENT_CONTENTION_BEGIN)->index,
				  .second_event =
					  perf_meta_event(meta, EVENT_CONTENTION_END)->index,
				  .value_mask = F_SPIN | F_MUTEX,
				  .masked_value = F_SPIN };

	if (fold)
		perf_reader_fold(reader, &rule);
	return reader;
}

/* What is known of a sample. Only a begin, which has flags, tells its frames. */
struct facts {
	uint64_t time_ns, address, value, frames;
	int64_t pid, tid, cpu;
};

static void add_sample(struct reading *reading, struct facts facts)
{
	reading->samples++;
	reading->content += hash_bytes(&facts, sizeof(facts));
}

static uint64_t hash_of_kernel_frames(const struct perf_record *sample)
{
	const uint8_t *frames = sample->bytes + sample->chain_offset + sizeof(uint64_t);
	size_t depth = 0;

	while (depth + 1 < sample->chain_depth &&
	       load_u64(frames + depth * sizeof(uint64_t), false) < PERF_CONTEXT_FIRST)
		depth++;
	return hash_bytes(frames, depth * sizeof(uint64_t));
}

static void add_whole(struct reading *reading, const struct perf_record *sample)
{
	const uint8_t *payload = sample->bytes + sample->raw_offset;
	uint32_t value = load_u32(payload + USUAL_VALUE_AT, false);

	add_sample(reading,
		   (struct facts){ sample->time_ns, load_u64(payload + USUAL_ADDRESS_AT, false),
				   value, value ? hash_of_kernel_frames(sample) : 0, sample->pid,
				   sample->tid, sample->cpu });
}

static void add_pairs(struct reading *reading, const struct perf_record *record)
{
	assert_in_range(record->pair_count, 1, STREAK_MAX);
	assert_int_equal(record->time_ns, record->pairs->begin_ns);
	for (const struct pair *pair = record->pairs; pair < record->pairs + record->pair_count;
	     pair++) {
		const struct pair_site *site = pair->site;

		add_sample(reading,
			   (struct facts){ pair->begin_ns, site->key, site->value,
					   hash_bytes(site->frames, site->depth * sizeof(uint64_t)),
					   pair->pid, pair->tid, record->cpu });
		add_sample(reading, (struct facts){ pair->end_ns, site->key, 0, 0, pair->pid,
						    pair->tid, record->cpu });
	}
	reading->pairs += record->pair_count;
}

static struct reading read_capture(const char *path, struct perf_reader_options options, bool fold)
{
	struct perf_reader *reader = open_reader(path, options, fold);
	struct reading reading = { 0 };
	struct perf_batch batch;
	struct error err;
	uint64_t now_ns = 0, counted = 0;
	int more;

	while ((more = perf_reader_next(reader, &batch, &err)) > 0) {
		for (const struct perf_record *record = batch.records; batch.count--; record++) {
			assert_true(!record->time_ns || record->time_ns >= now_ns);
			now_ns = MAX(now_ns, record->time_ns);
			reading.order = hash_mix(reading.order, record->time_ns + record->size);
			if (record->type == PERF_RECORD_PAIRS)
				add_pairs(&reading, record);
			else if (record->type == PERF_RECORD_SAMPLE)
				add_whole(&reading, record);
		}
	}
	if (more < 0)
		fail_with("%s", err.message);
	vec_each(samples, &perf_reader_stats(reader)->samples)
		counted += *samples;
	assert_int_equal(counted, reading.samples);
	reading.last_ns = perf_reader_stats(reader)->last_ns;
	perf_reader_free(reader);
	return reading;
}

/* Returns how many pairs came out. */
static uint64_t assert_nothing_lost(const char *path, struct perf_reader_options options)
{
	struct reading whole = read_capture(path, (struct perf_reader_options){ 0 }, false);
	struct reading folded = read_capture(path, options, true);

	assert_int_equal(whole.pairs, 0);
	assert_int_equal(folded.samples, whole.samples);
	assert_int_equal(folded.content, whole.content);
	assert_int_equal(folded.last_ns, whole.last_ns);
	return folded.pairs;
}

static struct scenario *new_story(struct layout layout)
{
	layout.big_endian = HOST_IS_BIG_ENDIAN;
	return scenario_new(&layout);
}

/* The story's second wait, from 300 to 400, is to be told by the test. */
static struct scenario *one_wait_so_far(void)
{
	struct scenario *s = new_story((struct layout){ 0 });

	in_stack(s, "queued_spin_lock_slowpath _raw_spin_lock work");
	emit_wait(s, 100, 200, LOCK_A, F_SPIN);
	return s;
}

static void assert_second_wait(struct scenario *s, bool is_folded)
{
	on_cpu(s, 0);
	as_task(s, 100, 100);
	in_stack(s, "queued_spin_lock_slowpath _raw_spin_lock work");
	emit_wait(s, 500, 600, LOCK_A, F_SPIN);
	assert_int_equal(assert_nothing_lost(scenario_save(s), (struct perf_reader_options){ 0 }),
			 2 + is_folded);
	scenario_free(s);
}

static void only_a_spinner_is_folded(UNUSED void **state)
{
	static const unsigned flags[] = { F_SPIN, F_SPIN | F_READ, F_SPIN | F_MUTEX, F_WRITE,
					  F_RT };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		struct scenario *s = one_wait_so_far();

		emit_wait(s, 300, 400, LOCK_A, flags[i]);
		assert_second_wait(s, i < 2);
	}
}

static void an_end_that_is_not_its_own_stays_whole(UNUSED void **state)
{
	enum {
		OTHER_LOCK,
		OTHER_TASK,
		OTHER_CPU,
		FAILED,
		EARLIER,
		KINDS
	};

	for (int kind = 0; kind < KINDS; kind++) {
		struct scenario *s = one_wait_so_far();

		emit_begin(s, 300, LOCK_A, F_SPIN);
		as_task(s, 100, kind == OTHER_TASK ? 101 : 100);
		on_cpu(s, kind == OTHER_CPU);
		emit_end_ret(s, kind == EARLIER ? 299 : 400, kind == OTHER_LOCK ? LOCK_B : LOCK_A,
			     kind == FAILED ? -4 : 0);
		assert_second_wait(s, false);
	}
}

/* The kernel stamps a LOST record after the sample that it is written in front of. */
static void a_wait_with_something_inside_stays_whole(UNUSED void **state)
{
	for (unsigned cpu = 0; cpu < 2; cpu++) {
		struct scenario *s = one_wait_so_far();

		on_cpu(s, cpu);
		emit_lost(s, 301, 1);
		on_cpu(s, 0);
		emit_wait(s, 300, 400, LOCK_A, F_SPIN);
		assert_second_wait(s, cpu != 0);
	}
}

static void a_task_of_another_namespace_stays_whole(UNUSED void **state)
{
	for (int32_t real_tid = 0; real_tid < 2; real_tid++) {
		struct scenario *s = one_wait_so_far();

		as_hidden_task(s, real_tid);
		emit_wait(s, 300, 400, LOCK_A, F_SPIN);
		assert_second_wait(s, !real_tid);
	}
}

/* Each differs from the first in one frame, which need not be among those that are looked at first.
 */
static void stacks_that_are_nearly_alike_stay_apart(UNUSED void **state)
{
	static const char *const stacks[] = {
		"a b c d e f g h",
		"x b c d e f g h",
		"a b c d e f g x",
		"a b c d e f g",
		"a b c d e f | 0x401000",
		"a b c d e f g | 0x401000",
		"",
	};
	struct scenario *s = new_story((struct layout){ 0 });
	uint64_t now = 100;

	for (size_t i = 0; i < ARRAY_SIZE(stacks) * ARRAY_SIZE(stacks); i++, now += 40) {
		in_stack(s, stacks[i / ARRAY_SIZE(stacks)]);
		emit_wait(s, now, now + 10, LOCK_A, F_SPIN);
		in_stack(s, stacks[i % ARRAY_SIZE(stacks)]);
		emit_wait(s, now + 20, now + 30, LOCK_A, F_SPIN);
	}
	emit_exit(s, now);
	assert_int_equal(assert_nothing_lost(scenario_save(s), (struct perf_reader_options){ 0 }),
			 2 * ARRAY_SIZE(stacks) * ARRAY_SIZE(stacks));
	scenario_free(s);
}

/* One wait in a hundred is a mutex's. */
static struct scenario *many_waits(struct layout layout, unsigned waits, unsigned locks)
{
	struct scenario *s = new_story(layout);
	uint64_t seed = waits, now = NS_PER_S;

	in_stack(s, "queued_spin_lock_slowpath _raw_spin_lock a b c d e f");
	for (unsigned i = 0; i < waits; i++, now += 1000) {
		on_cpu(s, random_below(&seed, 4));
		as_task(s, 100, 100 + random_below(&seed, 9));
		emit_wait(s, now, now + random_below(&seed, 999),
			  LOCK_A + 64 * random_below(&seed, locks),
			  random_below(&seed, 100) ? F_SPIN : F_MUTEX);
	}
	return s;
}

static void pairs_survive_every_form_and_the_shelf(UNUSED void **state)
{
	enum {
		WAITS = 20000
	};
	static const struct layout forms[] = {
		{ .order = ORDER_ROUNDS, .round_records = 3000 },
		{ .order = ORDER_NO_ROUNDS, .round_records = 3000 },
		{ .order = ORDER_NO_ROUNDS, .round_records = 3000, .container = CONTAINER_PIPE },
		{ .container = CONTAINER_DIRECTORY },
	};

	for (size_t form = 0; form < ARRAY_SIZE(forms); form++) {
		struct scenario *s = many_waits(forms[form], WAITS, 8);
		const char *path = scenario_save(s);

		assert_in_range(
			assert_nothing_lost(path, (struct perf_reader_options){ .threads = 2 }),
			WAITS * 9 / 10, WAITS);
		assert_in_range(
			assert_nothing_lost(path, (struct perf_reader_options){ .memory = 100000 }),
			1, WAITS / 2);
		assert_int_equal(
			read_capture(path, (struct perf_reader_options){ .threads = 3 }, true)
				.order,
			read_capture(path, (struct perf_reader_options){ 0 }, true).order);
		scenario_free(s);
	}
}

/* What was inflated cannot be read again, so its pairs are shelved as they are. */
static void compressed_pairs_come_back_from_the_shelf(UNUSED void **state)
{
	enum {
		WAITS = 20000
	};
	static const unsigned piece_sizes[] = { 7777, 60000 };

	for (size_t i = 0; i < ARRAY_SIZE(piece_sizes); i++) {
		struct scenario *s = many_waits((struct layout){ .order = ORDER_NO_ROUNDS,
								 .round_records = 3000,
								 .compression = COMPRESSION_NEW,
								 .chunk_bytes = piece_sizes[i] },
						WAITS, 8);
		const char *path = scenario_save(s);

		for (size_t memory = 0; memory <= 100000; memory += 100000)
			assert_in_range(
				assert_nothing_lost(
					path, (struct perf_reader_options){ .memory = memory }),
				WAITS * 8 / 10, WAITS);
		scenario_free(s);
	}
}

static void sites_beyond_the_memory_stay_whole(UNUSED void **state)
{
	enum {
		WAITS = 2000
	};
	struct scenario *s = many_waits((struct layout){ 0 }, WAITS, 1000000);
	struct perf_reader *reader = open_reader(
		scenario_save(s), (struct perf_reader_options){ .memory = 300000 }, true);
	struct perf_batch batch;
	struct error err;

	while (perf_reader_next(reader, &batch, &err) > 0)
		continue;
	assert_in_range(perf_reader_stats(reader)->pairs, WAITS / 4, WAITS / 2);
	assert_nothing_lost(scenario_save(s), (struct perf_reader_options){ .memory = 300000 });
	perf_reader_free(reader);
	scenario_free(s);
}

static void a_file_that_shrinks_under_its_mapping_is_an_error(UNUSED void **state)
{
	const char *emulator = getenv("EMULATOR");

	if (emulator && strstr(emulator, "qemu-i386"))
		skip_because(
			"qemu-i386 crashes after a SIGBUS; the same program passes without it");

	struct scenario *s = many_waits(
		(struct layout){ .order = ORDER_ROUNDS, .round_records = 3000 }, 20000, 8);

	for (unsigned threads = 1; threads <= 2; threads++) {
		const char *path = scenario_save(s);
		struct perf_reader *reader =
			open_reader(path, (struct perf_reader_options){ .threads = threads }, true);
		struct perf_batch batch;
		struct error err;
		int more;

		assert_int_equal(truncate(path, 1 << 20), 0);
		while ((more = perf_reader_next(reader, &batch, &err)) > 0)
			continue;
		assert_int_equal(more, -1);
		assert_contains(err.message, textf("%s: offset 0x", path));
		assert_contains(err.message, "the file shrank");
		perf_reader_free(reader);
	}
	scenario_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_spinner_is_folded),
		cmocka_unit_test(an_end_that_is_not_its_own_stays_whole),
		cmocka_unit_test(a_wait_with_something_inside_stays_whole),
		cmocka_unit_test(a_task_of_another_namespace_stays_whole),
		cmocka_unit_test(stacks_that_are_nearly_alike_stay_apart),
		cmocka_unit_test(pairs_survive_every_form_and_the_shelf),
		cmocka_unit_test(compressed_pairs_come_back_from_the_shelf),
		cmocka_unit_test(sites_beyond_the_memory_stay_whole),
		cmocka_unit_test(a_file_that_shrinks_under_its_mapping_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
