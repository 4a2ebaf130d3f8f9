/* plockan etm on generated trace: whose it is, when, and what became of the rest. */
#include "decoders/coresight/stream.h"
#include "tests/support/etm.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

#define TIMED (ETM_TID_IN_VMID | ETM_TIMESTAMPS)
#define CODE UINT64_C(0x400000)

/* Where the current CPU's buffer has got to, for stories that use one. */
static uint64_t offset;

static struct scenario *start(void **state, struct etm_setup setup)
{
	offset = 0;
	emit_coresight(*state, setup);
	return *state;
}

static void add_turn(struct bytes *trace, int64_t tid, const char *atoms)
{
	etm_context(trace, 0, tid);
	etm_address(trace, CODE);
	etm_atoms(trace, atoms);
}

static struct bytes synced_turn(int64_t tid, const char *atoms)
{
	struct bytes trace = { 0 };

	etm_sync(&trace);
	etm_trace_on(&trace);
	add_turn(&trace, tid, atoms);
	return trace;
}

static void emit_raw_turn(struct scenario *s, uint64_t time, int64_t tid, const char *atoms)
{
	struct bytes trace = synced_turn(tid, atoms);

	emit_slice(s, time, &offset, &trace, AUX_RAW);
}

static void add_framed_turn(struct bytes *frames, uint8_t id, int64_t tid, const char *atoms)
{
	struct bytes trace = synced_turn(tid, atoms);

	etm_frames(frames, id, &trace);
}

static json_t *summary(struct scenario *s, const char *options)
{
	return plockan_json("etm --list %s %s", options, scenario_save(s));
}

static int64_t branches_of(json_t *result, int64_t tid)
{
	return int_at(row_where(result, "threads", "tid", "%" PRId64, tid), "branches");
}

static json_t *left_over(json_t *result, const char *reason)
{
	return row_where(result, "unattributed", "reason", "%s", reason);
}

/* Each change as "cpu:tid", with ! for a conflict and ? if it is unchecked. */
static const char *changes_of(json_t *result)
{
	const char *text = "";

	for (size_t i = 0; i < count_at(result, "contexts"); i++) {
		json_t *change = value_at(result, "contexts[%zu]", i);
		char check = text_at(change, "check")[0];

		text = textf("%s%s%d:%" PRId64 "%s", text, i ? " " : "",
			     null_at(change, "cpu") ? -1 : (int)int_at(change, "cpu"),
			     int_at(change, "tid"),
			     check == 'a'   ? ""
			     : check == 'c' ? "!"
					    : "?");
	}
	return text;
}

static void a_shared_sink_is_split_by_trace_id(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = ETM_CONTEXT_ID });
	struct bytes frames = { 0 };

	as_task(s, 100, 101);
	emit_comm(s, 0, "worker");
	add_framed_turn(&frames, ETM_ID_OF(2), 101, "EEN");
	add_framed_turn(&frames, 0x20, 5, "");
	add_framed_turn(&frames, ETM_ID_OF(1), 0xfffffff0, "E");
	emit_slice(s, 1000, &offset, &frames, 0);

	json_t *result = summary(s, "");
	json_t *nameless = row_where(result, "threads", "tid", "4294967280");

	assert_string_equal(changes_of(result), "1:4294967280? 2:101?");
	assert_int_equal(int_at(result, "packets"), 14);
	assert_int_equal(branches_of(result, 101), 3);
	assert_string_equal(text_at(result, "contexts[1].comm"), "worker");
	assert_true(null_at(nameless, "pid") && null_at(nameless, "comm"));
	assert_int_equal(int_at(left_over(result, "before-id"), "packets"), 6);
	assert_int_equal(int_at(left_over(result, "other-source"), "bytes"), 35);
}

static void hardware_ids_are_unique_only_in_a_sink(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = ETM_CONTEXT_ID });

	for (unsigned cpu = 0; cpu < 4; cpu++) {
		on_cpu(s, cpu);
		emit_hw_id(s, 10, 7 + cpu / 2, 1 + cpu % 2);
	}
	for (unsigned cpu = 0; cpu < 4; cpu += 2) {
		struct bytes frames = { 0 };

		add_framed_turn(&frames, 2, 50 + cpu, "E");
		add_framed_turn(&frames, ETM_ID_OF(cpu), 99, "E");
		on_cpu(s, cpu);
		emit_slice(s, 1000, &(uint64_t){ 0 }, &frames, 0);
	}
	assert_string_equal(changes_of(summary(s, "")), "1:50? 3:52?");
}

static void time_goes_to_the_level_that_spent_it(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = TIMED, .converts = true });
	struct bytes trace = synced_turn(7, "");

	etm_timestamp(&trace, 1000);
	etm_atoms(&trace, "EEE");
	etm_context(&trace, 2, ETM_NO_TID);
	etm_timestamp(&trace, 1300);
	etm_atoms(&trace, "E");
	etm_context(&trace, 2, 8); /* a quarter of the way, by branches */
	etm_atoms(&trace, "EEE");
	etm_timestamp(&trace, 1700);
	etm_trace_on(&trace); /* nothing is traced until 5000 */
	etm_timestamp(&trace, 5000);
	etm_atoms(&trace, "N");
	etm_timestamp(&trace, 5050);
	emit_slice(s, 6000, &offset, &trace, AUX_RAW);

	json_t *result = summary(s, ""), *first = row_where(result, "threads", "tid", "7");

	assert_int_equal(int_at(row_where(first, "levels", "el", "0"), "time_ns"), 300);
	assert_int_equal(int_at(row_where(first, "levels", "el", "2"), "time_ns"), 100);
	assert_int_equal(int_at(row_where(result, "threads", "tid", "8"), "time_ns"), 350);
	assert_int_equal(int_at(result, "contexts[1].time_ns"), 1400);
	assert_int_equal(int_at(result, "contexts[1].earliest_ns"), 1300);
	assert_int_equal(int_at(result, "contexts[1].latest_ns"), 1700);
	assert_int_equal(sum_of(summary(s, "--time 0.000004,"), "threads", "branches"), 1);
	assert_int_equal(sum_of(summary(s, "--time 0.0000011,0.00000115"), "threads", "time_ns"),
			 50);
}

static void timestamps_of_another_clock_are_not_converted(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = TIMED });
	struct bytes trace = synced_turn(7, "");

	etm_timestamp(&trace, 1000);
	etm_atoms(&trace, "E");
	etm_timestamp(&trace, 1250);
	emit_slice(s, 2000, &offset, &trace, AUX_RAW);

	json_t *result = summary(s, "");

	assert_true(null_at(result, "contexts[0].time_ns") &&
		    null_at(result, "threads[0].time_ns"));
	assert_int_equal(int_at(result, "threads[0].ticks"), 250);
	assert_refused(run_plockan("etm --time 0,1 %s", scenario_save(s)), "virtual counter");
}

static void timestamps_far_from_the_recording_are_not_believed(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = TIMED, .converts = true });
	struct bytes trace = synced_turn(7, "");

	etm_timestamp(&trace, 3600 * NS_PER_S);
	emit_slice(s, 2000, &offset, &trace, AUX_RAW);
	assert_string_equal(text_at(summary(s, ""), "timestamps"), "ticks");
}

/* Turns of 100 us. A tid of -1 in `traced` leaves a gap there, as a filter does. */
static void tell_turns(struct scenario *s, const int *switched, const int *traced, size_t count)
{
	struct bytes trace = { 0 };

	etm_sync(&trace);
	for (size_t i = 0; i < count; i++) {
		uint64_t time = NS_PER_S + i * 100 * NS_PER_US;

		switch_to(s, time, switched[i], switched[i]);
		if (traced[i] < 0) {
			etm_trace_on(&trace);
			continue;
		}
		etm_context(&trace, 2, traced[i]);
		etm_timestamp(&trace, time + 5 * NS_PER_US);
		etm_atoms(&trace, "EN");
	}
	emit_slice(s, 2 * NS_PER_S, &offset, &trace, AUX_RAW);
}

static void check_one_wrong_id(void **state, bool converts)
{
	static const int switched[] = { 1, 2, 3, 1, 4, 2, 5, 3, 1, 2 };
	static const int traced[] = { 1, 2, 5, 1, 4, 2, 5, 3, 1, 9 };
	struct scenario *s =
		start(state, (struct etm_setup){ .config = TIMED, .converts = converts });

	tell_turns(s, switched, traced, ARRAY_SIZE(traced));

	json_t *result = summary(s, "");

	assert_string_equal(text_at(result, "checks.by"), converts ? "time" : "order");
	assert_string_equal(changes_of(result), "0:1 0:2 0:5! 0:1 0:4 0:2 0:5 0:3 0:1 0:9!");
	assert_int_equal(int_at(result, "contexts[2].switched_in_tid"), 3);
	assert_string_equal(changes_of(summary(s, "--tid 5")), "0:5! 0:5");
	assert_contains(plockan_text("etm %s", scenario_save(s)), "8 agree, 2 conflict");
}

static void one_wrong_id_is_one_conflict_by_time(void **state)
{
	check_one_wrong_id(state, true);
}

static void one_wrong_id_is_one_conflict_by_order(void **state)
{
	check_one_wrong_id(state, false);
}

static void filtered_trace_may_pass_over_turns(void **state)
{
	static const int switched[] = { 1, 0, 7, 0, 2, 8, 1, 0, 3, 0, 2, 0, 1, 0, 4, 0, 3 };
	static const int traced[] = { 1, -1, -1, -1, 2, -1, 1, -1, 4, -1, 2, -1, 1, -1, 4, -1, 3 };
	struct scenario *s = start(state, (struct etm_setup){ .config = TIMED });

	tell_turns(s, switched, traced, ARRAY_SIZE(traced));
	assert_string_equal(changes_of(summary(s, "")), "0:1 0:2 0:1 0:4! 0:2 0:1 0:4 0:3");
}

/* As in trace of user space: no idle task, no kernel threads, and a tenth of the other turns
 * missing. */
static json_t *check_filtered_turns(uint64_t seed, size_t wrong_every, size_t *wrong)
{
	enum {
		TURNS = 3000,
		USER_THREADS = 12,
		FIRST_USER = 100
	};
	static int switched[TURNS], traced[TURNS];
	struct scenario *s = scenario_new(NULL);
	json_t *result;

	for (size_t i = 0; i < TURNS; i++) {
		uint64_t pick = random_below(&seed, 2 * USER_THREADS);

		switched[i] = i % 2 ? (int)pick % 3 : FIRST_USER + (int)pick / 2;
		traced[i] = i % 2 || !random_below(&seed, 10) ? -1 : switched[i];
		if (traced[i] > 0 && i % wrong_every == wrong_every - 2) {
			traced[i] = FIRST_USER + (int)(pick / 2 + 5) % USER_THREADS;
			++*wrong;
		}
	}
	start((void *[]){ s }, (struct etm_setup){ .config = TIMED });
	tell_turns(s, switched, traced, TURNS);
	result = summary(s, "");
	scenario_free(s);
	return result;
}

static void filtered_trace_has_no_more_conflicts_than_wrong_ids(UNUSED void **state)
{
	for (uint64_t seed = 0; seed < 3; seed++) {
		size_t wrong = 0;
		json_t *result = check_filtered_turns(seed, SIZE_MAX, &wrong);

		assert_int_equal(int_at(result, "checks.agrees"), count_at(result, "contexts"));
		result = check_filtered_turns(seed, 100, &wrong);
		assert_in_range(int_at(result, "checks.conflicts"), wrong / 2, wrong);
	}
}

static void trace_may_start_anywhere_among_the_switches(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = TIMED });
	struct bytes trace = synced_turn(1, "E");

	for (int i = 0; i < 1000; i++)
		switch_to(s, 1000 + i, 1 + i % 2, 1 + i % 2);
	switch_to(s, 3000, 3, 3);
	add_turn(&trace, 2, "E");
	add_turn(&trace, 3, "E");
	emit_slice(s, 4000, &offset, &trace, AUX_RAW | AUX_TRUNCATED);
	assert_string_equal(changes_of(summary(s, "")), "0:1 0:2 0:3");
	assert_status(run_plockan("etm --strict %s", scenario_save(s)), 3);
}

static void check_lost_switches(void **state, bool converts)
{
	struct scenario *s =
		start(state, (struct etm_setup){ .config = TIMED, .converts = converts });
	struct bytes trace = { 0 };

	switch_to(s, 10000, 1, 1);
	as_task(s, 3, 3);
	emit_lost(s, 39000, 4);
	switch_to(s, 40000, 4, 4);
	etm_sync(&trace);
	for (int tid = 1; tid <= 4; tid++) {
		etm_timestamp(&trace, tid * 10000 + 100);
		add_turn(&trace, tid, "E");
	}
	emit_slice(s, 50000, &offset, &trace, AUX_RAW);
	assert_string_equal(changes_of(summary(s, "")), "0:1 0:2? 0:3? 0:4");
}

static void lost_switches_are_no_conflict_by_time(void **state)
{
	check_lost_switches(state, true);
}

static void lost_switches_are_no_conflict_by_order(void **state)
{
	check_lost_switches(state, false);
}

static void a_reused_tid_goes_by_its_slice(void **state)
{
	struct scenario *s =
		start(state, (struct etm_setup){ .config = ETM_CONTEXT_ID, .per_task = true });

	emit_comm(s, 0, "shell");
	emit_itrace_start(s, 100, 7, 7);
	emit_exec(s, 110, "first");
	emit_raw_turn(s, 200, 7, "E");
	emit_exit(s, 300);
	as_task(s, 100, 100);
	emit_fork(s, 400, 100, 7);
	emit_itrace_start(s, 500, 100, 7);
	emit_raw_turn(s, 600, 7, "EE");

	json_t *result = summary(s, "");

	assert_int_equal(int_at(row_where(result, "threads", "comm", "first"), "branches"), 1);
	assert_int_equal(int_at(row_where(result, "threads", "pid", "100"), "branches"), 2);
}

static void after_damage_or_overflow_the_thread_is_unknown(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = ETM_CONTEXT_ID });
	struct bytes trace = synced_turn(7, "E");

	etm_overflow(&trace);
	etm_atoms(&trace, "EE");
	add_turn(&trace, 7, "E");
	bytes_add(&trace, "\x08\xf7\xf7", 3);
	etm_sync(&trace);
	etm_atoms(&trace, "EEEE");
	emit_slice(s, 1000, &offset, &trace, AUX_RAW);

	const struct run *run = run_plockan("etm --strict --format json %s", scenario_save(s));

	assert_status(run, 3);
	assert_contains(run->err, "damaged in 1 place");
	assert_int_equal(branches_of(json_of(run), 7), 2);
	assert_int_equal(int_at(left_over(json_of(run), "overflow"), "branches"), 2);
	assert_int_equal(int_at(left_over(json_of(run), "before-id"), "branches"), 4);
	assert_int_equal(int_at(left_over(json_of(run), "damaged"), "bytes"), 3);
	assert_status(run_plockan("report --strict %s", scenario_save(s)), 3);
}

static void a_snapshot_is_counted_back_from_its_end(void **state)
{
	struct scenario *s =
		start(state, (struct etm_setup){ .config = ETM_CONTEXT_ID, .snapshot = true });
	struct bytes frames = { 0 };

	add_framed_turn(&frames, ETM_ID_OF(0), 6, "E");
	add_framed_turn(&frames, ETM_ID_OF(0), 7, "EE");
	emit_aux(s, 1000, 4096, 4096, AUX_OVERWRITE);
	emit_auxtrace(s, 1000, 4096 - frames.count + 8, frames.items + 8, frames.count - 8);
	bytes_fini(&frames);
	assert_string_equal(changes_of(summary(s, "--strict")), "0:7?");
}

static void records_and_bytes_may_each_be_missing(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = ETM_CONTEXT_ID });
	struct bytes split = synced_turn(6, "EEE"), orphan = synced_turn(7, "EE");

	/* One slice in two chunks, the first of which is padded into the second. */
	emit_auxtrace(s, 900, 0, split.items, 21);
	emit_auxtrace(s, 900, 21, split.items + 21, split.count - 21);
	emit_aux(s, 1000, 0, split.count, AUX_RAW);
	emit_auxtrace(s, 1100, split.count, orphan.items, orphan.count);
	emit_aux(s, 1200, 1000, 500, AUX_RAW);
	bytes_fini(&split);
	bytes_fini(&orphan);

	json_t *result = summary(s, "");

	assert_int_equal(branches_of(result, 6), 3);
	assert_int_equal(branches_of(result, 7), 2);
	assert_int_equal(int_at(left_over(result, "missing"), "bytes"), 500);
}

static void a_per_thread_buffer_names_its_thread(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ 0 });
	struct bytes frames = { 0 }, file;
	size_t at;

	as_task(s, 100, 101);
	add_framed_turn(&frames, ETM_ID_OF(1), ETM_NO_TID, "EE");
	add_framed_turn(&frames, ETM_ID_OF(3), ETM_NO_TID, "N");
	emit_slice(s, 1000, &offset, &frames, 0);
	file = encode_indexed(s, &at);
	bytes_patch(&file, at + 36, 4, 101);
	bytes_patch(&file, at + 40, 4, UINT32_MAX);
	write_file("thread.data", file.items, file.count);
	bytes_fini(&file);

	json_t *result = plockan_json("etm --list thread.data");

	assert_string_equal(changes_of(result), "1:101? 3:101?");
	assert_int_equal(int_at(result, "threads[0].pid"), 100);
	assert_int_equal(int_at(result, "threads[0].packets"), int_at(result, "packets"));
	assert_true(null_at(result, "why_no_context_ids"));
}

static void expect_cause(uint32_t config, int64_t tid, const char *cause)
{
	struct scenario *s = scenario_new(NULL);

	start((void *[]){ s }, (struct etm_setup){ .config = config });
	emit_raw_turn(s, 1000, tid, "EE");
	assert_contains(text_at(summary(s, ""), "why_no_context_ids"), cause);
	assert_contains(plockan_text("etm %s", scenario_save(s)), "no context IDs");
	assert_int_equal(count_at(summary(s, ""), "threads"), 0);
	assert_int_equal(int_at(left_over(summary(s, ""), "no-evidence"), "branches"), 2);
	scenario_free(s);
}

static void the_lack_of_ids_is_explained(UNUSED void **state)
{
	expect_cause(0, ETM_NO_TID, "option was off");
	expect_cause(ETM_CONTEXT_ID, 0, "CONFIG_PID_IN_CONTEXTIDR");
	expect_cause(ETM_TID_IN_VMID, ETM_NO_TID, "PID namespace");
}

static void without_ids_the_switches_say_who_ran(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = TIMED, .converts = true });

	tell_turns(s, (const int[]){ 1, 2, 1 }, (const int[]){ 0, 0, 0 }, 3);

	json_t *result = summary(s, "");

	assert_string_equal(text_at(result, "thread_evidence"), "switches");
	assert_string_equal(changes_of(result), "0:1? 0:2? 0:1?");
	assert_int_equal(branches_of(result, 1), 4);
}

static void without_ids_or_time_only_a_lone_thread_is_inferred(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .per_task = true });

	emit_itrace_start(s, 100, 7, 7);
	emit_raw_turn(s, 200, ETM_NO_TID, "E");
	emit_itrace_start(s, 300, 7, 8);
	emit_itrace_start(s, 400, 7, 7);
	emit_raw_turn(s, 500, ETM_NO_TID, "EE");

	json_t *result = summary(s, "");

	assert_int_equal(branches_of(result, 7), 1);
	assert_int_equal(int_at(left_over(result, "no-evidence"), "branches"), 2);
}

static void packets_are_listed_with_their_thread(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = ETM_CONTEXT_ID });
	struct bytes trace = synced_turn(7, "N");

	add_turn(&trace, 8, "E");
	etm_short_address(&trace, CODE + 0x124);
	emit_slice(s, 1000, &offset, &trace, AUX_RAW);
	assert_contains(plockan_text("etm --packets %s", scenario_save(s)),
			"   0          56        8  address-short 0x400124  [95 c9 00]\n");

	json_t *result = plockan_json("etm --packets --tid 7 - <%s", scenario_save(s));

	assert_int_equal(count_at(result, "packet_list"), 3);
	assert_string_equal(text_at(result, "packet_list[2].branches"), "N");
}

struct path {
	struct bytes steps;
	int64_t tid, wanted;
};

/* The addresses, branches and timestamps of one thread. */
static void note_step(void *context, UNUSED struct cs_stream *stream,
		      const struct cs_packet *packet)
{
	struct path *path = context;

	if (packet->context.has_vmid)
		path->tid = packet->context.vmid;
	if (packet->has_address || packet->branches || packet->kind == CS_TIMESTAMP) {
		assert_int_equal(path->tid, path->wanted);
		bytes_printf(&path->steps, " %" PRIx64,
			     packet->address.value + packet->taken + packet->number);
	}
}

static const char *path_in(const struct run *run, int64_t tid)
{
	struct cs_unit unit = cs_unit_of_etm4(&(struct cs_etm4_registers){
		.id0 = 0x28000ea1, .id1 = 0x4100f421, .id2 = 0x20001088 });
	struct path path = { .tid = -1, .wanted = tid };
	struct cs_stream stream;
	const char *text;

	assert_status(run, 0);
	cs_stream_init(&stream, &unit,
		       &(struct cs_listener){ .packet = note_step, .context = &path });
	cs_stream_feed(&stream, (const uint8_t *)run->out, run->out_size);
	assert_int_equal(stream.tally.bytes, run->out_size);
	text = textf("%.*s", (int)path.steps.count, (char *)path.steps.items);
	bytes_fini(&path.steps);
	return text;
}

static void extracted_trace_decodes_alone_and_in_time_order(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = TIMED });
	struct bytes later = synced_turn(6, ""), earlier = synced_turn(7, "N");

	etm_timestamp(&later, 0x5000);
	etm_context(&later, 0, 7);
	etm_short_address(&later, CODE + 0x40);
	bytes_add(&later, "\xf7\x02\x11", 3);
	add_turn(&later, 6, "EEE");
	emit_slice(s, 1000, &offset, &later, AUX_RAW);
	on_cpu(s, 1);
	etm_timestamp(&earlier, 0x3000);
	emit_slice(s, 2000, &(uint64_t){ 0 }, &earlier, AUX_RAW);

	const struct run *run = run_plockan("etm --extract 7 %s", scenario_save(s));

	assert_string_equal(path_in(run, 7), " 400000 0 3000 400040 1 5011");
	assert_contains(run->err, "TRCIDR2=0x20001088");
	assert_refused(run_plockan("etm --extract 9 --output none.bin %s", scenario_save(s)),
		       "tid 9");
	assert_status(run_shell("test -e none.bin"), 1);
}

static void what_cannot_be_answered_is_refused(void **state)
{
	struct scenario *s = *state;

	switch_to(s, 1000, 7, 7);
	assert_refused(run_plockan("etm %s", scenario_save(s)), "no hardware trace");
	assert_refused(run_plockan("etm --list --packets x"), "choose one");
	assert_refused(run_plockan("etm --symfs . x"), "only --functions");
	assert_refused(run_plockan("etm --extract 7 --format json x"), "--format");
	emit_auxtrace_info(s, 3);
	put_u64(s, 9);
	assert_refused(run_plockan("etm %s", scenario_save(s)), "its version is 9");
}

static void a_collision_is_not_clean(void **state)
{
	struct scenario *s = start(state, (struct etm_setup){ .config = ETM_CONTEXT_ID });
	struct bytes trace = synced_turn(1, "E");
	const struct run *run;

	emit_raw_turn(s, 1000, 1, "E");
	assert_status(run_plockan("etm --strict %s", scenario_save(s)), 0);
	emit_slice(s, 2000, &offset, &trace, AUX_RAW | AUX_COLLISION);
	run = run_plockan("etm --strict --format json %s", scenario_save(s));
	assert_status(run, 3);
	assert_contains(run->err, "filled and paused 1 time,");
	assert_int_equal(int_at(json_of(run), "collided_slices"), 1);
}

/* perf inject --itrace --strip leaves the events, and none of their records. */
static void a_capture_without_its_trace_says_where_that_went(void **state)
{
	struct scenario *s = *state;
	const char *capture, *info;

	declare_event(s, ETM_EVENT, ETM_PMU_TYPE, 0)->flags = UINT64_C(1)
							      << 26; /* context_switch */
	emit_comm(s, 1000, "sort");
	capture = scenario_save(s);
	assert_refused(run_plockan("etm %s", capture), "as `perf inject --itrace` does");
	assert_refused(run_plockan("context %s", capture), "no context switches");
	info = plockan_text("info %s", capture);
	assert_contains(info, "perf inject --itrace");
	assert_lacks(info, "plockan context");
}

/* Enough of both for several pages of their tables. */
static void many_switches_and_slices_are_all_found(void **state)
{
	enum {
		TURNS = 12000
	};
	struct scenario *s = start(state, (struct etm_setup){ .config = TIMED, .converts = true });
	json_t *result;

	for (uint64_t i = 0; i < TURNS; i++) {
		struct bytes trace = { 0 };
		int tid = 1 + (int)(i % 7);

		switch_to(s, 10000 * (i + 1), tid, tid);
		etm_sync(&trace);
		etm_timestamp(&trace, 10000 * (i + 1) + 5000);
		add_turn(&trace, tid, "E");
		emit_slice(s, 10000 * (i + 1) + 9000, &offset, &trace, AUX_RAW);
	}
	result = plockan_json("etm %s", scenario_save(s));
	assert_int_equal(int_at(result, "checks.agrees"), TURNS);
	assert_int_equal(sum_of(result, "threads", "branches"), TURNS);
}

static void compressed_trace_is_not_read_as_packets(void **state)
{
	static const char version[] = "simpleperf_version\0x";
	struct scenario *s = start(state, (struct etm_setup){ 0 });

	emit_feature(s, 129);
	put_bytes(s, version, sizeof(version));
	emit_auxtrace(s, 1000, 0, "\x28\xb5\x2f\xfd", 4);
	assert_refused(run_plockan("etm %s", scenario_save(s)), "without simpleperf's -z");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(a_shared_sink_is_split_by_trace_id),
		scenario_test(hardware_ids_are_unique_only_in_a_sink),
		scenario_test(time_goes_to_the_level_that_spent_it),
		scenario_test(timestamps_of_another_clock_are_not_converted),
		scenario_test(timestamps_far_from_the_recording_are_not_believed),
		scenario_test(one_wrong_id_is_one_conflict_by_time),
		scenario_test(one_wrong_id_is_one_conflict_by_order),
		scenario_test(filtered_trace_may_pass_over_turns),
		cmocka_unit_test(filtered_trace_has_no_more_conflicts_than_wrong_ids),
		scenario_test(trace_may_start_anywhere_among_the_switches),
		scenario_test(lost_switches_are_no_conflict_by_time),
		scenario_test(lost_switches_are_no_conflict_by_order),
		scenario_test(a_reused_tid_goes_by_its_slice),
		scenario_test(after_damage_or_overflow_the_thread_is_unknown),
		scenario_test(a_snapshot_is_counted_back_from_its_end),
		scenario_test(records_and_bytes_may_each_be_missing),
		scenario_test(a_per_thread_buffer_names_its_thread),
		cmocka_unit_test(the_lack_of_ids_is_explained),
		scenario_test(without_ids_the_switches_say_who_ran),
		scenario_test(without_ids_or_time_only_a_lone_thread_is_inferred),
		scenario_test(packets_are_listed_with_their_thread),
		scenario_test(extracted_trace_decodes_alone_and_in_time_order),
		scenario_test(what_cannot_be_answered_is_refused),
		scenario_test(compressed_trace_is_not_read_as_packets),
		scenario_test(a_collision_is_not_clean),
		scenario_test(a_capture_without_its_trace_says_where_that_went),
		scenario_test(many_switches_and_slices_are_all_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
