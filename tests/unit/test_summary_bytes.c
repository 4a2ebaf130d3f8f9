/* The summary's parser on bytes that plockan did not write. */
#include "analyzer/analysis/gather.h"
#include "analyzer/analysis/summarize.h"
#include "analyzer/diff/comparison.h"
#include "analyzer/render/diff_view.h"
#include "analyzer/summary/codec.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

struct blob {
	char *bytes;
	size_t size;
};

static struct blob blob_of(struct out *out)
{
	struct blob blob;

	blob.bytes = out_take(out, &blob.size);
	return blob;
}

/* Something for every table. */
static struct blob encode_story(struct scenario *s)
{
	struct out *out = out_open_memory();
	struct error err;

	emit_comm(s, 1, "worker");
	emit_cgroup(s, 2, 7, "/jobs");
	in_cgroup(s, 7);
	for (uint64_t time = 1000; time < 6000; time += 1000) {
		as_task(s, 100, 101);
		in_stack(s, "__mutex_lock mutex_lock pipe_read");
		emit_begin(s, time, LOCK_A, F_MUTEX);
		as_task(s, 100, 102);
		in_stack(s, "__mutex_unlock_slowpath pipe_write");
		emit_release(s, time + 10, LOCK_A);
		as_task(s, 100, 101);
		emit_end(s, time + time / 10, LOCK_A);
	}
	emit_begin(s, 7000, kernel_object(s, "tasklist_lock", 8), F_SPIN | F_WRITE);
	emit_lost(s, 8000, 3);

	struct query query = { .split_threads = true, .user_frames = true, .holders = true };
	struct analysis *analysis = summarize_capture(scenario_save(s), &query, out, &err);

	assert_non_null(analysis);
	analysis_free(analysis);
	return blob_of(out);
}

static struct blob file_of(struct blob encoded)
{
	struct summary_file file = { 0 };
	struct out *out = out_open_memory();
	struct error err;

	assert_int_equal(summary_file_add(&file, encoded.bytes, encoded.size, &err), 0);
	summary_file_write(&file, out);
	summary_file_fini(&file);
	return blob_of(out);
}

/* The recording as it would be encoded again, or no bytes if the file is refused. */
static struct blob parse(const char *bytes, size_t size)
{
	char *exact = xmemdup(bytes, size);
	struct out *out = out_open_memory();
	struct summary summary = { 0 };
	struct error err;

	if (!summary_file_parse(&summary, NULL, exact, size, &err))
		summary_encode(&summary, out);
	summary_fini(&summary);
	free(exact);
	return blob_of(out);
}

static void assert_reads_as(struct blob file, struct blob expected, bool or_is_refused)
{
	struct blob got = parse(file.bytes, file.size);

	if (got.size || !or_is_refused) {
		assert_int_equal(got.size, expected.size);
		assert_memory_equal(got.bytes, expected.bytes, got.size);
	}
	free(got.bytes);
}

static void no_cut_or_flipped_bit_changes_what_is_read(void **state)
{
	struct blob encoded = encode_story(*state), file = file_of(encoded);

	assert_reads_as(file, encoded, false);
	for (size_t size = 0; size < file.size; size++)
		assert_reads_as((struct blob){ file.bytes, size }, (struct blob){ file.bytes, 0 },
				true);
	for (size_t bit = 0; bit < 8 * file.size; bit++) {
		uint8_t *byte = (uint8_t *)file.bytes + bit / 8;

		*byte ^= 1 << bit % 8;
		assert_reads_as(file, encoded, true);
		*byte ^= 1 << bit % 8;
	}
	free(file.bytes);
	free(encoded.bytes);
}

/* As both sides of a comparison, if it can be read at all. */
static bool use(struct blob encoded, const struct rules *rules)
{
	struct comparison_options options = { { { BY_CLASS, BY_STACK, BY_COMM }, 3 },
					      .thresholds = THRESHOLDS_UNSET,
					      .stacks = true };
	struct summary summary = { 0 };
	struct error err;
	int status = 0;

	for (enum side side = BEFORE; side < SIDES && !status; side++)
		status = summary_decode(&summary, encoded.bytes, encoded.size, &err);
	if (!status) {
		struct out *out = out_open_memory();
		struct comparison comparison;

		profile_find_callers(&summary.profile);
		naming_classify(&summary.profile, rules);
		filter_select_groups(&(struct filter){ 0 }, &summary.profile, NULL, &err);
		comparison_make(&comparison, &summary, 1, &options);
		diff_to_text(&comparison, 0, out);
		diff_to_json(&comparison, 0, out);
		diff_to_folded(&comparison, 0, out);
		assert_int_equal(comparison.worse + comparison.better, 0);
		comparison_fini(&comparison);
		out_abandon(out);
	}
	summary_fini(&summary);
	return !status;
}

/* A checksum is no defence against a writer that is wrong. */
static void any_byte_behind_the_checksum_is_safe(void **state)
{
	static const uint8_t values[] = { 0, 1, 2, 9, 0x7f, 0xff };
	struct blob encoded = encode_story(*state);
	struct error err;
	struct rules *rules = rules_load(NULL, 0, &err);
	size_t read = 0;

	for (size_t i = 0; i < encoded.size; i++) {
		char original = encoded.bytes[i];

		assert_false(use((struct blob){ encoded.bytes, i }, rules));
		for (size_t j = 0; j < ARRAY_SIZE(values); j++) {
			encoded.bytes[i] = (char)values[j];
			read += use(encoded, rules);
		}
		encoded.bytes[i] = original;
	}
	assert_in_range(read, encoded.size, (ARRAY_SIZE(values) - 1) * encoded.size);
	rules_free(rules);
	free(encoded.bytes);
}

/* The table that follows is of zeros, which compress far beyond what a reader allows. */
static void later_columns_and_tables_are_stepped_over(void **state)
{
	struct blob encoded = encode_story(*state);
	struct out *out = out_open_memory();

	out_write(out, encoded.bytes, encoded.size - 1);
	out_write(out,
		  "\x1e\x02"
		  "ab"
		  "\x7f\x01"
		  "c",
		  7);
	for (size_t i = 0; i < 1000000; i++)
		out_char(out, 0);

	struct blob later = blob_of(out), file = file_of(later);

	assert_reads_as(file, encoded, false);
	free(file.bytes);
	free(later.bytes);
	free(encoded.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(no_cut_or_flipped_bit_changes_what_is_read),
		scenario_test(any_byte_behind_the_checksum_is_safe),
		scenario_test(later_columns_and_tables_are_stepped_over),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
