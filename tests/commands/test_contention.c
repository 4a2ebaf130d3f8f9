/* `plockan contention` beside what perf 7.3.8 prints for the same captures. */
#include <unistd.h>

#include "formats/base/lines.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

static const char *story(struct scenario *s)
{
	emit_cgroup(s, 0, 5, "/web");
	in_cgroup(s, 5);
	emit_comm(s, 0, "=a,b");
	in_stack(s, "queued_read_lock_slowpath _raw_read_lock demo_read+0x38 demo_outer");
	emit_wait(s, 1000, 1000 + 1500000000, kernel_object(s, "demo_lock", 8), F_SPIN | F_READ);
	as_task(s, 200, 201);
	in_stack(s, "__mutex_lock mutex_lock demo_write");
	emit_begin(s, 2000000000, LOCK_A, F_MUTEX);
	as_task(s, 100, 100);
	emit_release(s, 2000000900, LOCK_A);
	as_task(s, 200, 201);
	emit_end(s, 2000000999, LOCK_A);
	return scenario_save(s);
}

static void layout_is_perfs(void **state)
{
	const char *path = story(*state);

	assert_string_equal(
		plockan_text("contention -f -i %s", path),
		" contended   total wait     max wait     avg wait         type   caller\n\n"
		"         1      1.50 s       1.50 s       1.50 s      rwlock:R   demo_read+0x38\n"
		"         1       999 ns       999 ns       999 ns        mutex   "
		"demo_write+0x10\n");
	assert_string_equal(plockan_text("contention -i %s -l -F wait_total -Y mutex", path),
			    "  total wait            address   symbol\n\n"
			    "      999 ns   ffff8880c1001000    (mutex)\n");
	assert_string_equal(
		plockan_text("contention -i %s -t -q -F contended -k wait_min --tid 201", path),
		"         1       999 ns          201   :201\n");
	assert_string_equal(
		plockan_text("contention -i %s --lock-cgroup -x ';' -F wait_total -G web", path),
		"# output: total wait; cgroup\n1500000999; /web\n");
}

static void names_cannot_add_a_field_or_start_a_formula(void **state)
{
	assert_string_equal(
		plockan_text("contention -i %s -o -x , -F wait_total -Y mutex", story(*state)),
		"# output: total wait, pid, owner\n900, 100, '=a\\x2cb\n99, -1, Unknown\n");
}

static void stack_options_move_the_caller(void **state)
{
	const char *line = textf("contention -i %s -q -x , -F wait_total -E 1", story(*state));

	assert_string_equal(plockan_text("%s --stack-skip 3", line),
			    "1500000000, rwlock:R, demo_outer+0x10\n");
	assert_string_equal(plockan_text("%s --max-stack 2", line),
			    "1500000000, rwlock:R, _raw_read_lock+0x10\n");
	assert_contains(plockan_text("%s -v", line), " demo_read+0x38: 0x");
	assert_lacks(plockan_text("%s -v --max-stack 3", line), "demo_outer");
}

static void live_options_point_to_record(UNUSED void **state)
{
	assert_refused(run_plockan("contention -ab"), "plockan record");
	assert_refused(run_plockan("contention -- sleep 1"), "plockan record");
	assert_refused(run_plockan("contention -l -t"), "give one of");
	assert_refused(run_plockan("contention -x :"), "-x cannot have");
}

/* The four figures and the key. Names are left out: perf lacks many. */
static size_t figures_length(const char *line)
{
	size_t length = 0;

	for (int field = 0; field < 5 && line[length]; field++)
		length += strcspn(line + length, ",") + 1;
	return length;
}

static bool is_row(const char *line)
{
	size_t digits = strspn(line, "0123456789");

	return digits && line[digits] == ',';
}

static size_t rows_unlike_perfs(const char *capture, const char *mode, const char *csv)
{
	const char *ours = plockan_text("contention -i %s %s -x ,", capture, mode);
	struct bytes file = read_file(csv);
	struct lines lines;
	size_t unlike = 0, spare = 0;

	for (const char *at = ours; (at = strchr(at, '\n'));)
		spare += is_row(++at);
	lines_init(&lines, (char *)file.items, file.count);
	for (char *line; (line = lines_next(&lines, NULL));) {
		if (!is_row(line))
			continue;
		if (strstr(ours, textf("\n%.*s", (int)figures_length(line), line)))
			spare--;
		else
			unlike++;
	}
	bytes_fini(&file);
	return MAX(unlike, spare);
}

/* plockan-contention(1) lists perf's faults. A capture that shows one must go on showing it. */
static void figures_equal_perfs_where_perf_pairs_rightly(UNUSED void **state)
{
	static const char perf_differs[] =
		/* Idle tasks wait at the same time. In the last, a task is also reaped in its wait.
		 */
		" arm64-6.12/mmap x86-6.1/mmap x86-7.3-a/mmap x86-7.3-c/module-ext4"
		" x86-7.3-d/sysfs-before x86-7.3-e/percpu"
		/* Begins have no end. */
		" x86-7.3-b/overwrite x86-7.3-c/lost x86-7.3-e/midrun x86-7.3-lockdep/contention"
		/* Waits nest on one address. */
		" x86-7.3-rt/messaging x86-7.3-rt/mmap x86-7.3-rt/release ";
	size_t equal = 0;

	for (const struct capture *capture = shared_captures(); capture->path; capture++) {
		const char *stem = textf("%.*s", (int)(strlen(capture->path) - strlen(".data")),
					 capture->path);

		if (!capture->waits || access(textf("%s.perf-errors", stem), F_OK) == 0)
			continue;

		size_t unlike =
			rows_unlike_perfs(capture->path, "-l", textf("%s.perf-addr.csv", stem)) +
			rows_unlike_perfs(capture->path, "-t", textf("%s.perf-threads.csv", stem));

		if (!unlike == !!strstr(perf_differs, textf(" %s ", capture->name)))
			fail_with("%s: %zu rows are unlike perf's", capture->name, unlike);
		equal += !unlike;
	}
	assert_true(equal >= 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(layout_is_perfs),
		scenario_test(names_cannot_add_a_field_or_start_a_formula),
		scenario_test(stack_options_move_the_caller),
		cmocka_unit_test(live_options_point_to_record),
		cmocka_unit_test(figures_equal_perfs_where_perf_pairs_rightly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
