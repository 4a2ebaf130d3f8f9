/* Users' files of naming rules. */
#include <stdio.h>

#include "tests/support/scenario.h"
#include "tests/support/test.h"

#define HEADER "plockan-rules 1\n"

static const struct run *report_with(struct scenario *s, const char *rules)
{
	FILE *file = fopen("my.rules", "w");

	assert_non_null(file);
	fputs(rules, file);
	assert_int_equal(fclose(file), 0);
	return run_plockan("report --format json --rules my.rules %s", scenario_save(s));
}

static const char *name_with(struct scenario *s, const char *rules)
{
	const struct run *run = report_with(s, rules);

	assert_status(run, 0);
	return null_at(json_of(run), "rows[0].name") ? "(null)"
						     : text_at(json_of(run), "rows[0].name");
}

static void wait_in(struct scenario *s, const char *stack)
{
	static uint64_t now;

	now += 100;
	in_stack(s, stack);
	emit_wait(s, now, now + 50, LOCK_A, F_MUTEX);
}

static void the_sample_names_each_cpus_lock(void **state UNUSED)
{
	json_t *report = plockan_json("report -L cpu_fbatches.lock --rules %s %s",
				      testdata("example.rules"), testdata("x86-7.3-rt/mmap.data"));

	assert_int_equal(count_at(report, "rows"), 2);
	assert_int_equal(
		int_at(row_where(report, "rows", "address", "0xffff8a3db8c2d740"), "owner_cpu"), 0);
	assert_int_equal(
		int_at(row_where(report, "rows", "address", "0xffff8a3db8cad740"), "owner_cpu"), 1);
}

static void patterns_match_names_chains_and_alternatives(void **state)
{
	struct scenario *s = *state;

	wait_in(s, "__mutex_lock mutex_lock foo_write.isra.0 vfs_write");
	assert_string_equal(name_with(s, HEADER "lock foo mutex\nin foo_*"), "foo");
	assert_string_equal(name_with(s, HEADER "lock foo mutex\nin foo_write.part.1"), "foo");
	assert_string_equal(name_with(s, HEADER "lock foo mutex\nin a | foo_write < vfs_*"), "foo");
	assert_string_equal(name_with(s, HEADER "lock foo mutex\nin foo_write<vfs_read"), "(null)");
	assert_string_equal(name_with(s, HEADER "lock foo mutex\nin vfs_write"), "(null)");
	assert_string_equal(name_with(s, HEADER "lock foo rwsem\nin foo_write"), "(null)");
	assert_string_equal(
		name_with(s, HEADER "lock a mutex\nin foo_write\nlock b mutex\nin foo_*"),
		"(null)");
	assert_string_equal(
		name_with(s, HEADER
			  "lock a mutex\nin foo_write\nlock b mutex\nin foo_write<vfs_write"),
		"b");
}

static void users_rules_go_first(void **state)
{
	struct scenario *s = *state;

	wait_in(s, "__mutex_lock pipe_read");
	wait_in(s, "__mutex_lock pipe_write");
	assert_string_equal(name_with(s, HEADER), "pipe_inode_info.mutex");
	assert_string_equal(name_with(s, HEADER "lock mine mutex\nin pipe_read"), "mine");
	assert_string_equal(name_with(s, HEADER "lock ? mutex\nin pipe_read"), "(null)");
}

static void files_are_read_as_editors_save_them(void **state)
{
	wait_in(*state, "__mutex_lock foo");
	assert_string_equal(name_with(*state, "\xef\xbb\xbf# mine\r\n\r\nplockan-rules\t1 \r\n"
					      "lock a mutex # why\r\n" HEADER
					      "lock b mutex\n  in bar, foo"),
			    "b");
}

static void a_fault_is_named_with_its_line(void **state)
{
	static const struct {
		const char *rules, *message;
	} faults[] = {
		{ "", "my.rules: it has no rules" },
		{ "lock a mutex\n",
		  "my.rules: line 1: a file of rules starts with 'plockan-rules 1'" },
		{ "plockan-rules 2\n", "line 1: the rules are of version 2" },
		{ HEADER "in foo\n", "line 2: a line 'lock NAME TYPE' must come before 'in'" },
		{ HEADER "\nlock a\n", "line 3: 'lock' takes a name and a type" },
		{ HEADER "lock a spin\n", "line 2: 'spin' is no type of lock" },
		{ HEADER "lock a mutex foo\n", "line 2: 'foo' is one word too many" },
		{ HEADER "lock a mutex\nfoo bar\n", "line 3: 'foo' is no keyword" },
		{ HEADER "lock a mutex\nin\n", "line 3: 'in' takes the names of functions" },
		{ HEADER "lock a mutex\nin foo+0x10\n",
		  "line 3: 'foo+0x10' is no function's name" },
		{ HEADER "lock a mutex\nin foo<\n", "line 3: '' is no function's name" },
		{ HEADER "lock a mutex\nin a<a<a<a<a<a<a<a<a\n",
		  "line 3: a pattern has at most 8" },
		{ HEADER "lock a mutex\nsince 6.4.1 in a\n",
		  "line 3: 'since' takes a kernel version" },
		{ HEADER "lock a mutex\nbefore 6.4\n",
		  "line 3: 'in', 'own' or 'local' must follow" },
		{ HEADER "lock a mutex\nmember\n", "line 3: 'member' takes names" },
		{ HEADER "lock a mutex\nkind-of a\n", "line 3: a cannot be a kind of a" },
		{ HEADER "lock a spinlock\nkind-of d_lock\n",
		  "line 3: a cannot be a kind of d_lock" },
	};

	wait_in(*state, "");
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		assert_refused(report_with(*state, faults[i].rules), faults[i].message);
	assert_refused(run_plockan("report --rules absent %s", scenario_save(*state)), "absent");
	assert_refused(
		run_plockan("report --rules %s %s", scenario_save(*state), scenario_save(*state)),
		"not a text file");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_sample_names_each_cpus_lock),
		scenario_test(patterns_match_names_chains_and_alternatives),
		scenario_test(users_rules_go_first),
		scenario_test(files_are_read_as_editors_save_them),
		scenario_test(a_fault_is_named_with_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
