/* Acquisitions, waits and holds from lockdep's events. */
#include "formats/base/lines.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

enum {
	TRY = 1,
	READ = 2
};

#define NAME_AND_ADDRESS "__data_loc char[] name; void * lockdep_addr"

static const char *name_of(uint64_t lock)
{
	return lock == LOCK_B ? "&rq->__lock" : lock == LOCK_C ? "rcu_read_lock" : "&demo->lock";
}

static void emit(struct scenario *s, uint64_t time, const char *step, uint64_t lock)
{
	emit_sample(s, time, textf("lock:lock_%s", step));
	set_text(s, "name", name_of(lock));
	set_field(s, "lockdep_addr", lock);
}

static void acquire(struct scenario *s, uint64_t time, uint64_t lock, unsigned flags)
{
	emit(s, time, "acquire", lock);
	set_field(s, "flags", flags);
}

static void take(struct scenario *s, uint64_t time, uint64_t lock)
{
	acquire(s, time, lock, 0);
	emit(s, time, "acquired", lock);
}

static struct scenario *start(void **state)
{
	struct scenario *s = *state;

	declare_tracepoint(s, "lock:lock_acquire", "unsigned int flags; " NAME_AND_ADDRESS, NULL);
	declare_tracepoint(s, "lock:lock_contended", NAME_AND_ADDRESS, NULL);
	declare_tracepoint(s, "lock:lock_acquired", NAME_AND_ADDRESS, NULL);
	declare_tracepoint(s, "lock:lock_release", NAME_AND_ADDRESS, NULL);
	emit(s, 1, "release", LOCK_C);
	return s;
}

static json_t *usage(struct scenario *s, uint64_t lock)
{
	return row_where(plockan_json("report %s", scenario_save(s)), "lockdep_names", "name", "%s",
			 name_of(lock));
}

static void readers_wait_and_trylocks_hold(void **state)
{
	struct scenario *s = start(state);

	acquire(s, 100, LOCK_A, READ);
	emit(s, 110, "contended", LOCK_A);
	emit(s, 160, "acquired", LOCK_A);
	emit(s, 190, "release", LOCK_A);
	acquire(s, 200, LOCK_A, TRY);
	emit(s, 207, "release", LOCK_A);
	json_t *row = usage(s, LOCK_A);

	assert_int_equal(int_at(row, "acquired"), 2);
	assert_int_equal(int_at(row, "readers"), 1);
	assert_int_equal(int_at(row, "trylocks"), 1);
	assert_true(real_at(row, "contention_rate") == 0.5);
	assert_int_equal(int_at(row, "wait_total_ns"), 50);
	assert_int_equal(int_at(row, "hold_total_ns"), 37);
	assert_int_equal(
		int_at(plockan_json("report %s", scenario_save(s)), "rows[0].wait_total_ns"), 50);
}

static void recursion_is_held_once(void **state)
{
	struct scenario *s = start(state);

	acquire(s, 100, LOCK_C, READ);
	acquire(s, 110, LOCK_C, READ);
	emit(s, 120, "release", LOCK_C);
	emit(s, 150, "release", LOCK_C);
	json_t *row = usage(s, LOCK_C);

	assert_int_equal(int_at(row, "acquired"), 2);
	assert_int_equal(int_at(row, "recursive"), 1);
	assert_int_equal(int_at(row, "hold_total_ns"), 50);
}

static void might_lock_and_a_failed_wait_acquire_nothing(void **state)
{
	struct scenario *s = start(state);

	take(s, 100, LOCK_A);
	emit(s, 105, "release", LOCK_A);
	acquire(s, 200, LOCK_A, READ);
	emit(s, 210, "release", LOCK_A);
	acquire(s, 300, LOCK_A, 0);
	emit(s, 310, "contended", LOCK_A);
	emit(s, 380, "release", LOCK_A);
	json_t *row = usage(s, LOCK_A);

	assert_int_equal(int_at(row, "acquired"), 1);
	assert_int_equal(int_at(row, "annotations"), 1);
	assert_int_equal(int_at(row, "hold_total_ns"), 5);
	assert_int_equal(int_at(plockan_json("report %s", scenario_save(s)), "rows[0].failed"), 1);
}

static void time_switched_out_is_no_hold(void **state)
{
	struct scenario *s = start(state);

	take(s, 100, LOCK_B);
	take(s, 110, LOCK_A);
	emit(s, 9000, "release", LOCK_A);
	acquire(s, 9010, LOCK_B, 0);
	emit(s, 9013, "release", LOCK_B);
	take(s, 9100, LOCK_B);
	take(s, 9110, LOCK_A);
	emit(s, 9115, "release", LOCK_A);
	emit(s, 9120, "release", LOCK_B);
	assert_int_equal(int_at(usage(s, LOCK_A), "hold_total_ns"), 5);
	assert_int_equal(int_at(usage(s, LOCK_B), "hold_total_ns"), 3 + 20);
}

static void hold_across_a_loss_is_not_timed(void **state)
{
	struct scenario *s = start(state);

	take(s, 100, LOCK_A);
	emit_lost(s, 200, 2);
	emit(s, 9000, "release", LOCK_A);
	assert_int_equal(int_at(usage(s, LOCK_A), "hold_total_ns"), 0);
}

static void both_families_count_a_wait_once(void **state)
{
	struct scenario *s = start(state);

	acquire(s, 100, LOCK_A + 0x68, 0);
	emit(s, 110, "contended", LOCK_A + 0x68);
	emit_wait(s, 120, 150, LOCK_A, F_WRITE);
	emit(s, 160, "acquired", LOCK_A + 0x68);
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(json, "waits.completed"), 1);
	assert_int_equal(int_at(json, "rows[0].wait_total_ns"), 30);
	assert_string_equal(text_at(json, "rows[0].name"), "&demo->lock");
	assert_string_equal(text_at(json, "rows[0].name_evidence"), "tracepoint");
}

/* perf's rows are one an address: a name of 20 columns, then acquired and contended. */
static void perf_counts(const char *path, const char *name, int64_t counts[2])
{
	struct bytes file = read_file(path);
	struct lines lines;

	counts[0] = counts[1] = 0;
	lines_init(&lines, (char *)file.items, file.count);
	for (char *line; (line = lines_next(&lines, NULL));) {
		if (strcmp(strsep(&line, " "), name) != 0 || !line)
			continue;
		counts[0] += strtoll(line, &line, 10);
		counts[1] += strtoll(line, &line, 10);
	}
	bytes_fini(&file);
}

/* plockan-waits(7) explains the differences. */
static void real_captures_agree_with_perf_where_it_is_right(UNUSED void **state)
{
	static const struct {
		const char *capture, *name;
		int missed_acquired, missed_contended;
	} cases[] = {
		{ "mmap", "ptlock_ptr(ptdesc)", 0, 0 }, { "mmap", "rcu_read_lock", 0, 0 },
		{ "mmap", "&mm->mmap_lock", 0, 40 },	{ "mmap", "&rq->__lock", 6, 2 },
		{ "dir", "&lockref->lock", 0, 0 },	{ "all-zstd", "&pipe->mutex", 0, 0 },
		{ "both", "&p->pi_lock", 0, 0 },	{ "both", "&mm->mmap_lock", 0, 54 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *stem = textf("%s/lockdep-%s", shared_path("captures/x86-7.3-lockdep"),
					 cases[i].capture);
		json_t *row = row_where(plockan_json("report %s.data", stem), "lockdep_names",
					"name", "%s", cases[i].name);
		int64_t perf[2];

		perf_counts(textf("%s.perf-report.txt", stem), cases[i].name, perf);
		assert_int_equal(int_at(row, "acquired"), perf[0] + cases[i].missed_acquired);
		assert_int_equal(int_at(row, "contended"), perf[1] + cases[i].missed_contended);
	}
}

static void lock_that_we_rename_answers_to_lockdeps_name(void **state)
{
	struct scenario *s = start(state);

	acquire(s, 100, LOCK_B, 0);
	emit(s, 110, "contended", LOCK_B);
	emit(s, 160, "acquired", LOCK_B);
	json_t *json = plockan_json("report -L '&rq->__lock' %s", scenario_save(s));

	assert_string_equal(text_at(json, "rows[0].class"), "rq_lock");
	json = plockan_json("show '&rq->__lock' %s", scenario_save(s));
	assert_int_equal(int_at(json, "total.wait_total_ns"), 50);
}

static void deadlock_at_first_contention_is_found(void **state)
{
	struct scenario *s = start(state);
	const uint64_t other = LOCK_A + 0x1000;

	as_task(s, 100, 100);
	take(s, 100, LOCK_A);
	as_task(s, 100, 101);
	take(s, 200, other);
	acquire(s, 300, LOCK_A, 0);
	emit(s, 310, "contended", LOCK_A);
	as_task(s, 100, 100);
	acquire(s, 400, other, 0);
	emit(s, 410, "contended", other);
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_int_equal(count_at(json, "cycles"), 1);
	assert_int_equal(int_at(json, "open_waits[0].tid"), 101);
	assert_int_equal(int_at(json, "open_waits[0].last_taker.tid"), 100);
	emit_lost(s, 500, 1);
	assert_int_equal(count_at(plockan_json("report %s", scenario_save(s)), "cycles"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(readers_wait_and_trylocks_hold),
		scenario_test(recursion_is_held_once),
		scenario_test(might_lock_and_a_failed_wait_acquire_nothing),
		scenario_test(time_switched_out_is_no_hold),
		scenario_test(hold_across_a_loss_is_not_timed),
		scenario_test(both_families_count_a_wait_once),
		scenario_test(deadlock_at_first_contention_is_found),
		scenario_test(lock_that_we_rename_answers_to_lockdeps_name),
		cmocka_unit_test(real_captures_agree_with_perf_where_it_is_right),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
