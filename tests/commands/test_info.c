/* plockan info, on generated captures, our real ones, and other projects'. */
#include "tests/support/scenario.h"
#include "tests/support/test.h"

static json_t *info_of(struct scenario *s)
{
	return plockan_json("info %s", scenario_save(s));
}

static bool can_answer(json_t *info, const char *key)
{
	json_t *question = row_where(info, "questions", "key", "%s", key);

	assert_true(bool_at(question, "answerable") == null_at(question, "needs"));
	return bool_at(question, "answerable");
}

static const char *needed_for(json_t *info, const char *key)
{
	return text_at(row_where(info, "questions", "key", "%s", key), "needs");
}

static void says_what_was_recorded(void **state)
{
	struct scenario *s = *state;
	json_t *info;

	s->hostname = "db7";
	s->command_line = "perf lock record -a";
	s->kernel_build_id = "00112233445566778899aabbccddeeff00112233";
	declare_pmu(s, 9, "cs_etm");
	emit_mmap(s, 0,
		  (struct scenario_map){ 0x1000, 0x1000, .path = "/db", .build_id = "c0ffee" });
	emit_wait(s, 5 * NS_PER_S, 6 * NS_PER_S, LOCK_A, F_MUTEX);
	emit_begin(s, 7 * NS_PER_S, LOCK_A, F_MUTEX);
	set_wall_clock(s, 1000000000 * NS_PER_S, 2 * NS_PER_S);
	info = info_of(s);

	assert_string_equal(text_at(info, "hostname"), "db7");
	assert_string_equal(text_at(info, "kernel"), s->os_release);
	assert_string_equal(text_at(info, "kernel_build_id"), s->kernel_build_id);
	assert_string_equal(text_at(info, "command_line[2]"), "record");
	assert_string_equal(text_at(info, "byte_order"), s->layout.big_endian ? "big" : "little");
	assert_int_equal(bool_at(info, "compressed"), !!s->layout.compression);
	assert_int_equal(int_at(row_where(info, "pmus", "name", "cs_etm"), "type"), 9);
	assert_string_equal(text_at(row_where(info, "build_ids", "path", "/db"), "build_id"),
			    "c0ffee");
	assert_string_equal(text_at(info, "clock"), "CLOCK_MONOTONIC");
	assert_string_equal(text_at(info, "started"), "2001-09-09T01:46:43.000000000Z");
	assert_int_equal(int_at(info, "duration_ns"), 2 * NS_PER_S);
	assert_int_equal(int_at(info, "records.SAMPLE"), 3);
	assert_int_equal(
		int_at(row_where(info, "events", "name", "lock:contention_end"), "samples"), 1);
}

static void what_the_capture_does_not_say_is_null(void **state)
{
	struct scenario *s = *state;
	json_t *info;

	s->hostname = NULL;
	info = info_of(s);
	assert_true(null_at(info, "hostname") && null_at(info, "memory_kb"));
	assert_true(null_at(info, "duration_ns") && null_at(info, "started"));
	assert_contains(plockan_text("info %s", scenario_save(s)), "no record has a time");
}

static void loss_is_placed_by_cpu_and_time(void **state)
{
	struct scenario *s = *state;
	const char *path;
	json_t *info;

	declare_lock_events(s);
	on_cpu(s, 3);
	emit_lost(s, 100, 5);
	on_cpu(s, 1);
	emit_lost(s, 200, 7);
	on_cpu(s, 3);
	emit_lost(s, 300, 11);
	path = scenario_save(s);
	info = plockan_json("info %s", path);

	assert_int_equal(int_at(info, "lost"), 23);
	assert_int_equal(count_at(info, "loss"), 2);
	assert_int_equal(int_at(info, "loss[1].cpu"), 3);
	assert_int_equal(int_at(info, "loss[1].records"), 16);
	assert_int_equal(int_at(info, "loss[1].gaps"), 2);
	assert_int_equal(int_at(info, "loss[1].first_ns"), 100);
	assert_int_equal(int_at(info, "loss[1].last_ns"), 300);
	assert_status(run_plockan("info --strict %s", path), 3);
}

static void closing_totals_do_not_count_a_loss_twice(UNUSED void **state)
{
	const char *path = testdata("x86-7.3-c/lost.data");
	json_t *info = plockan_json("info %s", path);

	assert_int_equal(sum_of(info, "loss", "gaps"), 37);
	assert_int_equal(sum_of(info, "loss", "records"), 1910);
	assert_int_equal(int_at(info, "lost"), 1922);
	assert_contains(plockan_text("info %s", path), "and 12 that only LOST_SAMPLES");
}

static void strict_tells_whole_from_damaged(UNUSED void **state)
{
	const struct run *killed =
		run_plockan("info --strict --format json %s", testdata("x86-7.3-b/killed.data"));

	assert_status(killed, 3);
	assert_true(bool_at(json_of(killed), "damaged"));
	assert_int_equal(int_at(json_of(killed), "records.SAMPLE"), 2627);
	assert_string_equal(text_at(json_of(killed), "events[0].format"), "inferred");
	assert_contains(plockan_text("info --strict %s", testdata("x86-7.3-b/zstd.data")),
			"whole, and nothing was lost");
}

static void newer_things_are_counted(void **state)
{
	struct scenario *s = *state;
	json_t *info;

	s->layout.attr_size = 256;
	emit_wait(s, 100, 200, LOCK_A, F_SPIN);
	emit_record(s, 150, 60, 0);
	put_u64(s, 1);
	emit_feature(s, 200);
	put_u64(s, 1);
	info = info_of(s);
	assert_int_equal(int_at(info, "records.UNKNOWN_60"), 1);
	assert_int_equal(int_at(info, "unknown_records"), 1);
	assert_int_equal(int_at(info, "unknown_features"), 1);
	assert_int_equal(int_at(info, "longer_attrs"), 3);
	assert_false(bool_at(info, "damaged"));
}

static void each_question_names_what_would_answer_it(void **state)
{
	struct scenario *s = *state;

	assert_contains(needed_for(info_of(s), "contention"), "-e lock:contention_begin");
	emit_wait(s, 100, 200, LOCK_A, F_SPIN);
	s->no_kallsyms = true;
	assert_true(can_answer(info_of(s), "contention"));
	assert_contains(needed_for(info_of(s), "callers"), "--kallsyms");
	assert_string_equal(needed_for(info_of(s), "cgroups"), "--all-cgroups");
	assert_string_equal(
		needed_for(plockan_json("info %s", testdata("x86-7.3-b/nocallchain.data")),
			   "callers"),
		"-g");
}

static void real_captures_answer_what_they_were_recorded_for(UNUSED void **state)
{
	static const struct {
		const char *capture, *keys;
	} cases[] = {
		{ "x86-6.1/mmap.data", "contention callers" },
		{ "x86-7.3-full/full.data",
		  "contention callers holders cgroups mmap_lock context untraced" },
		{ "x86-7.3-lockdep/lockdep-all-zstd.data", "contention hold_times" },
		{ "x86-7.3-c/futex.data", "futex" },
		{ "etm-generated/wrong-ids.data", "context etm" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json_t *info = plockan_json("info %s", testdata(cases[i].capture));
		const char *keys = "";

		for (size_t q = 0; q < count_at(info, "questions"); q++)
			if (bool_at(info, "questions[%zu].answerable", q))
				keys = textf("%s %s", keys, text_at(info, "questions[%zu].key", q));
		assert_string_equal(keys, textf(" %s", cases[i].keys));
	}
}

static void symbol_sources_come_with_their_reasons(UNUSED void **state)
{
	json_t *source;

	assert_status(run_shell("cp %s . && cp %s .", testdata("x86-6.1/mmap.data"),
				testdata("x86-7.3-d/kallsyms")),
		      0);
	source = row_where(plockan_json("info mmap.data"), "symbol_sources", "kind", "kallsyms");
	assert_false(bool_at(source, "taken"));
	assert_contains(text_at(source, "path"), "kallsyms.zst");
	assert_contains(plockan_text("info mmap.data"), "rejected  kallsyms");
	source = row_where(
		plockan_json("info mmap.data --kallsyms %s", testdata("x86-6.1/kallsyms")),
		"symbol_sources", "taken", "true");
	assert_contains(text_at(source, "path"), "x86-6.1");
}

static void text_fits_the_page(UNUSED void **state)
{
	for (const struct capture *capture = testdata_captures(); capture->path; capture++) {
		const char *text = run_shell("cd \"$(dirname %s)\" && \"$PLOCKAN\" info -v %s",
					     capture->path, strrchr(capture->path, '/') + 1)
					   ->out;

		assert_contains(text, "Records");
		for (; *text; text += strcspn(text, "\n") + 1)
			if (strcspn(text, "\n") > 100)
				fail_with("%s: a line is too long: %.120s", capture->name, text);
	}
}

/* The table lists the kernel's types only; this tells them from the recorder's. */
static size_t kernel_types_in(json_t *info)
{
	static const char kernel_types[] =
		" MMAP LOST COMM EXIT THROTTLE UNTHROTTLE FORK READ SAMPLE MMAP2 AUX ITRACE_START"
		" LOST_SAMPLES SWITCH SWITCH_CPU_WIDE NAMESPACES KSYMBOL BPF_EVENT CGROUP TEXT_POKE"
		" AUX_OUTPUT_HW_ID CALLCHAIN_DEFERRED ";
	json_t *records = value_at(info, "records");
	size_t count = 0;

	for (void *at = json_object_iter(records); at; at = json_object_iter_next(records, at))
		count += !!strstr(kernel_types, textf(" %s ", json_object_iter_key(at)));
	return count;
}

static void other_recorders_captures_have_the_expected_counts(UNUSED void **state)
{
	const char *root = shared_path("public/perf-data");
	char *table = (char *)read_file(textf("%s/expected.tsv", root)).items, *rest;
	const char *file = "";
	size_t files = 0, types_left = 0;
	json_t *info = NULL;

	for (char *name = strtok_r(table, "\t", &rest); name; name = strtok_r(NULL, "\t", &rest)) {
		const char *type = strtok_r(NULL, "\t", &rest),
			   *count = strtok_r(NULL, "\n", &rest);

		if (strcmp(name, file) != 0) {
			assert_int_equal(types_left, 0);
			file = name;
			info = plockan_json("info %s/%s", root, file);
			types_left = kernel_types_in(info);
			files++;
		}
		if (int_at(info, "records.%s", type) != strtoll(count, NULL, 10))
			fail_with("%s should have %s of %s", file, count, type);
		types_left--;
	}
	assert_int_equal(types_left, 0);
	assert_int_equal(files, 32);
	free(table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(says_what_was_recorded),
		scenario_test(what_the_capture_does_not_say_is_null),
		layout_tests(loss_is_placed_by_cpu_and_time),
		cmocka_unit_test(closing_totals_do_not_count_a_loss_twice),
		cmocka_unit_test(strict_tells_whole_from_damaged),
		scenario_test(newer_things_are_counted),
		scenario_test(each_question_names_what_would_answer_it),
		cmocka_unit_test(real_captures_answer_what_they_were_recorded_for),
		cmocka_unit_test(symbol_sources_come_with_their_reasons),
		cmocka_unit_test(text_fits_the_page),
		cmocka_unit_test(other_recorders_captures_have_the_expected_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
