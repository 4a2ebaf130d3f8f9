/* plockan dump. */
#include "formats/perf/records/abi.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

static json_t *records_of(struct scenario *s, const char *options)
{
	return value_at(plockan_json("dump %s %s", scenario_save(s), options), "records");
}

static void a_sample_is_decoded(void **state)
{
	struct scenario *s = *state;
	json_t *records;

	as_task(s, 7, 8);
	on_cpu(s, 2);
	emit_comm(s, 50, "worker");
	in_stack(s, "__mutex_lock pipe_write+0x24 | 0x401000");
	emit_begin(s, 100, LOCK_A, F_SPIN | F_MUTEX);
	emit_end_ret(s, 200, LOCK_A, -4);
	records = records_of(s, "--type sample -v");

	assert_int_equal(count_at(records, "."), 2);
	assert_string_equal(text_at(records, "[0].event"), "lock:contention_begin");
	assert_int_equal(int_at(records, "[0].time_ns"), 100);
	assert_int_equal(int_at(records, "[0].cpu"), 2);
	assert_int_equal(int_at(records, "[0].pid"), 7);
	assert_int_equal(int_at(records, "[0].tid"), 8);
	assert_string_equal(text_at(records, "[0].comm"), "worker");
	assert_string_equal(text_at(records, "[0].payload.lock_addr"), address_text(s, LOCK_A));
	assert_string_equal(text_at(records, "[0].payload.flag_names"), "SPIN|MUTEX");
	assert_int_equal(int_at(records, "[1].payload.ret"), -4);
	assert_int_equal(count_at(records, "[0].frames"), 3);
	assert_string_equal(text_at(records, "[0].frames[1].function"), "pipe_write");
	assert_int_equal(int_at(records, "[0].frames[1].offset"), 0x24);
	assert_true(bool_at(records, "[0].frames[2].user"));
	assert_true(null_at(records, "[0].frames[2].function"));
}

static void each_kind_of_field_is_decoded(void **state)
{
	struct scenario *s = *state;
	json_t *payload;

	declare_tracepoint(
		s, "made:up",
		"char comm[4]; __data_loc char[] name; __rel_loc char[] near; s16 small; "
		"u8 mac[3]; u64 huge",
		NULL);
	emit_sample(s, 100, "made:up");
	set_text(s, "comm", "full, with no NUL");
	set_text(s, "name", "located");
	set_text(s, "near", "relative");
	set_field(s, "small", -3);
	set_text(s, "mac", "\x01\xfe");
	set_field(s, "huge", UINT64_MAX);
	payload = value_at(records_of(s, "-e made:up"), "[0].payload");

	assert_string_equal(text_at(payload, "comm"), "full");
	assert_string_equal(text_at(payload, "name"), "located");
	assert_string_equal(text_at(payload, "near"), "relative");
	assert_int_equal(int_at(payload, "small"), -3);
	assert_string_equal(text_at(payload, "mac"), "01fe00");
	assert_string_equal(text_at(payload, "huge"), "0xffffffffffffffff");
}

static json_t *fields_of(json_t *records, const char *type)
{
	return value_at(row_where(records, ".", "type", "%s", type), "fields");
}

static void side_records_are_decoded(void **state)
{
	struct scenario *s = *state;
	json_t *records;

	emit_fork(s, 10, 100, 101);
	emit_exec(s, 20, "new");
	emit_mmap(s, 30,
		  (struct scenario_map){ 0x1000, 0x2000, 0x3000, "/new", .build_id = "ab12" });
	emit_cgroup(s, 40, 5, "/app");
	emit_cpu_switch(s, 50, SWITCH_PREEMPTED, 9, 10);
	emit_lost(s, 60, 77);
	emit_record(s, 70, PERF_RECORD_AUX, 0);
	put_u64(s, 0x100);
	put_u64(s, 48);
	put_u64(s, 1);
	records = records_of(s, "--time 0.000000001,");

	assert_int_equal(count_at(records, "."), 7);
	assert_int_equal(int_at(fields_of(records, "FORK"), "tid"), 101);
	assert_true(bool_at(fields_of(records, "COMM"), "exec"));
	assert_string_equal(text_at(fields_of(records, "MMAP2"), "page_offset"), "0x3000");
	assert_string_equal(text_at(fields_of(records, "MMAP2"), "build_id"), "ab12");
	assert_string_equal(text_at(fields_of(records, "CGROUP"), "path"), "/app");
	assert_int_equal(int_at(fields_of(records, "SWITCH_CPU_WIDE"), "next_tid"), 10);
	assert_true(bool_at(fields_of(records, "SWITCH_CPU_WIDE"), "preempted"));
	assert_int_equal(int_at(fields_of(records, "LOST"), "lost"), 77);
	assert_int_equal(int_at(fields_of(records, "AUX"), "size"), 48);
}

static void a_cookie_is_not_a_frame(void **state)
{
	struct scenario *s = *state;
	json_t *records;

	in_stack(s, "__mutex_lock");
	defer_user_stack(s, 0xc00c1e);
	emit_begin(s, 100, LOCK_A, F_MUTEX);
	emit_deferred(s, 200, 0xc00c1e, "0x401000 0x402000");
	records = records_of(s, "--type SAMPLE,CALLCHAIN_DEFERRED");

	assert_int_equal(count_at(records, "[0].frames"), 1);
	assert_string_equal(text_at(records, "[0].cookie"), "0xc00c1e");
	assert_string_equal(text_at(records, "[1].fields.cookie"), "0xc00c1e");
	assert_string_equal(text_at(records, "[1].frames[1].address"), "0x402000");
	assert_true(bool_at(records, "[1].frames[1].user"));
}

static void an_unknown_record_is_shown_as_bytes(void **state)
{
	struct scenario *s = *state;

	emit_record(s, 0, 999, 0);
	put_u64(s, 0x1122334455667788);
	assert_string_equal(text_at(records_of(s, "--type UNKNOWN_999 --hex"), "[0].bytes"),
			    "e7030000000010008877665544332211");
}

/* The times of the records that the options select. */
static const char *times_of(struct scenario *s, const char *options)
{
	json_t *records = records_of(s, options);
	const char *times = "";

	for (size_t i = 0; i < count_at(records, "."); i++)
		times = textf("%s%s%" PRId64, times, i ? " " : "",
			      int_at(records, "[%zu].time_ns", i));
	return times;
}

static void options_select_and_order(void **state)
{
	struct scenario *s = *state;

	on_cpu(s, 1);
	emit_comm(s, 5, "first");
	emit_wait(s, 30, 40, LOCK_A, F_SPIN);
	on_cpu(s, 2);
	as_task(s, 200, 201);
	emit_wait(s, 10, 20, LOCK_A, F_SPIN);
	emit_exit(s, 50);

	assert_string_equal(times_of(s, "--type SAMPLE"), "10 20 30 40");
	assert_string_equal(times_of(s, "--type SAMPLE --order file"), "30 40 10 20");
	assert_string_equal(times_of(s, "--type SAMPLE -E 3"), "10 20 30");
	assert_string_equal(times_of(s, "--type EXIT -e lock:contention_end"), "20 40 50");
	assert_string_equal(times_of(s, "-C 2"), "10 20 50");
	assert_string_equal(times_of(s, "--tid 201"), "10 20 50");
	assert_string_equal(times_of(s, "--comm first"), "5 30 40");
	assert_string_equal(times_of(s, "--time 0.000000015,0.000000035"), "20 30");
	assert_string_equal(times_of(s, "--time 50%-100%"), "30 40 50");
}

static void what_cannot_apply_is_refused(UNUSED void **state)
{
	const char *path = testdata("x86-6.1/mmap.data");

	assert_refused(run_plockan("dump --type SAMPEL %s", path), "'SAMPEL' is not a record type");
	assert_refused(run_plockan("dump -e cycles %s", path), "no event 'cycles'");
	assert_refused(run_plockan("dump --order file --comm x %s", path), "--order time");
	assert_refused(run_plockan("dump --order file -v %s", path), "--order time");
}

static void strict_judges_the_whole_capture(UNUSED void **state)
{
	assert_status(run_plockan("dump --strict -E 1 %s", testdata("x86-7.3-c/lost.data")), 3);
}

static void a_pipe_can_be_read_twice_for_names(UNUSED void **state)
{
	const struct run *run =
		run_shell("cat %s | \"$PLOCKAN\" dump - -E 1 --type SAMPLE --kallsyms %s",
			  testdata("x86-7.3-b/pipe-zstd.data"), testdata("x86-7.3-b/kallsyms"));

	assert_status(run, 0);
	assert_contains(run->out, "lock_addr=0xffff");
	assert_contains(run->out, " entry_SYSCALL_64_after_hwframe+0x");
}

static void samples_are_those_that_perf_lists(UNUSED void **state)
{
	const char *path = testdata("x86-6.1/messaging.data");

	needs_program("perf");
	assert_status(run_shell("perf script -i %s -G --ns -F time,tid,event,trace | "
				"awk '{ print $2, $1, $3, $4 }' | tr -d : >perf && "
				"\"$PLOCKAN\" dump --type SAMPLE %s | "
				"awk '/^0x/ { sub(/.*\\//, \"\", $4); sub(/^-$/, -1, $4); "
				"for (i = 5; $i !~ /^lock:/; i++); print $2, $4, $i, $(i + 3) }' | "
				"tr -d : | sed s/lock_addr=// >ours && "
				"[ $(wc -l <ours) = 4944 ] && cmp perf ours >&2",
				path, path),
		      0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(a_sample_is_decoded),
		layout_tests(each_kind_of_field_is_decoded),
		layout_tests(side_records_are_decoded),
		scenario_test(a_cookie_is_not_a_frame),
		scenario_test(an_unknown_record_is_shown_as_bytes),
		scenario_test(options_select_and_order),
		cmocka_unit_test(what_cannot_apply_is_refused),
		cmocka_unit_test(strict_judges_the_whole_capture),
		cmocka_unit_test(a_pipe_can_be_read_twice_for_names),
		cmocka_unit_test(samples_are_those_that_perf_lists),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
