/* Names and callers on real captures, against what their workloads make true. */
#include <regex.h>
#include <string.h>

#include "tests/support/test.h"

/* clang-format off */
static const struct truth {
	const char *capture, *address, *name;
	int owner_pid; /* 0 for none */
} truths[] = {
	{ "arm64-6.12/mmap", "0xffff28f50470b798", "mmap_lock", 248 },
	{ "arm64-6.12/mmap", "0xffff28f504708098", "mmap_lock", 250 },
	{ "x86-6.1/mmap", "0xffff88fd3f52a470", "mmap_lock", 216 },
	{ "x86-6.1/mmap", "0xffff88fd3f52d170", "mmap_lock", 218 },
	{ "x86-6.1/pipe", "0xffff88fd3ea6ad70", "mmap_lock", 255 },
	{ "x86-6.1/pipe", "0xffff88fd3ea6baf0", "mmap_lock", 257 },
	{ "x86-6.1/zstd", "0xffff88fcc1a66370", "mmap_lock", 235 },
	{ "x86-6.1/zstd", "0xffff88fcc1a61270", "mmap_lock", 237 },
	{ "x86-7.3-a/mmap", "0xffff88ebc7736a98", "mmap_lock", 353 },
	{ "x86-7.3-a/mmap", "0xffff88ebc773b998", "mmap_lock", 355 },
	{ "x86-7.3-b/dwarf", "0xffff8b8e4275ce98", "mmap_lock", 327 },
	{ "x86-7.3-b/dwarf", "0xffff8b8e42758198", "mmap_lock", 329 },
	{ "x86-7.3-b/monotonic", "0xffff8b8e4275ce98", "mmap_lock", 346 },
	{ "x86-7.3-b/monotonic", "0xffff8b8e4275b298", "mmap_lock", 348 },
	{ "x86-7.3-b/overwrite", "0xffff8b8e4108ab98", "mmap_lock", 270 },
	{ "x86-7.3-b/overwrite", "0xffff8b8e43656a98", "mmap_lock", 272 },
	{ "x86-7.3-b/perprocess", "0xffff8b8e4108a498", "mmap_lock", 289 },
	{ "x86-7.3-b/perprocess", "0xffff8b8e42753298", "mmap_lock", 291 },
	{ "x86-7.3-b/pipe-zstd", "0xffff8b8e4275ea98", "mmap_lock", 206 },
	{ "x86-7.3-b/pipe-zstd", "0xffff8b8e42752498", "mmap_lock", 208 },
	{ "x86-7.3-b/pipe", "0xffff8b8e42752b98", "mmap_lock", 186 },
	{ "x86-7.3-b/pipe", "0xffff8b8e42759698", "mmap_lock", 188 },
	{ "x86-7.3-b/plain", "0xffff8b8e4275b298", "mmap_lock", 147 },
	{ "x86-7.3-b/plain", "0xffff8b8e4275f198", "mmap_lock", 149 },
	{ "x86-7.3-b/threads-zstd", "0xffff8b8e42752b98", "mmap_lock", 248 },
	{ "x86-7.3-b/threads-zstd", "0xffff8b8e42751d98", "mmap_lock", 253 },
	{ "x86-7.3-b/threads", "0xffff8b8e4108a498", "mmap_lock", 225 },
	{ "x86-7.3-b/threads", "0xffff8b8e43650198", "mmap_lock", 230 },
	{ "x86-7.3-b/tinybuf", "0xffff8b8e42754798", "mmap_lock", 365 },
	{ "x86-7.3-b/tinybuf", "0xffff8b8e4108b998", "mmap_lock", 367 },
	{ "x86-7.3-b/zstd", "0xffff8b8e42758898", "mmap_lock", 166 },
	{ "x86-7.3-b/zstd", "0xffff8b8e42759698", "mmap_lock", 168 },
	{ "x86-7.3-c/lost", "0xffff8b7603926398", "mmap_lock", 336 },
	{ "x86-7.3-c/lost", "0xffff8b7603970898", "mmap_lock", 344 },
	{ "x86-7.3-e/eintr", "0xffff89cf8390ab98", "mmap_lock", 154 },
	{ "x86-7.3-e/eintr", "0xffff89cf83910898", "mmap_lock", 162 },
	{ "x86-7.3-e/eintr", "0xffff89cf8390b298", "mmap_lock", 170 },
	{ "x86-7.3-e/midrun", "0xffff89cf8390e398", "mmap_lock", 129 },
	{ "x86-7.3-e/midrun", "0xffff89cf8390d598", "mmap_lock", 130 },
	{ "x86-7.3-full/full", "0xffff89ddc108b998", "mmap_lock", 138 },
	{ "x86-7.3-full/full", "0xffff89ddc2e0f198", "mmap_lock", 142 },
	{ "x86-7.3-lockdep/contention", "0xffff944580fe6420", "mmap_lock", 128 },
	{ "x86-7.3-lockdep/contention", "0xffff944580bb9c20", "mmap_lock", 130 },
	{ "x86-7.3-rt/mmap", "0xffff8a3d42b24538", "mmap_lock", 212 },
	{ "x86-7.3-rt/mmap", "0xffff8a3d42b24540", "mmap_lock", 212 },
	{ "x86-7.3-rt/mmap", "0xffff8a3d4108a738", "mmap_lock", 214 },
	{ "x86-7.3-rt/mmap", "0xffff8a3d4108a740", "mmap_lock", 214 },
	{ "x86-7.3-rt/release", "0xffff8a3d42dd4cb8", "mmap_lock", 233 },
	{ "x86-7.3-rt/release", "0xffff8a3d42dd4cc0", "mmap_lock", 233 },
	{ "x86-7.3-rt/release", "0xffff8a3d42b25bb8", "mmap_lock", 234 },
	{ "x86-7.3-rt/release", "0xffff8a3d42b25bc0", "mmap_lock", 234 },
	{ "x86-7.3-a/dirpipe", "0xffff88ebc7491f00", "i_rwsem", 0 },
	{ "x86-7.3-a/dirpipe", "0xffff88ebca1a2500", "pipe_inode_info.mutex", 0 },
	{ "x86-7.3-a/sigfork", "0xffff88ebca3d0000", "siglock", 394 },
	{ "x86-7.3-a/sigfork", "0xffffffff8ca06080", "tasklist_lock", 0 },
	{ "x86-7.3-a/sigfork", "0xffffffff8ca06084", "tasklist_lock.wait_lock", 0 },
	{ "x86-7.3-a/sigfork", "0xffff88ebc9fa4098", "mmap_lock", 392 },
	{ "x86-7.3-c/module-ext4", "0xffff8b7603997250", "s_orphan_lock", 0 },
	{ "x86-7.3-c/module-ext4", "0xffff8b7602555038", "j_state_lock", 0 },
	{ "x86-7.3-full/full", "0xffff89ddc1ebbce8", "i_rwsem", 0 },
};

/* Locks whose class is known, but not their address. */
static const struct {
	const char *capture, *class;
} classes[] = {
	{ "x86-7.3-a/messaging-pipe", "pipe_inode_info.mutex" },
	{ "x86-7.3-a/mmap", "rq_lock" },
	{ "x86-7.3-c/module-ext4", "i_rwsem" },
	{ "x86-7.3-c/release", "i_rwsem" },
	{ "x86-7.3-c/release", "pipe_inode_info.mutex" },
	{ "x86-7.3-c/release", "siglock" },
	{ "x86-7.3-d/sysfs-before", "d_lock" },
	{ "x86-7.3-d/sysfs-before", "kernfs_iattr_rwsem" },
	{ "x86-7.3-e/percpu", "cgroup_threadgroup_rwsem" },
	{ "x86-7.3-e/percpu", "tasklist_lock" },
	{ "x86-7.3-rt/release", "pipe_inode_info.mutex" },
};
/* clang-format on */

/* Written apart from the program's own lists, and wider: any name that smells of machinery. */
static const char machinery[] =
	"slowpath|slowlock|^_*(raw_|do_raw|queued_|rt_|rtlock|rwbase|rwsem)|"
	"mutex_(un)?lock|^_*(down|up)(_|$)|downgrade|percpu_down|lock_text|"
	"^_*trace|^perf_trace|syscall|SYSCALL|^asm_|^el[01]|sysvec|rq_lock";

static bool has_stacks(const struct capture *capture)
{
	return capture->waits && !strstr(capture->name, "nocallchain") &&
	       !strstr(capture->name, "lockdep-both");
}

static void check_truths(const struct capture *capture, json_t *report)
{
	for (size_t i = 0; i < ARRAY_SIZE(truths); i++) {
		const struct truth *truth = &truths[i];

		if (strcmp(truth->capture, capture->name) != 0)
			continue;

		json_t *row = row_where(report, "rows", "address", "%s", truth->address);

		assert_string_equal(text_at(row, "name"), truth->name);
		assert_int_equal(null_at(row, "owner_pid") ? 0 : int_at(row, "owner_pid"),
				 truth->owner_pid);
	}
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (!strcmp(classes[i].capture, capture->name))
			row_where(report, "rows", "class", "%s", classes[i].class);
}

static void check_capture(const struct capture *capture, const regex_t *is_machinery)
{
	json_t *report = plockan_json("report --by lock,caller %s", capture->path);
	int64_t all_ns = sum_of(report, "rows", "wait_total_ns"), named_ns = 0, called_ns = 0;

	check_truths(capture, report);
	for (size_t i = 0; i < count_at(report, "rows"); i++) {
		json_t *row = value_at(report, "rows[%zu]", i);
		const char *class = text_at(row, "class");

		if (!null_at(row, "name"))
			named_ns += int_at(row, "wait_total_ns");
		if (!null_at(row, "caller") &&
		    regexec(is_machinery, text_at(row, "caller"), 0, NULL, 0) == REG_NOMATCH)
			called_ns += int_at(row, "wait_total_ns");
		if (strstr(class, "0x") || strstr(class, ".isra") || strstr(class, ".part"))
			fail_with("%s has the class %s", capture->name, class);
	}
	if (named_ns < all_ns / 100 * 98 || called_ns <= all_ns / 100 * 99)
		fail_with("%s: of %" PRId64 " ns, %" PRId64 " have a name and %" PRId64 " a caller",
			  capture->name, all_ns, named_ns, called_ns);
}

static void check_captures(const struct capture *capture)
{
	regex_t is_machinery;
	int checked = 0;

	assert_int_equal(regcomp(&is_machinery, machinery, REG_EXTENDED | REG_NOSUB), 0);
	for (; capture->path; capture++) {
		if (has_stacks(capture)) {
			check_capture(capture, &is_machinery);
			checked++;
		}
	}
	regfree(&is_machinery);
	assert_true(checked >= 15);
}

static void testdata_has_true_names_and_real_callers(void **state UNUSED)
{
	check_captures(testdata_captures());
}

static void shared_captures_have_true_names_and_real_callers(void **state UNUSED)
{
	check_captures(shared_captures());
}

/* The same bytes, with the mmap_lock events under another name, leave only the stacks. */
static void inference_agrees_with_the_tracepoints(void **state UNUSED)
{
	const char *path = testdata("x86-7.3-full/full.data");
	json_t *proved = plockan_json("report -L mmap_lock %s", path), *inferred;
	int compared = 0;

	needs_program("zstd");
	assert_status(run_shell("zstd -dcf %s | LC_ALL=C sed s/mmap_lock_start/mmap_lock_other/g "
				">hidden.data",
				path),
		      0);
	inferred = plockan_json("report -L mmap_lock --kallsyms %s hidden.data",
				testdata("x86-7.3-full/kallsyms"));
	assert_int_equal(count_at(inferred, "rows"), count_at(proved, "rows"));
	for (size_t i = 0; i < count_at(proved, "rows"); i++, compared++) {
		json_t *proof = value_at(proved, "rows[%zu]", i);
		json_t *guess =
			row_where(inferred, "rows", "address", "%s", text_at(proof, "address"));

		assert_string_equal(text_at(proof, "name_evidence"), "tracepoint");
		assert_string_equal(text_at(guess, "name_evidence"), "stack");
		assert_string_equal(text_at(guess, "name"), text_at(proof, "name"));
		assert_int_equal(int_at(guess, "owner_pid"), int_at(proof, "owner_pid"));
	}
	assert_true(compared >= 2);
}

static void lockdeps_names_have_the_classes_of_other_kernels(void **state UNUSED)
{
	json_t *report =
		plockan_json("report %s", testdata("x86-7.3-lockdep/lockdep-all-zstd.data"));

	assert_string_equal(text_at(row_where(report, "rows", "name", "&pipe->mutex"), "class"),
			    "pipe_inode_info.mutex");
}

static void assert_same_from_a_pipe(const char *option, const char *file, const char *second)
{
	const char *report = textf("report --format json %s %s %s", testdata("x86-6.1/mmap.data"),
				   testdata(second), option);
	const struct run *run = run_shell("cat %s | \"$PLOCKAN\" %s /dev/stdin", file, report);

	assert_status(run, 0);
	assert_string_equal(run->out, plockan_text("%s %s", report, file));
}

static void symbols_and_rules_from_a_pipe_serve_every_capture(void **state UNUSED)
{
	assert_same_from_a_pipe("--kallsyms", testdata("x86-6.1/kallsyms"),
				"x86-6.1/messaging.data");
	assert_same_from_a_pipe("--rules", testdata("example.rules"), "x86-7.3-rt/mmap.data");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(testdata_has_true_names_and_real_callers),
		cmocka_unit_test(shared_captures_have_true_names_and_real_callers),
		cmocka_unit_test(inference_agrees_with_the_tracepoints),
		cmocka_unit_test(lockdeps_names_have_the_classes_of_other_kernels),
		cmocka_unit_test(symbols_and_rules_from_a_pipe_serve_every_capture),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
