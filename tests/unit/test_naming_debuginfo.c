/* Naming a profile that has what only debug information gives: inlined frames and members. */
#include "analyzer/model/profile.h"
#include "analyzer/naming/naming.h"
#include "tests/support/test.h"

struct bench {
	struct profile profile;
	struct rules *rules;
};

static int setup(void **state)
{
	struct bench *bench = *state = xcalloc(1, sizeof(*bench));
	struct error err;

	bench->rules = rules_load(NULL, 0, &err);
	vec_push(&bench->profile.recordings, (struct recording){ .kernel = "6.1.0" });
	vec_push(&bench->profile.processes, (struct process){ .pid = 7 });
	vec_push(&bench->profile.threads, (struct thread){ .pid = 7, .tid = 7 });
	return bench->rules ? 0 : -1;
}

static int teardown(void **state)
{
	struct bench *bench = *state;

	profile_fini(&bench->profile);
	rules_free(bench->rules);
	free(bench);
	return 0;
}

/* Frames are innermost first, and one that starts with ~ is inlined into the next. */
static uint32_t add_stack(struct profile *profile, const char *frames)
{
	struct stack stack = { .first = profile->stack_frames.count };

	for (; *frames; stack.depth++) {
		bool inlined = *frames == '~';
		size_t length = strcspn(frames += inlined, " ");
		struct frame frame = { .function = intern_text(&profile->strings, frames, length),
				       .inlined = inlined };

		vec_push(&profile->stack_frames, profile->frames.count);
		vec_push(&profile->frames, frame);
		frames += length + (frames[length] == ' ');
	}
	vec_push(&profile->stacks, stack);
	return profile->stacks.count - 1;
}

/* Adds a lock with one wait, and names the profile. */
static const struct lock_name *name_of(struct bench *bench, enum lock_type type, const char *member,
				       const char *frames)
{
	struct profile *profile = &bench->profile;
	uint32_t id = profile->locks.count, stack = add_stack(profile, frames);
	struct lock lock = { .address = 0x1000 * (id + 1), .process = NO_ID, .type = type };

	lock.facts.call_member = intern_string(&profile->strings, member);
	vec_push(&profile->locks, lock);
	vec_push(&profile->groups,
		 (struct wait_group){ .key = { .lock = id, .stack = stack, .type = type },
				      .stats = { .count = 1, .total_ns = 10 },
				      .first_hold = NO_ID });
	profile_find_callers(profile);
	naming_classify(profile, bench->rules);
	return &profile->locks.items[id].name;
}

static const char *last_caller(const struct bench *bench)
{
	return bench->profile.stacks.items[bench->profile.stacks.count - 1].caller;
}

static void expect_name(const struct lock_name *name, const char *text, enum name_evidence evidence)
{
	assert_non_null(name->name);
	assert_string_equal(name->name, text);
	assert_string_equal(name->class, text);
	assert_int_equal(name->evidence, evidence);
}

static void inlined_wrappers_hide_neither_caller_nor_owner(void **state)
{
	const struct lock_name *name =
		name_of(*state, LOCK_RWSEM, NULL,
			"~__preempt_count_dec_and_test ~trace_contention_begin "
			"rwsem_down_write_slowpath ~preempt_helper down_write_killable "
			"~mmap_write_lock_killable vm_mmap_pgoff");

	expect_name(name, "mmap_lock", NAME_STACK);
	assert_int_equal(name->owner, 0);
	assert_string_equal(last_caller(*state), "vm_mmap_pgoff");
}

static void what_is_inlined_into_an_entry_stub_is_a_caller(void **state)
{
	name_of(*state, LOCK_RWSEM, NULL, "down_read ~do_user_addr_fault exc_page_fault");
	assert_string_equal(last_caller(*state), "do_user_addr_fault");
}

static void a_pattern_passes_over_inlined_frames(void **state)
{
	expect_name(name_of(*state, LOCK_SPINLOCK, NULL,
			    "_raw_spin_lock prepare_to_wait ~some_helper sock_alloc_send_pskb"),
		    "socket_wait_queue", NAME_STACK);
}

static void a_member_names_what_no_rule_knows(void **state)
{
	expect_name(name_of(*state, LOCK_MUTEX, "foo_dev.mutex", "__mutex_lock foo_write"),
		    "foo_dev.mutex", NAME_DEBUGINFO);
}

static void a_known_member_keeps_the_name_of_its_rule(void **state)
{
	expect_name(name_of(*state, LOCK_RWSEM, "inode.i_rwsem", "down_write foofs_write"),
		    "i_rwsem", NAME_DEBUGINFO);
}

static void a_member_settles_a_function_with_two_locks(void **state)
{
	assert_null(name_of(*state, LOCK_SPINLOCK, NULL, "_raw_spin_lock new_inode")->name);
	expect_name(name_of(*state, LOCK_SPINLOCK, "inode.i_lock", "_raw_spin_lock new_inode"),
		    "i_lock", NAME_DEBUGINFO);
}

static void a_general_member_leaves_the_narrower_name(void **state)
{
	expect_name(name_of(*state, LOCK_SPINLOCK, "wait_queue_head.lock",
			    "_raw_spin_lock __wake_up sock_def_readable"),
		    "socket_wait_queue", NAME_STACK);
}

static void a_member_overrules_a_rule_and_its_owner(void **state)
{
	const struct lock_name *name = name_of(*state, LOCK_RWSEM, "foo.sem", "down_read do_exit");

	expect_name(name, "foo.sem", NAME_DEBUGINFO);
	assert_int_equal(name->owner, NO_ID);
}

static void an_unnamed_class_ignores_inlining(void **state)
{
	assert_string_equal(
		name_of(*state, LOCK_MUTEX, NULL, "__mutex_lock ~helper foo_write")->class,
		"mutex in foo_write");
	assert_string_equal(last_caller(*state), "helper");
}

#define bench_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		bench_test(inlined_wrappers_hide_neither_caller_nor_owner),
		bench_test(what_is_inlined_into_an_entry_stub_is_a_caller),
		bench_test(a_pattern_passes_over_inlined_frames),
		bench_test(a_member_names_what_no_rule_knows),
		bench_test(a_known_member_keeps_the_name_of_its_rule),
		bench_test(a_member_settles_a_function_with_two_locks),
		bench_test(a_general_member_leaves_the_narrower_name),
		bench_test(a_member_overrules_a_rule_and_its_owner),
		bench_test(an_unnamed_class_ignores_inlining),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
