/* The scenario writer could share a mistake with our reader, so perf reads what it writes. */
#include "tests/support/scenario.h"
#include "tests/support/test.h"

static void tell_story(struct scenario *s)
{
	as_task(s, 200, 201);
	emit_comm(s, 0, "worker");
	on_cpu(s, 2);
	in_stack(s, "__mutex_lock pipe_write+0x24");
	emit_begin(s, 1000, LOCK_A, F_SPIN | F_MUTEX);
	on_cpu(s, 1);
	emit_lost(s, 2000, 7);
	emit_end_ret(s, 3000, LOCK_A, -4);
	declare_tracepoint(s, "made:up", "u8 small; __data_loc char[] name; long wide",
			   "\"%d %s %ld\", REC->small, __get_str(name), REC->wide");
	emit_sample(s, 4000, "made:up");
	set_field(s, "small", 9);
	set_text(s, "name", "hello");
	set_field(s, "wide", 77);
}

static const char *perf_script(struct scenario *s, const char *fields)
{
	const char *path = scenario_save(s);
	const struct run *run;

	run = run_shell("perf script -i %s --kallsyms $(dirname %s)/kallsyms --ns -F %s "
			"--show-lost-events >out && tr -s ' \t' ' ' <out",
			path, path, fields);
	assert_status(run, 0);
	return run->out;
}

static void assert_perf_reads(struct layout layout)
{
	struct scenario *s;
	const char *text;

	needs_program("perf");
	s = scenario_new(&layout);
	tell_story(s);
	text = perf_script(s, "comm,pid,tid,cpu,time,event,trace");
	assert_contains(text, textf("worker 200/201 [002] 0.000001000: lock:contention_begin: "
				    "%s (flags=SPIN|MUTEX)",
				    address_text(s, LOCK_A)));
	assert_contains(text, "[001] 0.000002000: PERF_RECORD_LOST lost 7");
	assert_contains(text, "(ret=-4)");
	assert_contains(text, "made:up: 9 hello 77");
	if (!layout.narrow)
		assert_contains(perf_script(s, "ip,sym,symoff"), "pipe_write+0x24");
	scenario_free(s);
}

static void perf_reads_each_sample_layout(UNUSED void **state)
{
	assert_perf_reads((struct layout){ 0 });
	assert_perf_reads((struct layout){ .sample_type = SAMPLES_BY_ID, .attr_size = 112 });
	assert_perf_reads((struct layout){ .sample_type = SAMPLES_WITH_EVERYTHING });
}

static void perf_reads_other_machines(UNUSED void **state)
{
	assert_perf_reads((struct layout){ .big_endian = true });
	assert_perf_reads((struct layout){ .narrow = true });
}

static void perf_reads_each_container(UNUSED void **state)
{
	assert_perf_reads((struct layout){ .order = ORDER_ROUNDS, .round_records = 2 });
	assert_perf_reads((struct layout){ .order = ORDER_OVERWRITE });
	assert_perf_reads((struct layout){ .container = CONTAINER_PIPE });
	assert_perf_reads((struct layout){ .container = CONTAINER_DIRECTORY });
	assert_perf_reads((struct layout){ .compression = COMPRESSION_OLD });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(perf_reads_each_sample_layout),
		cmocka_unit_test(perf_reads_other_machines),
		cmocka_unit_test(perf_reads_each_container),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
