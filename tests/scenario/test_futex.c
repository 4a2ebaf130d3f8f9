/* User-space locks, from the futex system call. */
#include "config.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

enum {
	WAIT = 0x80,
	WAKE = 0x81,
	SHARED_WAIT_BITSET = 0x109
};

#define WORD 0x601000

static void enter(struct scenario *s, uint64_t time, uint64_t address, unsigned op, unsigned value)
{
	declare_tracepoint(s, "syscalls:sys_enter_futex",
			   "int __syscall_nr; u32 * uaddr; long op; unsigned long val", NULL);
	declare_tracepoint(s, "syscalls:sys_exit_futex", "int __syscall_nr; long ret", NULL);
	emit_sample(s, time, "syscalls:sys_enter_futex");
	set_field(s, "uaddr", address);
	set_field(s, "op", op);
	set_field(s, "val", value);
}

static void leave(struct scenario *s, uint64_t time, int64_t ret)
{
	emit_sample(s, time, "syscalls:sys_exit_futex");
	set_field(s, "ret", ret);
}

static void wait_runs_to_the_return_and_is_blamed_on_the_waker(void **state)
{
	struct scenario *s = *state;

	enter(s, 100, WORD, WAIT, 2);
	as_task(s, 100, 101);
	enter(s, 400, WORD, WAKE, 1);
	leave(s, 410, 1);
	as_task(s, 100, 100);
	leave(s, 450, 0);
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(json, "waits.completed"), 1);
	assert_string_equal(text_at(json, "rows[0].type"), "futex");
	assert_int_equal(int_at(json, "rows[0].wait_total_ns"), 350);
	json = plockan_json("report %s --by holder", scenario_save(s));
	assert_int_equal(int_at(json, "rows[0].holder_tid"), 101);
	assert_string_equal(text_at(json, "rows[0].holder_evidence"), "wakeup");
	assert_int_equal(int_at(json, "rows[0].wait_total_ns"), 300);
}

static void one_address_in_two_processes_is_two_locks(void **state)
{
	struct scenario *s = *state;

	enter(s, 100, WORD, WAIT, 2);
	leave(s, 150, -110);
	as_task(s, 200, 200);
	enter(s, 200, WORD, WAIT, 2);
	leave(s, 205, -11);
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(json, "rows[0].owner_pid"), 100);
	assert_int_equal(int_at(json, "rows[0].failed"), 1);
	assert_int_equal(int_at(json, "rows[1].owner_pid"), 200);
	assert_int_equal(int_at(json, "rows[1].failed"), 0);
}

static void shared_wait_on_a_siblings_tid_is_a_join(void **state)
{
	struct scenario *s = *state;

	emit_fork(s, 50, 100, 101);
	enter(s, 100, WORD, SHARED_WAIT_BITSET, 101);
	leave(s, 900, 0);
	enter(s, 1000, WORD + 64, SHARED_WAIT_BITSET, 555);
	leave(s, 1100, 0);
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_string_equal(text_at(json, "rows[0].role"), "thread join");
	assert_true(null_at(json, "rows[1].role"));
}

static void call_with_no_return_is_unpaired_or_open(void **state)
{
	struct scenario *s = *state;

	enter(s, 100, WORD, WAIT, 2);
	enter(s, 900, WORD, WAIT, 2);
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(json, "waits.unmatched_begin"), 1);
	assert_int_equal(int_at(json, "waits.open"), 1);
}

#define CODE 0x7000000
#define RESTARTSYS (-512)
#define RESTARTBLOCK (-516)

static void emit_call(struct scenario *s, uint64_t time, const char *event)
{
	declare_tracepoint(s, event, "int __syscall_nr; long ret", NULL);
	emit_sample(s, time, event);
}

static void restarted_calls_are_one_wait(void **state)
{
	struct scenario *s = *state;

	enter(s, 100, WORD, WAIT, 2);
	leave(s, 200, RESTARTSYS);
	enter(s, 210, WORD + 8, WAKE, 1); /* in the handler */
	leave(s, 220, 0);
	enter(s, 300, WORD, WAIT, 2);
	leave(s, 400, RESTARTBLOCK);
	emit_call(s, 500, "syscalls:sys_enter_restart_syscall");
	emit_call(s, 1100, "syscalls:sys_exit_restart_syscall");
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(json, "waits.completed"), 1);
	assert_int_equal(int_at(json, "rows[0].wait_total_ns"), 1000);
	assert_int_equal(int_at(json, "rows[0].failed"), 0);
}

static void wait_that_is_not_restarted_ends_at_the_signal(void **state)
{
	struct scenario *s = *state;

	enter(s, 100, WORD, WAIT, 2);
	leave(s, 300, RESTARTBLOCK);
	as_task(s, 100, 101);
	enter(s, 5000, WORD, WAKE, 1);
	leave(s, 5010, 0);
	as_task(s, 100, 100);
	defer_user_stack(s, 7);
	enter(s, 1000000000, WORD, WAIT, 2);
	leave(s, 1000000050, RESTARTSYS);
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(json, "rows[0].failed"), 2);
	assert_int_equal(int_at(json, "rows[0].wait_total_ns"), 250);
	json = plockan_json("report %s --by holder", scenario_save(s));
	assert_int_equal(sum_of(json, "rows", "wait_total_ns"), 250);
}

static void waitv_is_a_wait_at_the_address_of_its_list(void **state)
{
	struct scenario *s = *state;

	declare_tracepoint(s, "syscalls:sys_enter_futex_waitv", "int __syscall_nr; void * waiters",
			   NULL);
	emit_sample(s, 100, "syscalls:sys_enter_futex_waitv");
	set_field(s, "waiters", WORD);
	emit_call(s, 700, "syscalls:sys_exit_futex_waitv");
	set_field(s, "ret", 1); /* the index of the futex that woke it */
	json_t *json = plockan_json("report %s", scenario_save(s));

	assert_int_equal(int_at(json, "rows[0].wait_total_ns"), 600);
	assert_int_equal(int_at(json, "rows[0].failed"), 0);
}

/* The functions of process 100 are generated code, which a map beside the capture names. */
static void list_functions(struct scenario *s, const char *const *names)
{
	FILE *map = fopen("perf-100.map", "w");

	assert_non_null(map);
	for (unsigned i = 0; names[i]; i++) {
		fprintf(map, "%x 100 %s\n", CODE + i * 0x100, names[i]);
		name_address(s, textf("f%u", i), CODE + i * 0x100 + 0x10);
	}
	assert_int_equal(fclose(map), 0);
	emit_mmap(s, 10, (struct scenario_map){ CODE, 0x10000, .path = "//anon" });
}

static const char *save_as(struct scenario *s, const char *name)
{
	scenario_save_as(s, ".", name);
	return name;
}

static void wait_in(struct scenario *s, uint64_t begin, uint64_t end, uint64_t address,
		    const char *frames)
{
	in_stack(s, textf("| %s", frames));
	enter(s, begin, address, WAIT, 0);
	leave(s, end, 0);
}

static const char *save_mixed_waits(struct scenario *s)
{
	list_functions(s, (const char *const[]){ "pthread_mutex_lock", "post", "pthread_cond_wait",
						 "pop", "my_gate", NULL });
	wait_in(s, 100, 200, WORD, "f0 f1");
	wait_in(s, 1000, 9000, WORD + 64, "f2 f3");
	wait_in(s, 10000, 10500, WORD + 128, "f4 f1");
	return save_as(s, "mixed.data");
}

static void idle_waits_are_set_aside_and_unknown_ones_come_last(void **state)
{
	const char *capture = save_mixed_waits(*state);
	const char *text = plockan_text("report %s", capture);

	assert_contains(text, "2 on 2 locks, 600 ns in all");
	assert_contains(text, "1  mutex in post");
	assert_contains(text, "perhaps idle:\n2  futex in my_gate");
	assert_contains(text, "8.00 us in 1 wait set aside");
	assert_lacks(text, "in pop");
	assert_lacks(plockan_text("report --format html %s", capture), "in pop");
	assert_contains(plockan_text("show 1 %s", capture), "0x601000 of task 100");
	assert_contains(plockan_text("show 'condition wait in pop' %s", capture), "8.00 us");
	assert_contains(plockan_text("report -Y futex:condition %s", capture),
			"1  condition wait in pop");
	assert_refused(run_plockan("report -Y futex:spin %s", capture), "is no role");

	json_t *json = plockan_json("report --by role %s", capture);

	assert_int_equal(count_at(json, "rows"), 3);
	assert_string_equal(text_at(json, "rows[0].role"), "condition wait");
	json = plockan_json("report -Y futex:unknown,futex:mutex %s", capture);
	assert_int_equal(sum_of(json, "rows", "wait_total_ns"), 600);
}

static void users_rules_give_roles_in_summaries_and_packs_too(void **state)
{
	static const char *const inputs[] = { "mixed.data", "mixed.summary", "mixed.pack" };

	save_mixed_waits(*state);
	assert_status(run_shell("printf 'plockan-rules 1\\nrole rwlock my_g*\\n' >my.rules"), 0);
	plockan_text("report mixed.data --save mixed.summary");
	plockan_text("pack mixed.data -o mixed.pack");
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		json_t *json = plockan_json("report --rules my.rules %s", inputs[i]);

		assert_string_equal(text_at(json, "rows[1].class"), "rwlock in post");
		assert_status(run_shell("rm -f perf-100.map"), 0);
	}
	assert_status(run_shell("printf 'plockan-rules 1\\nrole latch f\\n' >my.rules"), 0);
	assert_refused(run_plockan("report --rules my.rules mixed.data"), "line 2: 'role' takes");
}

/* A JVM's thread sleeps on one word, whatever it waits for. */
static void parked_thread_waits_for_several_locks(void **state)
{
	struct scenario *s = *state;

	list_functions(s, (const char *const[]){ "pthread_cond_wait", "os::PlatformEvent::park",
						 "ObjectMonitor::enter", "ObjectMonitor::wait",
						 "void a.Cache.get(int)",
						 "int a.Log.append(java.lang.String, long)",
						 "Interpreter", NULL });
	wait_in(s, 100, 500, WORD, "f0 f1 f2 f4");
	wait_in(s, 600, 900, WORD, "f0 f1 f2 f5");
	wait_in(s, 1000, 1200, WORD, "f0 f1 f3 f4");
	wait_in(s, 1300, 1400, WORD, "f0 f1 f2 f6 f4");
	json_t *json = plockan_json("report --by class %s", save_as(s, "java.data"));

	assert_string_equal(text_at(json, "rows[0].class"), "monitor in a.Cache.get");
	assert_string_equal(text_at(json, "rows[1].class"), "monitor in a.Log.append");
	assert_string_equal(text_at(json, "rows[2].class"), "condition wait in a.Cache.get");
	assert_string_equal(text_at(json, "rows[3].class"), "monitor in ObjectMonitor::enter");
}

static void each_languages_locking_is_known(void **state)
{
	static const char *const stacks[][5] = {
		{ "mutex", "__GI___lll_lock_wait", "__pthread_mutex_cond_lock",
		  "pthread_cond_wait@@GLIBC_2.3.2" },
		{ "mutex", "__timedwait_cp", "__timedwait", "__pthread_mutex_timedlock" },
		{ "rwlock", "pthread_cond_wait", "std::__1::condition_variable::wait",
		  "std::__1::__shared_mutex_base::lock_shared" },
		{ "mutex", "syscall", "parking_lot_core::parking_lot::park",
		  "parking_lot::raw_mutex::RawMutex::lock_slow" },
		{ "mutex", "syscall", "AbslInternalPerThreadSemWait_lts_20220623",
		  "absl::lts_20220623::Mutex::LockSlow" },
		{ "condition wait", "absl::v1::synchronization_internal::Waiter::Wait",
		  "absl::v1::Mutex::LockSlow", "absl::v1::Notification::WaitForNotification" },
		{ "idle", "runtime.futex.abi0", "runtime.futexsleep", "runtime.notesleep" },
		{ "mutex", "Parker::park",
		  "void java.util.concurrent.locks.LockSupport.park(java.lang.Object)",
		  "void java.util.concurrent.locks.ReentrantLock.lock()" },
	};
	const char *names[3 * ARRAY_SIZE(stacks) + 2] = { "work" };
	struct scenario *s = *state;

	for (size_t i = 0; i < 3 * ARRAY_SIZE(stacks); i++)
		names[i + 1] = stacks[i / 3][i % 3 + 1];
	list_functions(s, names);
	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
		wait_in(s, 1000 * (i + 1), 1000 * (i + 1) + 500 - i, WORD + 8 * i,
			textf("f%zu f%zu f%zu f0", 3 * i + 1, 3 * i + 2, 3 * i + 3));
	json_t *json = plockan_json("report %s", save_as(s, "many.data"));

	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
		assert_string_equal(text_at(json, "rows[%zu].class", i),
				    textf("%s in work", stacks[i][0]));
}

static void filters_take_either_spelling(void **state)
{
	static const char *const words[] = { "_ZN4shop6Ledger4postEi", "6Ledger4post",
					     "shop::Ledger::post", "shop::Ledger::post(int)" };
	struct scenario *s = *state;

	if (!HAVE_LIBIBERTY)
		skip_because("built without libiberty");
	list_functions(s, (const char *const[]){ "_ZNSt5mutex4lockEv", words[0], "other", NULL });
	wait_in(s, 100, 200, WORD, "f0 f1");
	wait_in(s, 300, 900, WORD, "f0 f2");
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		json_t *json = plockan_json("report --by caller -S '%s' %s", words[i],
					    save_as(s, "shop.data"));

		assert_int_equal(count_at(json, "rows"), 1);
		assert_string_equal(text_at(json, "rows[0].caller"), "shop::Ledger::post");
	}
}

static void long_names_stay_distinct(void **state)
{
	static const char *const names[] = {
		"pthread_mutex_lock",
		"company::storage::ReadPath::detail::cache::Shard::lookup_or_insert_the_entry",
		"company::storage::WritePath::detail::cache::Shard::lookup_or_insert_the_entry",
		"company::storage::WritePath::detail::cache::Shard::evict", NULL
	};
	struct scenario *s = *state;

	list_functions(s, names);
	for (uint64_t i = 1; i <= 3; i++)
		wait_in(s, 1000 * i, 1000 * i + 500 - i, WORD + 8 * i, textf("f0 f%" PRIu64, i));

	const char *text = plockan_text("report %s", save_as(s, "long.data"));

	assert_contains(text, textf("1  mutex in %s ", names[1]));
	assert_contains(text, textf("2  mutex in %s ", names[2]));
	assert_contains(text, "3  mutex ..");
	assert_contains(text, "::Shard::evict  futex");
}

static void code_that_a_map_lists_twice_has_no_name(void **state)
{
	struct scenario *s = *state;

	list_functions(s, (const char *const[]){ "first", "kept", NULL });
	assert_status(run_shell("printf '0x%x 0x80 second\\n%x 100 half a li' >>perf-100.map", CODE,
				CODE + 0x100),
		      0);
	wait_in(s, 100, 200, WORD, "f0 f1");
	assert_string_equal(text_at(plockan_json("report --by stack %s", save_as(s, "a.data")),
				    "rows[0].stack"),
			    "0x7000020;kept+0x20");
	assert_status(run_shell("echo nonsense >perf-100.map"), 0);
	assert_contains(run_plockan("report a.data")->err, "perf-100.map is not used: line 1");
}

static void stacks_that_end_in_libc_are_explained(void **state)
{
	struct scenario *s = *state;

	emit_mmap(s, 10,
		  (struct scenario_map){ CODE, 0x100000, 0x26000, .path = "/absent/libc.so.6" });
	in_stack(s, "| 0x70695e9 0x3");
	enter(s, 100, WORD, WAIT, 2);
	leave(s, 200, 0);

	const struct run *run =
		run_plockan("report --by role,stack --format json %s", scenario_save(s));

	assert_contains(run->err, "record again with `plockan record --futex`");
	assert_contains(run->err, "no names for /absent/libc.so.6");
	assert_string_equal(text_at(json_of(run), "rows[0].stack"), "libc.so.6+0x8f5e9;0x3");
	assert_string_equal(text_at(json_of(run), "rows[0].role"), "mutex");
}

/* The addresses are those that the workload printed. */
static void real_captures_name_the_global_mutex_only(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{ "futex", "0x4bf400", "0x39476710" },
		{ "futex-pie", "0x5564d639f1c0", "0x55650cc1f2a0" },
		{ "futex-dwarf", "0x55b8843de1c0", "0x55b8baf552a0" },
	};
	const char *boot = shared_path("captures/x86-7.3-c");
	json_t *json;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json = plockan_json("report %s/%s.data --symfs %s/symfs", boot, cases[i][0], boot);
		assert_string_equal(
			text_at(row_where(json, "rows", "address", "%s", cases[i][1]), "name"),
			"global_mutex");
		assert_true(null_at(row_where(json, "rows", "address", "%s", cases[i][2]), "name"));
	}
	json = plockan_json("report %s/futex-dwarf.data -L global_mutex --by caller,holder", boot);
	assert_string_equal(text_at(json, "rows[0].caller"), "take_global_mutex");
	assert_string_equal(text_at(row_where(json, "rows", "holder_tid", "186"), "holder_caller"),
			    "take_global_mutex");
	json = plockan_json("report %s/futex.data", boot);
	assert_int_equal(int_at(row_where(json, "futex_roles", "role", "mutex"), "contended"),
			 722 + 212);
	assert_int_equal(int_at(row_where(json, "futex_roles", "role", "barrier"), "contended"), 5);
}

static void diff_compares_only_what_both_sides_recorded(void **state)
{
	struct scenario *s = *state, *kernel = scenario_new(NULL);

	emit_wait(kernel, 10, 20, LOCK_A, F_MUTEX);
	scenario_save_as(kernel, ".", "kernel.data");
	scenario_free(kernel);
	enter(s, 100, WORD, WAIT, 2);
	leave(s, 900, 0);
	assert_refused(run_plockan("diff --check kernel.data %s", scenario_save(s)),
		       "nothing to compare");
	emit_wait(s, 1000, 1010, LOCK_A, F_MUTEX);
	assert_int_equal(count_at(plockan_json("diff kernel.data %s", scenario_save(s)), "rows"),
			 1);
	assert_contains(run_plockan("diff kernel.data %s", scenario_save(s))->err,
			"kernel.data: has no events for futexes");
	assert_refused(run_plockan("diff -Y futex kernel.data %s", scenario_save(s)),
		       "nothing to compare");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(wait_runs_to_the_return_and_is_blamed_on_the_waker),
		layout_tests(one_address_in_two_processes_is_two_locks),
		scenario_test(shared_wait_on_a_siblings_tid_is_a_join),
		scenario_test(call_with_no_return_is_unpaired_or_open),
		scenario_test(restarted_calls_are_one_wait),
		scenario_test(wait_that_is_not_restarted_ends_at_the_signal),
		scenario_test(waitv_is_a_wait_at_the_address_of_its_list),
		scenario_test(idle_waits_are_set_aside_and_unknown_ones_come_last),
		scenario_test(users_rules_give_roles_in_summaries_and_packs_too),
		scenario_test(parked_thread_waits_for_several_locks),
		scenario_test(each_languages_locking_is_known),
		scenario_test(filters_take_either_spelling),
		scenario_test(long_names_stay_distinct),
		scenario_test(code_that_a_map_lists_twice_has_no_name),
		scenario_test(stacks_that_end_in_libc_are_explained),
		scenario_test(diff_compares_only_what_both_sides_recorded),
		cmocka_unit_test(real_captures_name_the_global_mutex_only),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
