/*
 * The views that follow the code, on two small arm64 programs that load at one address. qemu gives
 * their true paths, with the function of each instruction, and their trace is generated from that.
 */
#include "config.h"
#include "tests/support/test.h"
#include "tests/support/traced.h"

enum {
	PROGRAMS = 2,
	FIRST_PID = 500,
	TURN = 700,
	START_NS = 1000, /* where a story has times, each instruction takes 1 ns from here on */
};

static struct traced programs[PROGRAMS];

static void build(void)
{
	if (!HAVE_OPENCSD)
		skip_because("configure did not find libopencsd");
	needs_program("clang");
	needs_program("qemu-aarch64");
	for (int i = 0; i < PROGRAMS; i++) {
		if (programs[i].ran.count)
			continue;
		if (run_shell("sh '%s' %d", source_path("tests/support/traced.sh"), i)->status)
			skip_because("clang and lld cannot build for arm64");
		traced_read(&programs[i], i);
	}
}

static void start_story(struct scenario *s, uint32_t config)
{
	build();
	emit_coresight(s, (struct etm_setup){ .config = ETM_CONTEXT_ID | config,
					      .converts = config & ETM_TIMESTAMPS,
					      .per_task = true });
	for (int i = 0; i < PROGRAMS; i++)
		emit_traced_process(s, 100 + 10 * i, &programs[i], FIRST_PID + i);
}

static void end_story(struct scenario *s, struct bytes *trace)
{
	struct bytes frames = { 0 };

	etm_frames(&frames, ETM_ID_OF(0), trace);
	on_cpu(s, 0);
	emit_slice(s, START_NS + programs[1].ran.count + programs[0].ran.count, &(uint64_t){ 0 },
		   &frames, 0);
}

static void add_turn(struct bytes *trace, int program, size_t first, size_t end)
{
	traced_resume(trace, &programs[program], first, FIRST_PID + program);
	traced_run(trace, &programs[program], first, end);
	traced_interrupt(trace, &programs[program], end);
}

/* The two take turns on one CPU. */
static const char *share_a_cpu(struct scenario *s, size_t turn)
{
	struct bytes trace = { 0 }, file;

	start_story(s, 0);
	etm_sync(&trace);
	for (size_t at = 0; at < MAX(programs[0].ran.count, programs[1].ran.count); at += turn)
		for (int i = 0; i < PROGRAMS; i++)
			if (at < programs[i].ran.count)
				add_turn(&trace, i, at, at + turn);
	end_story(s, &trace);
	file = encode_indexed(s, &(size_t){ 0 });
	write_file("perf.data", file.items, file.count);
	bytes_fini(&file);
	return "perf.data";
}

static int64_t ran_in(const struct traced *program, const char *function, size_t first, size_t end)
{
	int64_t count = 0;

	for (size_t i = first; i < end; i++)
		count += !strcmp(program->ran.items[i].function, function);
	return count;
}

/* The instruction after the `nth` call to a function. */
static size_t entry_of(const struct traced *program, const char *function, int nth)
{
	vec_each(at, &program->ran)
		if (at->kind == TRACED_CALL && !strcmp(at[1].function, function) && !--nth)
			return at + 1 - program->ran.items;
	fail_with("%s is not called so often", function);
}

static void every_function_gets_the_instructions_that_qemu_ran(void **state)
{
	const char *capture = share_a_cpu(*state, TURN);

	for (int i = 0; i < PROGRAMS; i++) {
		json_t *result =
			plockan_json("etm --functions --symfs . -p %d %s", FIRST_PID + i, capture);
		size_t count = programs[i].ran.count;

		assert_true(count > 2 * (size_t)TURN);
		assert_int_equal(count_at(result, "functions"), 5 + i);
		assert_int_equal(int_at(result, "instructions"), count);
		assert_int_equal(sum_of(result, "functions", "instructions"), count);
		assert_int_equal(int_at(result, "followed_branches"), int_at(result, "branches"));
		for (size_t row = 0; row < count_at(result, "functions"); row++)
			assert_int_equal(int_at(result, "functions[%zu].instructions", row),
					 ran_in(&programs[i],
						text_at(result, "functions[%zu].function", row), 0,
						count));
	}
}

static void perf_counts_the_same(void **state)
{
	const char *capture = share_a_cpu(*state, TURN);

	needs_program("perf7");
	assert_status(run_shell("perf7 script -i %s --symfs . --itrace=i1i -F tid,ip,sym >perf.txt",
				capture),
		      0);
	for (int i = 0; i < PROGRAMS; i++) {
		json_t *result = plockan_json("etm --functions --symfs . --tid %d %s",
					      FIRST_PID + i, capture);

		for (size_t row = 0; row < count_at(result, "functions"); row++)
			assert_string_equal(
				run_shell("grep -c '^ *%d .* %s$' perf.txt", FIRST_PID + i,
					  text_at(result, "functions[%zu].function", row))
					->out,
				textf("%" PRId64 "\n",
				      int_at(result, "functions[%zu].instructions", row)));
	}
}

static void a_binary_of_another_build_is_not_followed(void **state)
{
	const char *capture = share_a_cpu(*state, TURN);
	json_t *result;

	assert_status(run_shell("mkdir stale && cp traced0 stale && cp traced0 stale/traced1"), 0);
	result = plockan_json("etm --functions --symfs stale %s", capture);
	assert_int_equal(int_at(result, "instructions"), programs[0].ran.count);
	assert_string_equal(text_at(result, "missing_code[0].code"), "/traced1");
	assert_contains(plockan_text("etm --functions --symfs stale %s", capture), "not counted");
	result = plockan_json("etm --calls --symfs stale -p %d %s", FIRST_PID + 1, capture);
	assert_string_equal(text_at(result, "calls[0].event"), "no-code");
	assert_string_equal(text_at(result, "calls[0].module"), "/traced1");
	assert_true(null_at(result, "calls[0].instructions"));
}

/* Checks every row against the instructions that qemu ran. */
static void assert_true_path(json_t *result, const struct traced *program)
{
	const struct traced_instruction *ran = program->ran.items;
	size_t row = 0, first = 0;
	const char *event = "start";
	int depth = 0;

	for (size_t i = 0; i < program->ran.count; i++) {
		bool calls = ran[i].kind == TRACED_CALL, returns = ran[i].kind == TRACED_RETURN;

		if (i + 1 < program->ran.count && !calls && !returns &&
		    !strcmp(ran[i].function, ran[i + 1].function))
			continue;
		assert_string_equal(text_at(result, "calls[%zu].event", row), event);
		assert_string_equal(text_at(result, "calls[%zu].function", row), ran[i].function);
		assert_int_equal(strtoull(text_at(result, "calls[%zu].address", row), NULL, 16),
				 ran[first].address);
		assert_int_equal(int_at(result, "calls[%zu].depth", row), depth);
		assert_int_equal(int_at(result, "calls[%zu].instructions", row), i + 1 - first);
		event = calls ? "call" : returns ? "return" : "jump";
		depth += calls - returns;
		first = i + 1;
		row++;
	}
	assert_int_equal(count_at(result, "calls"), row);
}

/* Turns of one instruction put an interrupt at every place where there can be one. */
static void calls_are_the_path_that_qemu_ran(UNUSED void **state)
{
	static const size_t turns[] = { TURN, 7, 1 };

	build();
	for (size_t i = 0; i < ARRAY_SIZE(turns); i++) {
		struct scenario *s = scenario_new(NULL);
		const char *capture = share_a_cpu(s, turns[i]);

		for (int k = 0; k < PROGRAMS; k++)
			assert_true_path(plockan_json("etm --calls --symfs . -p %d %s",
						      FIRST_PID + k, capture),
					 &programs[k]);
		scenario_free(s);
	}
}

/* All of one CPU's trace comes before any of the other's, and the turns alternate. */
static void timestamps_order_a_thread_that_moves(void **state)
{
	struct scenario *s = *state;
	struct bytes traces[2] = { 0 }, frames = { 0 };

	start_story(s, ETM_TIMESTAMPS);
	etm_sync(&traces[0]);
	etm_sync(&traces[1]);
	for (size_t at = 0; at < programs[0].ran.count; at += 100) {
		struct bytes *trace = &traces[at / 100 % 2];

		add_turn(trace, 0, at, at + 100);
		etm_timestamp(trace, START_NS + at + 100);
	}
	etm_frames(&frames, ETM_ID_OF(1), &traces[1]);
	etm_frames(&frames, ETM_ID_OF(0), &traces[0]);
	emit_slice(s, 100000, &(uint64_t){ 0 }, &frames, 0);
	assert_true_path(plockan_json("etm --calls --symfs . %s", scenario_save(s)), &programs[0]);
}

/* One thread, with a timestamp at the first branch after every `period` instructions. */
static void add_timed_run(struct bytes *trace, size_t period)
{
	const struct traced *program = &programs[0];

	etm_sync(trace);
	traced_resume(trace, program, 0, FIRST_PID);
	etm_timestamp(trace, START_NS);
	for (size_t i = 0, stamped = 0; i < program->ran.count; i++) {
		traced_run(trace, program, i, i + 1);
		if (program->ran.items[i].kind != TRACED_PLAIN && i + 1 >= stamped + period) {
			stamped = i + 1;
			etm_timestamp(trace, START_NS + stamped);
		}
	}
	traced_interrupt(trace, program, program->ran.count);
	etm_timestamp(trace, START_NS + program->ran.count);
}

static const char *run_with_times(struct scenario *s, size_t period)
{
	struct bytes trace = { 0 };

	start_story(s, ETM_TIMESTAMPS);
	add_timed_run(&trace, period);
	end_story(s, &trace);
	return scenario_save(s);
}

static void a_call_is_dated_between_its_timestamps(void **state)
{
	json_t *result = plockan_json("etm --calls --symfs . %s", run_with_times(*state, 50));
	int64_t true_ns = START_NS;

	assert_true_path(result, &programs[0]);
	for (size_t row = 0; row < count_at(result, "calls"); row++) {
		assert_in_range(true_ns, int_at(result, "calls[%zu].earliest_ns", row),
				int_at(result, "calls[%zu].latest_ns", row));
		assert_in_range(int_at(result, "calls[%zu].time_ns", row), true_ns - 1, true_ns);
		true_ns += int_at(result, "calls[%zu].instructions", row);
	}
}

static void last_shows_what_led_up_to_an_instant(void **state)
{
	const char *capture = run_with_times(*state, 1);
	size_t instant = entry_of(&programs[0], "collatz", 3);
	json_t *result = plockan_json("etm --calls --symfs . --last 2 --time ,0.%09zu %s",
				      START_NS + instant, capture);

	assert_int_equal(count_at(result, "calls"), 2);
	assert_string_equal(text_at(result, "calls[0].event"), "return");
	assert_string_equal(text_at(result, "calls[1].function"), "collatz");
	assert_int_equal(int_at(result, "calls[1].time_ns"), START_NS + instant);
	assert_int_equal(int_at(result, "calls[1].depth"), 1);
	assert_contains(plockan_text("etm --calls --symfs . --last 2 %s", capture),
			"3    jump to tail\n");
}

static void deeper_calls_count_for_their_caller(void **state)
{
	const char *capture = share_a_cpu(*state, TURN);
	json_t *result =
		plockan_json("etm --calls --depth 1 --symfs . -p %d %s", FIRST_PID, capture);
	int64_t in_fib = 0, calls_to_fib = 0;

	assert_int_equal(count_at(result, "calls"), 1);
	assert_int_equal(int_at(result, "calls[0].instructions"), programs[0].ran.count);
	result = plockan_json("etm --calls --depth 2 --symfs . -p %d %s", FIRST_PID, capture);
	for (size_t row = 0; row < count_at(result, "calls"); row++) {
		assert_in_range(int_at(result, "calls[%zu].depth", row), 0, 1);
		if (!strcmp(text_at(result, "calls[%zu].function", row), "fib")) {
			in_fib += int_at(result, "calls[%zu].instructions", row);
			calls_to_fib++;
		}
	}
	assert_int_equal(calls_to_fib, 7);
	assert_int_equal(in_fib, ran_in(&programs[0], "fib", 0, programs[0].ran.count));
}

static void a_loss_is_a_gap_and_ends_the_stack(void **state)
{
	struct bytes trace = { 0 };
	json_t *result;

	start_story(*state, 0);
	etm_sync(&trace);
	traced_resume(&trace, &programs[0], 0, FIRST_PID);
	traced_run(&trace, &programs[0], 0, entry_of(&programs[0], "fib", 2));
	etm_overflow(&trace);
	etm_sync(&trace);
	add_turn(&trace, 0, entry_of(&programs[0], "head", 11), programs[0].ran.count);
	end_story(*state, &trace);
	result = plockan_json("etm --calls --symfs . --last 4 %s", scenario_save(*state));
	assert_string_equal(text_at(result, "calls[0].event"), "trace-lost");
	assert_string_equal(text_at(result, "calls[1].event"), "start");
	assert_string_equal(text_at(result, "calls[1].function"), "head");
	assert_int_equal(int_at(result, "calls[1].depth"), 0);
	assert_string_equal(text_at(result, "calls[3].function"), "_start");
}

/* The other thread runs first after the loss, and this one goes on where it was last seen. */
static void a_loss_is_a_gap_for_every_thread_of_its_cpu(void **state)
{
	struct bytes trace = { 0 };
	json_t *result;

	start_story(*state, 0);
	etm_sync(&trace);
	add_turn(&trace, 0, 0, 2);
	etm_overflow(&trace);
	etm_sync(&trace);
	add_turn(&trace, 1, 0, 2);
	add_turn(&trace, 0, 2, 4);
	end_story(*state, &trace);
	result = plockan_json("etm --calls --symfs . %s", scenario_save(*state));
	assert_string_equal(text_at(result, "calls[1].event"), "trace-lost");
	assert_int_equal(int_at(result, "calls[1].tid"), FIRST_PID);
}

/* As with an address filter that leaves out one function. */
static void an_untraced_callee_is_a_gap_that_keeps_the_stack(void **state)
{
	struct bytes trace = { 0 };
	size_t entry, back;
	json_t *result;

	start_story(*state, 0);
	back = entry = entry_of(&programs[0], "fib", 2);
	while (programs[0].ran.items[back].address != programs[0].ran.items[entry - 1].address + 4)
		back++;
	etm_sync(&trace);
	traced_resume(&trace, &programs[0], 0, FIRST_PID);
	traced_run(&trace, &programs[0], 0, entry);
	add_turn(&trace, 0, back, back + 1);
	end_story(*state, &trace);
	result = plockan_json("etm --calls --symfs . --last 2 %s", scenario_save(*state));
	assert_string_equal(text_at(result, "calls[0].event"), "trace-off");
	assert_string_equal(text_at(result, "calls[1].event"), "return");
	assert_int_equal(int_at(result, "calls[1].depth"), 1);
}

/* The handler is in the kernel, whose code is not given. */
static void an_interrupt_returns_to_the_stack_that_it_left(void **state)
{
	struct bytes trace = { 0 };
	size_t at;
	json_t *result;

	start_story(*state, 0);
	at = entry_of(&programs[0], "fib", 2) + 1;
	etm_sync(&trace);
	add_turn(&trace, 0, 0, at);
	etm_context(&trace, 1, FIRST_PID);
	etm_address(&trace, UINT64_C(0xffff800080010000));
	etm_atoms(&trace, "EE");
	etm_context(&trace, 0, FIRST_PID);
	etm_address(&trace, programs[0].ran.items[at].address);
	traced_run(&trace, &programs[0], at, at + 1);
	traced_interrupt(&trace, &programs[0], at + 1);
	end_story(*state, &trace);
	result = plockan_json("etm --calls --symfs . --last 2 %s", scenario_save(*state));
	assert_string_equal(text_at(result, "calls[0].module"), "[the kernel]");
	assert_int_equal(int_at(result, "calls[0].depth"), 3);
	assert_string_equal(text_at(result, "calls[1].event"), "return");
	assert_int_equal(int_at(result, "calls[1].depth"), 2);
}

static void folded_stacks_add_up_to_the_functions(void **state)
{
	const char *capture = share_a_cpu(*state, TURN);
	const char *folded = plockan_text("etm --functions --format folded --symfs . %s", capture);
	size_t count = programs[1].ran.count;

	write_text("folded.txt", folded);
	assert_string_equal(
		run_shell("awk '{ sum += $NF } END { print sum }' folded.txt")->out,
		textf("%" PRId64 "\n", int_at(plockan_json("etm --functions --symfs . %s", capture),
					      "instructions")));
	assert_contains(folded, textf(";_start;only_here %" PRId64 "\n",
				      ran_in(&programs[1], "only_here", 0, count)));
	assert_contains(folded, ";_start;fib;fib;fib ");
	assert_string_equal(run_shell("grep -c '^traced0.*only_here' folded.txt")->out, "0\n");
}

static void the_timeline_has_a_slice_for_each_call(void **state)
{
	json_t *trace = json_of(
		run_plockan("report --format trace --symfs . %s", run_with_times(*state, 1)));
	json_t *first = row_where(trace, "traceEvents", "name", "collatz");
	size_t entry = entry_of(&programs[0], "collatz", 1), slices = 0, calls = 0;
	int64_t length = ran_in(&programs[0], "collatz", 0, entry_of(&programs[0], "head", 1));

	assert_int_equal(int_at(first, "args.instructions"), length);
	assert_int_equal((int64_t)(real_at(first, "ts") * 1000 + 0.5), START_NS + entry);
	assert_int_equal((int64_t)(real_at(first, "dur") * 1000 + 0.5), length);
	assert_int_equal(
		int_at(row_where(trace, "traceEvents", "name", "_start"), "args.instructions"),
		programs[0].ran.count);
	for (size_t i = 0; i < count_at(trace, "traceEvents"); i++)
		slices += !strcmp(text_at(trace, "traceEvents[%zu].name", i), "fib");
	vec_each(at, &programs[0].ran)
		calls += at->kind == TRACED_CALL && !strcmp(at[1].function, "fib");
	assert_int_equal(slices, calls);
}

static bool is_taken(const struct traced_instruction *at)
{
	return at->kind != TRACED_PLAIN &&
	       (at->kind != TRACED_CONDITIONAL || at[1].address != at->address + 4);
}

static void a_profile_has_its_own_branches_and_no_other(void **state)
{
	const char *capture = share_a_cpu(*state, 7);

	for (int i = 0; i < PROGRAMS; i++) {
		const char *line = plockan_text("etm --format bolt --binary traced%d --symfs . %s",
						i, capture);
		uint64_t listed = 0, all = 0;

		for (; *line == 'B'; line = strchr(line, '\n') + 1) {
			char *rest;
			uint64_t from = strtoull(line + 1, &rest, 16),
				 to = strtoull(rest, &rest, 16);
			uint64_t count = strtoull(rest, NULL, 10), truth = 0;

			vec_each(at, &programs[i].ran)
				truth += at->address == from && is_taken(at) && at[1].address == to;
			assert_int_equal(count, truth);
			listed += count;
		}
		vec_each(at, &programs[i].ran)
			all += is_taken(at);
		assert_int_equal(listed, all);
	}
	assert_refused(run_plockan("etm --format bolt --symfs . %s", capture),
		       "choose with --binary or -p; it has /traced0, /traced1");
	assert_refused(run_plockan("etm --format bolt --binary other --symfs . %s", capture),
		       "no code of other");
}

static void bolt_takes_the_profile(void **state)
{
	const char *capture = share_a_cpu(*state, TURN);

	needs_program("perf2bolt-19");
	for (int i = 0; i < PROGRAMS; i++) {
		const struct run *run;

		plockan_text("etm --format bolt -p %d --symfs . --output branches.txt %s",
			     FIRST_PID + i, capture);
		/* It goes by its own name, which the link in /usr/bin changes. */
		run = run_shell(
			"bin=$(dirname \"$(readlink -f \"$(command -v perf2bolt-19)\")\") && "
			"\"$bin\"/perf2bolt --pa -p branches.txt -o bolt.fdata traced%d && "
			"\"$bin\"/llvm-bolt traced%d -data bolt.fdata -o bolted "
			"-reorder-blocks=ext-tsp",
			i, i);
		assert_status(run, 0);
		assert_contains(run->out, "traces mismatching disassembled function contents: 0");
		assert_contains(run->out, "involving unknown regions: 0");
		assert_contains(run->out, "have non-empty execution profile");
		assert_lacks(run->out, "invalid (possibly stale) profile");
		assert_lacks(run->err, "invalid (possibly stale) profile");
	}
}

static void modules_need_no_binaries(void **state)
{
	const char *capture = share_a_cpu(*state, TURN);
	json_t *result = plockan_json("etm --modules %s", capture);

	assert_int_equal(count_at(result, "modules"), PROGRAMS);
	for (int i = 0; i < PROGRAMS; i++) {
		json_t *row = row_where(result, "modules", "tid", "%d", FIRST_PID + i);
		int64_t branches = 0;

		vec_each(at, &programs[i].ran)
			branches += at->kind != TRACED_PLAIN;
		assert_string_equal(text_at(row, "module"), programs[i].path);
		assert_int_equal(int_at(row, "branches"), branches);
	}
}

/* Another task waits for a mutex while the first program runs from `first` up to `end`. */
static const char *hold_a_lock(struct scenario *s, size_t period, size_t first, size_t end)
{
	struct bytes trace = { 0 };

	start_story(s, ETM_TIMESTAMPS);
	on_cpu(s, 1);
	in_stack(s, "__mutex_lock mutex_lock pipe_write");
	emit_begin(s, START_NS + first, LOCK_A, F_MUTEX);
	on_cpu(s, 0);
	as_task(s, FIRST_PID, FIRST_PID);
	in_stack(s, "mutex_unlock pipe_read");
	emit_release(s, START_NS + end, LOCK_A);
	on_cpu(s, 1);
	as_task(s, FIRST_PID + 1, FIRST_PID + 1);
	emit_end(s, START_NS + end + 40, LOCK_A);
	add_timed_run(&trace, period);
	end_story(s, &trace);
	return scenario_save(s);
}

static void the_holder_ran_the_planted_functions(void **state)
{
	build();

	size_t first = entry_of(&programs[0], "collatz", 3), end = first;
	const char *capture;

	while (strcmp(programs[0].ran.items[end].function, "fib") != 0)
		end++;
	capture = hold_a_lock(*state, 1, first, end);
	for (int i = 0; i < 2; i++) {
		const char *command = i ? "show 1" : "report --worst 1";
		json_t *ran = value_at(plockan_json("%s --symfs . %s", command, capture),
				       "worst[0].holder_ran");

		assert_int_equal(int_at(ran, "instructions"), end - first);
		assert_int_equal(int_at(ran, "edge_instructions"), 0);
		assert_false(bool_at(ran, "has_gap"));
		assert_int_equal(count_at(ran, "functions"), 4);
		assert_string_equal(text_at(ran, "functions[0].function"), "collatz");
		for (size_t row = 0; row < 4; row++)
			assert_int_equal(int_at(ran, "functions[%zu].instructions", row),
					 ran_in(&programs[0],
						text_at(ran, "functions[%zu].function", row), first,
						end));
		assert_contains(plockan_text("%s --symfs . %s", command, capture),
				textf(": collatz %" PRId64 ", ",
				      ran_in(&programs[0], "collatz", first, end)));
	}
	assert_contains(text_at(plockan_json("report --by holder --time 0,0.%09zu --symfs . %s",
					     START_NS + end + 100, capture),
				"findings[0].text"),
			textf("it ran %zu instructions: collatz ", end - first));
	assert_contains(plockan_text("show 1 %s", capture), "could not be read, such as /traced0");
	assert_status(run_shell("cat %s | \"$PLOCKAN\" show 1 -", capture), 0);
}

static void sparse_timestamps_leave_the_edges_of_a_hold_in_doubt(void **state)
{
	const char *capture = hold_a_lock(*state, 200, 500, 1500);
	json_t *ran = value_at(plockan_json("show 1 --symfs . %s", capture), "worst[0].holder_ran");
	int64_t inside = int_at(ran, "instructions");

	assert_in_range(inside, 600, 999);
	assert_in_range(inside + int_at(ran, "edge_instructions"), 1001, 1500);
	assert_in_range(int_at(ran, "edge_ns"), 200, 220);
	assert_contains(plockan_text("show 1 --symfs . %s", capture),
			"may be inside the hold or outside it");
}

static void a_hold_that_outlasts_the_trace_says_so(void **state)
{
	const char *capture = hold_a_lock(*state, 1, 500, 50000);

	assert_true(bool_at(plockan_json("show 1 --symfs . %s", capture),
			    "worst[0].holder_ran.has_gap"));
}

/* libopencsd 1.3.3 reads freed memory at a mispredict that follows addresses. */
static void a_mispredict_from_a_unit_that_cannot_speculate_is_damage(void **state)
{
	struct bytes trace = { 0 };
	const struct run *run;

	start_story(*state, 0);
	etm_sync(&trace);
	traced_resume(&trace, &programs[0], 0, FIRST_PID);
	bytes_u8(&trace, 0x30);
	etm_sync(&trace);
	add_turn(&trace, 0, 0, programs[0].ran.count);
	end_story(*state, &trace);
	run = run_plockan("etm --functions --symfs . --strict --format json %s",
			  scenario_save(*state));
	assert_status(run, 3);
	assert_contains(run->err, "could not be followed in 1 place");
	assert_int_equal(int_at(json_of(run), "instructions"), programs[0].ran.count);
}

/* Each branch is first guessed wrong, and followed by work that is then cancelled. */
static void speculation_is_taken_back(void **state)
{
	struct scenario *s = *state;
	const struct traced *program = &programs[0];
	struct bytes trace = { 0 };

	build();
	emit_coresight(s, (struct etm_setup){ .config = ETM_CONTEXT_ID, .speculation = 8 });
	emit_traced_process(s, 100, program, FIRST_PID);
	etm_sync(&trace);
	traced_resume(&trace, program, 0, FIRST_PID);
	for (size_t i = 0; i < program->ran.count; i++) {
		const struct traced_instruction *at = &program->ran.items[i];

		if (at->kind != TRACED_CONDITIONAL) {
			traced_run(&trace, program, i, i + 1);
			continue;
		}
		etm_atoms(&trace, is_taken(at) ? "N" : "E");
		etm_address(&trace, at->address + 64);
		etm_atoms(&trace, "EN");
		bytes_add(&trace, "\x2f\x02\x2d\x01", 4); /* cancel 2 and mispredict; commit 1 */
	}
	traced_interrupt(&trace, program, program->ran.count);
	etm_atoms(&trace, "EEEEEEEE"); /* never committed, but they push out all before them */
	end_story(s, &trace);
	assert_true_path(plockan_json("etm --calls --symfs . %s", scenario_save(s)), program);
}

static int forget_programs(UNUSED void **state)
{
	for (int i = 0; i < PROGRAMS; i++)
		traced_fini(&programs[i]);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(every_function_gets_the_instructions_that_qemu_ran),
		scenario_test(perf_counts_the_same),
		scenario_test(a_binary_of_another_build_is_not_followed),
		cmocka_unit_test(calls_are_the_path_that_qemu_ran),
		scenario_test(timestamps_order_a_thread_that_moves),
		scenario_test(a_call_is_dated_between_its_timestamps),
		scenario_test(last_shows_what_led_up_to_an_instant),
		scenario_test(deeper_calls_count_for_their_caller),
		scenario_test(a_loss_is_a_gap_and_ends_the_stack),
		scenario_test(a_loss_is_a_gap_for_every_thread_of_its_cpu),
		scenario_test(an_untraced_callee_is_a_gap_that_keeps_the_stack),
		scenario_test(an_interrupt_returns_to_the_stack_that_it_left),
		scenario_test(folded_stacks_add_up_to_the_functions),
		scenario_test(the_timeline_has_a_slice_for_each_call),
		scenario_test(a_profile_has_its_own_branches_and_no_other),
		scenario_test(bolt_takes_the_profile),
		scenario_test(modules_need_no_binaries),
		scenario_test(the_holder_ran_the_planted_functions),
		scenario_test(sparse_timestamps_leave_the_edges_of_a_hold_in_doubt),
		scenario_test(a_hold_that_outlasts_the_trace_says_so),
		scenario_test(a_mispredict_from_a_unit_that_cannot_speculate_is_damage),
		scenario_test(speculation_is_taken_back),
	};

	return cmocka_run_group_tests(tests, NULL, forget_programs);
}
