/* However a recording is blinded, each completed wait is a true one, and the cause is named. */
#include <linux/perf_event.h>

#include "formats/base/vec.h"
#include "tests/support/random.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

#define SEEDS 12
#define STEPS 1500
#define TASKS 8
#define CPUS 4
#define MS NS_PER_MS

#define ATTR_EXCLUDE_KERNEL (1u << 5)
#define ATTR_FREQ (1u << 10)

struct step {
	uint64_t time_ns, begin_ns; /* equal in a begin */
	unsigned cpu;
	int32_t tid;
	bool spins;
};

struct history {
	struct step *items;
	size_t count, capacity;
};

/* Tasks wait for the same two locks again and again, so that any missing pair joins two waits. */
static struct history random_history(uint64_t *seed)
{
	struct history history = { 0 };
	struct step last[TASKS] = { 0 };
	int32_t spinner[CPUS] = { 0 };

	for (uint64_t now = NS_PER_S; history.count < STEPS;) {
		struct step *step = &last[random_below(seed, TASKS)];
		bool ends = step->time_ns && step->time_ns == step->begin_ns;
		unsigned cpu = ends && step->spins ? step->cpu : random_below(seed, CPUS);
		int32_t tid = 100 + (int32_t)(step - last);

		if (spinner[cpu] && spinner[cpu] != tid)
			continue;
		now += 1 + random_below(seed, MS / 2);
		*step = (struct step){ now, ends ? step->begin_ns : now, cpu, tid,
				       ends ? step->spins : !random_below(seed, 3) };
		spinner[cpu] = step->spins && !ends ? tid : 0;
		vec_push(&history, *step);
	}
	return history;
}

static void emit_step(struct scenario *s, const struct step *step)
{
	uint64_t lock = step->spins ? LOCK_A : LOCK_B;

	on_cpu(s, step->cpu);
	as_task(s, 100, step->tid);
	if (step->time_ns == step->begin_ns)
		emit_begin(s, step->time_ns, lock, step->spins ? F_SPIN : F_WRITE);
	else
		emit_end(s, step->time_ns, lock);
}

static void assert_cause(json_t *report, const char *cause)
{
	assert_int_equal(count_at(report, "recordings[0].blind_spots"), 1);
	assert_string_equal(text_at(report, "recordings[0].blind_spots[0].cause"), cause);
}

/* Returns the number of completed waits. */
static size_t check_waits(const struct history *history, const char *path, const char *cause)
{
	json_t *report = plockan_json("report -q --worst %d %s", STEPS, path), *wait;
	size_t index, completed = 0;

	assert_cause(report, cause);
	json_array_foreach(value_at(report, "worst"), index, wait)
	{
		uint64_t begin_ns = int_at(wait, "begin_ns"),
			 end_ns = begin_ns + int_at(wait, "wait_ns");
		size_t at = vec_count_while(step, history, step->time_ns < end_ns);

		if (strcmp(text_at(wait, "state"), "completed") != 0)
			continue;
		if (history->items[at].begin_ns != begin_ns)
			fail_with("%s: the wait from %" PRIu64 " to %" PRIu64 " is false", cause,
				  begin_ns, end_ns);
		completed++;
	}
	assert_int_equal(completed, int_at(report, "waits.completed"));
	assert_status(run_plockan("report --strict %s", path), 3);
	return completed;
}

typedef const char *blinder(struct scenario *s, const struct history *history, uint64_t *seed);

static void try_seeds(blinder *blind, const char *cause, size_t least_kept)
{
	size_t kept = 0;

	for (uint64_t i = 0, seed = 1; i < SEEDS; i++) {
		struct history history = random_history(&seed);
		struct scenario *s = scenario_new(&(struct layout){
			.order = ORDER_ROUNDS, .round_records = 60, .big_endian = i % 2 });

		kept += check_waits(&history, blind(s, &history, &seed), cause);
		scenario_free(s);
		vec_fini(&history);
	}
	assert_in_range(kept / SEEDS, least_kept, STEPS / 2);
}

/* The LOST record is stamped with the next record that the CPU writes. */
static const char *lose_records(struct scenario *s, const struct history *history, uint64_t *seed)
{
	uint64_t full_until_ns[CPUS] = { 0 }, lost[CPUS] = { 0 };

	vec_each(step, history) {
		if (!random_below(seed, 150) && step < history->items + STEPS - 200)
			full_until_ns[step->cpu] = step->time_ns + random_below(seed, 20 * MS);
		if (step->time_ns <= full_until_ns[step->cpu]) {
			lost[step->cpu]++;
			continue;
		}
		on_cpu(s, step->cpu);
		if (lost[step->cpu])
			emit_lost(s, step->time_ns, lost[step->cpu]);
		lost[step->cpu] = 0;
		emit_step(s, step);
	}
	return scenario_save(s);
}

static size_t size_of_a_step(const struct history *history)
{
	struct scenario *s = scenario_new(NULL);
	size_t sizes[2];

	for (size_t i = 0; i < 2; i++) {
		emit_step(s, &history->items[i]);

		struct bytes bytes = scenario_encode(s);

		sizes[i] = bytes.count;
		bytes_fini(&bytes);
	}
	scenario_free(s);
	return sizes[1] - sizes[0];
}

static const char *wrap_rings(struct scenario *s, const struct history *history, uint64_t *seed)
{
	size_t kept = (4 * KIB << random_below(seed, 3)) / size_of_a_step(history);
	size_t to_come[CPUS] = { 0 };

	s->layout.order = ORDER_OVERWRITE;
	vec_each(step, history)
		to_come[step->cpu]++;
	vec_each(step, history)
		if (to_come[step->cpu]-- <= kept)
			emit_step(s, step);
	return scenario_save(s);
}

static const char *cut_file(struct scenario *s, const struct history *history, uint64_t *seed)
{
	s->layout.container = random_below(seed, 2) ? CONTAINER_PIPE : CONTAINER_FILE;
	s->layout.round_records = 200;
	vec_each(step, history)
		emit_step(s, step);
	assert_status(
		run_shell("head -c %" PRIu64 " %s >cut.data",
			  (STEPS / 2 + random_below(seed, STEPS / 3)) * size_of_a_step(history),
			  scenario_save(s)),
		0);
	return "cut.data";
}

static const char *omit_cpus(struct scenario *s, const struct history *history, uint64_t *seed)
{
	s->unrecorded_cpus = 1 + random_below(seed, 2);
	vec_each(step, history)
		if (step->cpu < CPUS - s->unrecorded_cpus)
			emit_step(s, step);
	return scenario_save(s);
}

static const char *pause_events(struct scenario *s, const struct history *history, uint64_t *seed)
{
	uint64_t off_ns = NS_PER_S + 50 * MS + random_below(seed, 100 * MS);
	uint64_t on_ns = off_ns + 10 * MS + random_below(seed, 100 * MS);

	vec_each(step, history)
		if (step->time_ns < off_ns || step->time_ns > on_ns)
			emit_step(s, step);
	return scenario_save(s);
}

static void set_lock_flags(struct scenario *s, uint64_t flags)
{
	declare_lock_events(s);
	declare_tracepoint(s, "lock:contention_begin", "", NULL)->flags = flags;
	declare_tracepoint(s, "lock:contention_end", "", NULL)->flags = flags;
}

static const char *sample_events(struct scenario *s, const struct history *history, uint64_t *seed)
{
	set_lock_flags(s, ATTR_FREQ);
	vec_each(step, history)
		if (!random_below(seed, 4))
			emit_step(s, step);
	return scenario_save(s);
}

static void no_blinding_makes_a_false_wait(UNUSED void **state)
{
	try_seeds(lose_records, "lost", 400);
	try_seeds(wrap_rings, "overwritten", 100);
	try_seeds(cut_file, "cut", 250);
	try_seeds(omit_cpus, "cpus", 100);
	try_seeds(pause_events, "paused", 500);
	try_seeds(sample_events, "sampled", 0);
}

static void a_load_that_stays_on_the_recorded_cpus_loses_nothing(void **state)
{
	struct scenario *s = *state;

	s->unrecorded_cpus = 2;
	emit_begin(s, 100, LOCK_A, F_WRITE);
	on_cpu(s, 1);
	emit_end(s, 900, LOCK_A);
	emit_begin(s, 1000, LOCK_A, F_WRITE);

	json_t *report = plockan_json("report -q %s", scenario_save(s));

	assert_cause(report, "cpus");
	assert_int_equal(int_at(report, "waits.completed_ns"), 800);
	assert_true(bool_at(report, "open_waits[0].end_maybe_lost"));
}

static void a_task_that_never_left_its_cpu_is_safe_from_loss_on_another(void **state)
{
	struct scenario *s = *state;

	switch_to(s, 50, 100, 101);
	emit_wait(s, 100, 900, LOCK_A, F_MUTEX | F_SPIN);
	emit_begin(s, 1000, LOCK_A, F_MUTEX);
	switch_to(s, 1100, 0, 0);
	switch_to(s, 1200, 100, 101);
	emit_end(s, 1300, LOCK_A);
	on_cpu(s, 1);
	emit_lost(s, 2000, 5);

	json_t *report = plockan_json("report -q %s", scenario_save(s));

	assert_int_equal(int_at(report, "waits.completed_ns"), 800);
	assert_int_equal(int_at(report, "waits.suspect_ns"), 300);
}

/* Without a sign of a pause, a silence is only a long wait. */
static void the_command_line_tells_of_a_pause_that_leaves_no_sign(void **state)
{
	static const struct {
		const char *options;
		int64_t completed, duration_ms;
	} cases[] = {
		{ "-a -- make -D 1-2,100-200", 2, 102 },
		{ "-aD 0-2,100-200 make", 1, 2 },
		{ "--delay=0-2,100-200", 1, 2 },
		{ "-D 0-200,5000-6000", 2, 102 },
		{ "--control fd:3", 1, 102 },
	};
	struct scenario *s = *state;

	emit_wait(s, 10 * MS, 11 * MS, LOCK_A, F_WRITE);
	emit_wait(s, 12 * MS, 112 * MS, LOCK_A, F_WRITE);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		s->command_line = textf("perf record %s", cases[i].options);

		json_t *report = plockan_json("report -q %s", scenario_save(s));

		assert_int_equal(int_at(report, "waits.completed"), cases[i].completed);
		assert_int_equal(int_at(report, "recordings[0].duration_ns"),
				 cases[i].duration_ms * MS);
	}
}

/* More than the sorter's slack passes between the loss and its LOST record. */
static void a_loss_that_is_told_late_is_still_placed(void **state)
{
	struct scenario *s = *state;
	struct history one = { (struct step[]){ { 1, 1, 0, 1, false }, { 2, 1, 0, 1, false } }, 2,
			       2 };
	size_t fit = 8 * KIB / size_of_a_step(&one);
	uint64_t now = 1000;

	on_cpu(s, 1);
	for (size_t i = 0; i < fit; i++)
		emit_end(s, now++, LOCK_C);
	on_cpu(s, 0);
	for (size_t i = 0; i < 40000; i++, now += 10) {
		if (i % 1000 == 0)
			emit_round(s);
		emit_wait(s, now, now + 5, LOCK_A, F_WRITE);
	}
	on_cpu(s, 1);
	emit_lost(s, now, 9);
	assert_int_equal(int_at(plockan_json("report -q %s", scenario_save(s)), "waits.suspect"),
			 40000);
}

static void no_contention_is_said_only_where_waits_could_be_seen(void **state)
{
	struct scenario *s = *state;

	set_lock_flags(s, 0);
	emit_comm(s, 100, "quiet");
	assert_contains(plockan_text("report %s", scenario_save(s)),
			"No contention on the kernel's");
	s->follows_one_task = true;
	assert_lacks(plockan_text("report %s", scenario_save(s)), "No contention");
	assert_cause(plockan_json("report %s", scenario_save(s)), "tasks");
	s->follows_one_task = false;
	set_lock_flags(s, ATTR_EXCLUDE_KERNEL);

	const char *path = scenario_save(s);

	assert_contains(plockan_text("report %s", path), "without --all-user");
	assert_lacks(plockan_text("report %s", path), "No contention");
	assert_refused(run_plockan("diff %s %s", path, path), "never fire");
}

static void made_up_and_old_times_are_not_in_the_duration(void **state)
{
	struct scenario *s = *state;

	emit_mmap(s, 5, (struct scenario_map){ .start = 0x400000, .length = 4096, .path = "/old" });
	emit_wait(s, NS_PER_S, NS_PER_S + 700, LOCK_A, F_WRITE);
	declare_event(s, "offcpu-time", PERF_TYPE_SOFTWARE, 10);
	emit_sample(s, UINT64_C(0xffffffff00000001), "offcpu-time");
	assert_int_equal(
		int_at(plockan_json("report %s", scenario_save(s)), "recordings[0].duration_ns"),
		700);
}

static void a_summary_keeps_the_blind_spots(UNUSED void **state)
{
	const char *path = testdata("x86-7.3-b/overwrite.data");

	plockan_text("report -q --save saved %s", path);
	assert_true(json_equal(
		value_at(plockan_json("report -q saved"), "recordings[0].blind_spots"),
		value_at(plockan_json("report -q %s", path), "recordings[0].blind_spots")));
	assert_cause(plockan_json("report -q saved"), "overwritten");
	assert_status(run_plockan("report --strict saved"), 3);
}

static void spinlock_tracing_is_told_from_the_capture(UNUSED void **state)
{
	static const char *const cases[][2] = { { "x86-7.3-b/zstd.data", "none" },
						{ "x86-7.3-c/release.data", "queued" },
						{ "arm64-6.12/mmap.data", "queued" } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(text_at(plockan_json("report -q %s", testdata(cases[i][0])),
					    "recordings[0].spinlock_tracing"),
				    cases[i][1]);
}

static void a_paravirtual_kernel_traces_every_spin(void **state)
{
	in_stack(*state, "__pv_queued_spin_lock_slowpath _raw_spin_lock shmem_fault");
	emit_wait(*state, 100, 200, LOCK_A, F_SPIN);
	assert_string_equal(text_at(plockan_json("report %s", scenario_save(*state)),
				    "recordings[0].spinlock_tracing"),
			    "all");
}

/* Whether the second recorder saw a wait's task stop waiting for that lock, and begin again. */
static bool is_false(json_t *wait, json_t *truth)
{
	int64_t begin_ns = int_at(wait, "begin_ns"), end_ns = begin_ns + int_at(wait, "wait_ns");
	int64_t first_end_ns = INT64_MAX, last_begin_ns = 0;
	json_t *other;
	size_t i;

	json_array_foreach(value_at(truth, "worst"), i, other)
	{
		if (!json_equal(json_object_get(other, "tid"), json_object_get(wait, "tid")) ||
		    !json_equal(value_at(other, "address"), value_at(wait, "address")) ||
		    (!int_at(wait, "tid") && int_at(other, "cpu") != int_at(wait, "cpu")))
			continue;

		int64_t began_ns = int_at(other, "begin_ns"),
			ended_ns = began_ns + int_at(other, "wait_ns");

		if (ended_ns > begin_ns)
			first_end_ns = MIN(first_end_ns, ended_ns);
		if (began_ns < end_ns)
			last_begin_ns = MAX(last_begin_ns, began_ns);
	}
	return first_end_ns < last_begin_ns;
}

static void check_against(json_t *report, json_t *truth, const char *name)
{
	json_t *wait;
	size_t i;

	json_array_foreach(value_at(report, "worst"), i,
			   wait) if (!strcmp(text_at(wait, "state"), "completed") &&
				     is_false(wait, truth))
		fail_with("%s: the wait from %" PRId64 " is false", name, int_at(wait, "begin_ns"));
}

static void real_twins_have_no_false_wait(UNUSED void **state)
{
	static const struct {
		const char *name, *cause;
		int64_t least_kept;
	} twins[] = {
		{ "lossy", "lost", 1425 },    { "overwrite", "overwritten", 490 },
		{ "some-cpus", "cpus", 17 },  { "pinned", "cpus", 754 },
		{ "paused", "paused", 430 },  { "frequency", "sampled", 0 },
		{ "period", "sampled", 0 },   { "user-only", "excluded", 0 },
		{ "per-thread", "tasks", 0 },
	};
	const char *directory = shared_path("blind-spots");

	for (size_t i = 0; i < ARRAY_SIZE(twins); i++) {
		json_t *report =
			plockan_json("report -q --worst 9999 %s/%s.data", directory, twins[i].name);

		assert_cause(report, twins[i].cause);
		assert_true(int_at(report, "waits.completed") >= twins[i].least_kept);
		check_against(report,
			      plockan_json("report -q --worst 9999 %s/%s.truth.data", directory,
					   twins[i].name),
			      twins[i].name);
	}
}

static void sampled_events_give_estimated_counts(UNUSED void **state)
{
	const char *directory = shared_path("blind-spots");
	int64_t waits = int_at(plockan_json("report -q %s/period.truth.data", directory),
			       "waits.completed");

	assert_in_range(sum_of(plockan_json("report -q %s/period.data", directory), "estimates",
			       "estimated_waits"),
			waits * 9 / 10, waits * 11 / 10);
}

static void no_cut_gets_a_verdict_against_its_original(UNUSED void **state)
{
	size_t compared = 0;

	assert_status(run_shell("cp %s whole.data && cp %s .",
				testdata("x86-7.3-d/sysfs-before.data"),
				testdata("x86-7.3-d/kallsyms")),
		      0);
	for (int percent = 5; percent < 100; percent += 5) {
		const struct run *run = run_shell(
			"head -c $(($(wc -c <whole.data) * %d / 100)) whole.data >cut.data && "
			"\"$PLOCKAN\" diff -q --format json whole.data cut.data",
			percent);

		if (run->status == 2)
			continue;
		compared++;
		assert_null(find_row(json_of(run), "rows", "verdict", "worse"));
		assert_null(find_row(json_of(run), "rows", "verdict", "better"));
	}
	assert_true(compared > 0);
}

static void a_sample_before_the_switch_in_does_not_hide_a_migration(void **state)
{
	struct scenario *s = *state;

	switch_to(s, 100, 100, 101);
	emit_switch(s, 200, SWITCH_OUT);
	on_cpu(s, 1);
	emit_wait(s, 290, 295, LOCK_A, F_SPIN);
	emit_switch(s, 300, SWITCH_IN);
	emit_switch(s, 400, SWITCH_OUT);
	assert_int_equal(int_at(plockan_json("report %s", scenario_save(s)), "context.migrations"),
			 1);
}

static void a_mutex_waiter_under_proxy_execution_is_not_preempted(void **state)
{
	struct scenario *s = *state;

	s->os_release = "7.3.8";
	emit_switch(s, 100, SWITCH_IN);
	emit_begin(s, 200, LOCK_A, F_MUTEX);
	emit_switch(s, 300, SWITCH_PREEMPTED);
	emit_switch(s, 400, SWITCH_IN);
	emit_end(s, 500, LOCK_A);
	emit_switch(s, 600, SWITCH_PREEMPTED);
	assert_int_equal(int_at(plockan_json("report %s", scenario_save(s)), "context.preemptions"),
			 1);
}

static void the_files_of_one_run_share_their_locks(UNUSED void **state)
{
	for (uint64_t part = 0; part < 3; part++) {
		struct scenario *s = scenario_new(NULL);

		emit_wait(s, 1000 + part * 1000, 1500 + part * 1000, LOCK_A, F_WRITE);
		scenario_save_as(s, ".", textf("part.%" PRIu64, part));
		scenario_free(s);
	}
	assert_int_equal(count_at(plockan_json("report --by lock,thread part.?"), "rows"), 1);
	assert_int_equal(count_at(plockan_json("report -q --by lock part.0 part.0"), "rows"), 2);
}

static void an_output_is_as_private_as_its_capture(void **state)
{
	emit_wait(*state, 100, 200, LOCK_A, F_WRITE);

	const char *path = scenario_save(*state);

	assert_string_equal(
		run_shell("umask 022; \"$PLOCKAN\" report --save open %s && chmod 600 %s && "
			  "\"$PLOCKAN\" report --save shut %s && stat -c %%a open shut",
			  path, path, path)
			->out,
		"644\n600\n");
}

static void formats_from_a_pipe_serve_every_capture(UNUSED void **state)
{
	const char *killed = testdata("x86-7.3-b/killed.data");
	const struct run *run =
		run_shell("cat %s | \"$PLOCKAN\" report -q --format json --formats-from - %s %s",
			  testdata("x86-7.3-b/zstd.data"), killed, killed);

	assert_status(run, 0);
	assert_int_equal(count_at(json_of(run), "recordings"), 2);
}

static void contention_selects_and_limits_as_perf_does(UNUSED void **state)
{
	const char *path = testdata("x86-7.3-a/sigfork.data");

	assert_string_equal(
		run_shell("\"$PLOCKAN\" contention -q -l -L tasklist_lock %s | wc -l", path)->out,
		"1\n");
	assert_string_equal(run_shell("\"$PLOCKAN\" contention -q -E 0 %s | wc -l", path)->out,
			    "1\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_blinding_makes_a_false_wait),
		scenario_test(a_load_that_stays_on_the_recorded_cpus_loses_nothing),
		scenario_test(a_task_that_never_left_its_cpu_is_safe_from_loss_on_another),
		scenario_test(the_command_line_tells_of_a_pause_that_leaves_no_sign),
		scenario_test(a_loss_that_is_told_late_is_still_placed),
		scenario_test(no_contention_is_said_only_where_waits_could_be_seen),
		scenario_test(made_up_and_old_times_are_not_in_the_duration),
		cmocka_unit_test(a_summary_keeps_the_blind_spots),
		cmocka_unit_test(spinlock_tracing_is_told_from_the_capture),
		scenario_test(a_paravirtual_kernel_traces_every_spin),
		cmocka_unit_test(real_twins_have_no_false_wait),
		cmocka_unit_test(sampled_events_give_estimated_counts),
		cmocka_unit_test(no_cut_gets_a_verdict_against_its_original),
		scenario_test(a_sample_before_the_switch_in_does_not_hide_a_migration),
		scenario_test(a_mutex_waiter_under_proxy_execution_is_not_preempted),
		cmocka_unit_test(the_files_of_one_run_share_their_locks),
		scenario_test(an_output_is_as_private_as_its_capture),
		cmocka_unit_test(formats_from_a_pipe_serve_every_capture),
		cmocka_unit_test(contention_selects_and_limits_as_perf_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
