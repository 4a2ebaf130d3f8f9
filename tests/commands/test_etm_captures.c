/* plockan etm on whole captures: real ones, and generated trace over real switches. */
#include "config.h"
#include "tests/support/test.h"

/* Its columns are cpu, time_ns, pid, tid and wrong. It leaves out each CPU's first context. */
static void assert_contexts_match(json_t *result, const char *tsv_path, int64_t conflicts)
{
	struct bytes tsv = read_file(tsv_path);
	json_t *contexts = value_at(result, "contexts");
	size_t next[4] = { 0 }, rows = 0;
	char *at = strchr((char *)tsv.items, '\n');

	for (size_t i = json_array_size(contexts); i-- > 0;)
		next[int_at(json_array_get(contexts, i), "cpu")] = i + 1;
	for (; at[1]; rows++) {
		int64_t row[5];
		json_t *change;

		for (size_t i = 0; i < ARRAY_SIZE(row); i++)
			row[i] = strtoll(at, &at, 10);
		change = json_array_get(contexts, next[row[0]]++);
		assert_int_equal(int_at(change, "cpu"), row[0]);
		assert_int_equal(int_at(change, "pid"), row[2]);
		assert_int_equal(int_at(change, "tid"), row[3]);
		assert_string_equal(text_at(change, "check"), row[4] ? "conflicts" : "agrees");
		if (!strcmp(text_at(result, "checks.by"), "time"))
			assert_in_range(int_at(change, "time_ns"), row[1] - 40, row[1] + 40);
	}
	assert_int_equal(json_array_size(contexts), rows + ARRAY_SIZE(next));
	assert_int_equal(int_at(result, "checks.conflicts"), conflicts);
	bytes_fini(&tsv);
}

/* A copy in which no unit says what its timestamps count. */
static const char *without_clock(const char *path)
{
	enum {
		TS_SOURCE_AT = 10 * sizeof(uint64_t)
	};
	struct bytes file;

	assert_status(run_shell("zstd -qdcf '%s' >untimed.data", path), 0);
	file = read_file("untimed.data");
	for (uint8_t *at = file.items;
	     (at = memmem(at, file.items + file.count - at, "@@@@@@@@", 8)); at += 8)
		at[TS_SOURCE_AT] = 0;
	write_file("untimed.data", file.items, file.count);
	bytes_fini(&file);
	return "untimed.data";
}

static void check_generated(const char *path, const char *tsv, int64_t conflicts)
{
	json_t *by_order;

	assert_contexts_match(plockan_json("etm --list %s", path), tsv, conflicts);
	needs_program("zstd");
	by_order = plockan_json("etm --list %s", without_clock(path));
	assert_string_equal(text_at(by_order, "checks.by"), "order");
	assert_contexts_match(by_order, tsv, conflicts);
}

static void exactly_the_seven_wrong_ids_conflict(UNUSED void **state)
{
	const char *path = testdata("etm-generated/wrong-ids.data");

	assert_int_equal(int_at(plockan_json("report %s", path), "etm.checks.conflicts"), 7);
	check_generated(path, testdata("etm-generated/wrong-ids.data.contexts.tsv"), 7);
}

static void a_system_wide_capture_has_no_conflict(UNUSED void **state)
{
	const char *path = shared_path("captures/etm-generated/system-wide.data");

	check_generated(path, textf("%s.contexts.tsv", path), 0);
}

static void switch_records_alone_give_every_pid(UNUSED void **state)
{
	const char *path = shared_path("captures/etm-generated/switches-only.data");

	assert_contexts_match(plockan_json("etm --list %s", path), textf("%s.contexts.tsv", path),
			      0);
}

static void real_captures_name_their_threads(UNUSED void **state)
{
	const char *real = shared_path("public/coresight");
	json_t *n1 = plockan_json("etm --list %s/arm-n1sdp/sort_multi_thread.perf.data", real);
	json_t *pixel = plockan_json("etm %s/simpleperf/v0_perf_2019.data", real);

	assert_int_equal(int_at(n1, "checks.agrees"), 4);
	assert_int_equal(count_at(n1, "contexts"), 4);
	assert_int_equal(int_at(n1, "contexts[2].tid"), 265814);
	assert_int_equal(int_at(n1, "packets"), 41640);
	assert_int_equal(int_at(row_where(n1, "threads", "tid", "265814"), "pid"), 265811);
	assert_int_equal(int_at(pixel, "packets"), 351907);
	assert_string_equal(text_at(pixel, "threads[0].comm"), "etm_test_loop");
}

static void a_cut_is_named_as_the_reason_for_finding_nothing(UNUSED void **state)
{
	needs_program("zstd");
	run_shell("zstd -qdc '%s' | head -c 700 >cut.data",
		  testdata("etm-generated/wrong-ids.data"));
	assert_refused(run_plockan("etm cut.data"), "what is left has no hardware trace");
	assert_refused(run_plockan("context cut.data"), "what is left has no context switches");
}

/* The byte becomes a mispredict, which libopencsd 1.3.3 does not survive. */
static void a_damaged_real_trace_is_followed_to_its_end(UNUSED void **state)
{
	struct bytes file;
	const struct run *run;

	if (!HAVE_OPENCSD)
		skip_because("configure did not find libopencsd");
	file = read_file(shared_path("public/coresight/arm-n1sdp/sort_multi_thread.perf.data"));
	file.items[60429] = 0x30;
	write_file("damaged.data", file.items, file.count);
	bytes_fini(&file);
	run = run_plockan("etm --functions damaged.data");
	assert_status(run, 0);
	assert_contains(run->err, "could not be followed in 1 place");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(exactly_the_seven_wrong_ids_conflict),
		cmocka_unit_test(a_system_wide_capture_has_no_conflict),
		cmocka_unit_test(switch_records_alone_give_every_pid),
		cmocka_unit_test(real_captures_name_their_threads),
		cmocka_unit_test(a_cut_is_named_as_the_reason_for_finding_nothing),
		cmocka_unit_test(a_damaged_real_trace_is_followed_to_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
