/* plockan pack, and reading what it writes. */
#include <zstd.h>

#include "analyzer/symbols/pack.h"
#include "config.h"
#include "tests/support/symbols.h"

/* In the file: the frame's magic and size, and the signature. */
#define VERSION_OFFSET 16

#define DETAILED "--by lock,caller,stack --format json"

/* The pack takes the capture's name, in a directory that is also its reader's whole home. */
static void check_same_report(const char *capture, const char *options)
{
	const char *name = strrchr(capture, '/') + 1;
	const char *report = textf("\"$PLOCKAN\" report -q %s %s", name, options);
	const char *original = output_of("cd %.*s && %s", (int)(name - capture), capture, report);

	output_of("rm -rf empty; mkdir empty; \"$PLOCKAN\" pack -q %s -o empty/%s", capture, name);
	assert_string_equal(output_of("cd empty && HOME=$PWD %s", report), original);
}

static void tell_story(struct scenario *s)
{
	in_stack(s, "__mutex_lock mutex_lock cgroup_attach");
	emit_wait(s, 100, 200, kernel_object(s, "cgroup_mutex", 32), F_MUTEX);
}

static void every_form_of_capture_packs(void **state)
{
	tell_story(*state);
	check_same_report(scenario_save(*state), DETAILED);
	assert_contains(output_of("\"$PLOCKAN\" report empty/perf.data"), "cgroup_attach");
}

static void real_captures_report_the_same(UNUSED void **state)
{
	check_same_report(testdata("x86-6.1/mmap.data"), "-v");
	check_same_report(testdata("x86-7.3-a/sigfork.data"), DETAILED);
	check_same_report(testdata("x86-7.3-c/release.data"), "--by holder --format json");
	check_same_report(testdata("x86-7.3-b/threads.data"), "");
	check_same_report(testdata("x86-7.3-b/killed.data"), "");
	check_same_report(testdata("etm-generated/wrong-ids.data"), "");
}

static void unwinding_and_user_names_travel(UNUSED void **state)
{
	check_same_report(shared_path("captures/x86-7.3-c/futex-dwarf.data"), "-v");
	assert_contains(plockan_text("report -v empty/futex-dwarf.data"), "take_global_mutex+0x18");
}

static void a_pack_goes_through_pipes_and_packs_again(void **state)
{
	tell_story(*state);
	scenario_save_as(*state, ".", "story.data");
	assert_contains(output_of("cat story.data | \"$PLOCKAN\" pack - --kallsyms kallsyms -o - | "
				  "\"$PLOCKAN\" pack - -o - | \"$PLOCKAN\" report -"),
			"cgroup_mutex");
	output_of("rm kallsyms");
}

static void a_pack_is_named_for_its_capture_and_holds_it_whole(void **state)
{
	tell_story(*state);

	const char *capture = scenario_save(*state);

	assert_string_equal(plockan_text("pack %s", capture), "perf.data.pack\n");
	assert_refused(run_plockan("pack %s -o %s", capture, capture), "perf.data");
	assert_refused(run_plockan("pack %s --kallsyms missing -o never", capture), "missing");
	assert_refused(run_plockan("pack %s --formats-from %s", capture, capture),
		       "--formats-from");
	output_of("test ! -e never");
	assert_string_equal(output_of("stat -c %%a perf.data.pack"), "600");
	needs_program("zstd");
	output_of("zstd -dc perf.data.pack | cmp - %s", capture);
}

static void named_symbols_replace_a_packs(void **state)
{
	tell_story(*state);

	const char *capture = scenario_save(*state);

	output_of("sed s/cgroup_attach/renamed/ $(dirname %s)/kallsyms >other", capture);
	plockan_text("pack %s", capture);
	assert_contains(plockan_text("report perf.data.pack --kallsyms other"), "renamed");
}

static void a_pack_without_symbols_still_says_so(void **state)
{
	struct scenario *s = *state;

	s->no_kallsyms = true;
	tell_story(s);
	assert_contains(run_plockan("pack %s", scenario_save(s))->err, "no kernel symbols");
	assert_contains(run_plockan("report perf.data.pack")->err, "no kernel symbols");
}

static void a_trace_takes_its_programs_along(void **state)
{
	struct scenario *s = *state;
	const uint8_t *bytes;

	needs_program("cc");
	needs_program("readelf");
	output_of("mkdir -p run/symfs; cc -fPIE -pie -Wl,--build-id %s -o run/symfs/server",
		  testdata("symbols/program.c"));
	declare_lock_events(s);
	emit_code_of(s, 10, "run/symfs/server", "/server", 0x400000, true);
	emit_auxtrace(s, 20, 0, "trace", 5);
	scenario_save_as(s, "run", "trace.data");
	plockan_text("pack run/trace.data");

	struct place entry = user_place(100, 0x400000 + address_in("run/symfs/server", "main"), 50);

	assert_string_equal(read_symbols("trace.data.pack", (struct symbol_options){ 0 }), "");
	assert_string_equal(code_at(entry), "main+0x0[server]");
	assert_true(symbolizer_code(symbols(), &entry, &bytes) > 0);
}

static const struct run *report_with_byte(size_t offset, uint8_t value)
{
	struct bytes pack = read_file(testdata("symbols/version-1.pack"));

	pack.items[offset] = value;
	write_file("changed.pack", pack.items, pack.count);
	bytes_fini(&pack);
	return run_plockan("report changed.pack");
}

static void a_newer_or_damaged_pack_is_refused(UNUSED void **state)
{
	assert_refused(report_with_byte(VERSION_OFFSET, 3), "changed.pack: a pack of version 3");
	assert_refused(report_with_byte(VERSION_OFFSET - 4, '?'),
		       "changed.pack: the pack's header is damaged");
	assert_refused(report_with_byte(500, 0), "changed.pack: the pack's symbols are damaged");
	assert_refused(run_shell("head -c 500 %s >short.pack; \"$PLOCKAN\" report short.pack",
				 testdata("symbols/version-1.pack")),
		       "short.pack");
}

static bool body_is_read(const void *body, size_t size)
{
	static uint8_t payload[1 << 16] = "plockan\0\1";
	size_t packed = ZSTD_compress(payload + 12, sizeof(payload) - 12, body, size, 1);
	struct answers answers = { 0 };
	struct pack pack = { 0 };
	struct error err;
	bool read = !pack_read(&pack, &answers, payload, 12 + packed, &err);

	pack_fini(&pack);
	answers_fini(&answers);
	return read;
}

/* The checksum cannot catch what was wrong before it was compressed. */
static void symbols_that_were_written_short_are_refused(UNUSED void **state)
{
	static uint8_t body[1 << 16];
	struct bytes file = read_file(testdata("symbols/version-1.pack"));
	const uint8_t *frame = file.items + VERSION_OFFSET + 4;
	size_t size = ZSTD_decompress(
		body, sizeof(body), frame,
		ZSTD_findFrameCompressedSize(frame, file.count - VERSION_OFFSET - 4));

	bytes_fini(&file);
	assert_false(ZSTD_isError(size));
	assert_true(body_is_read(body, size));
	assert_false(body_is_read(body, size + 1));
	for (size_t cut = 0; cut < size; cut += cut < 1000 ? 1 : 97)
		assert_false(body_is_read(body, cut));
}

static void version_1_stays_readable(UNUSED void **state)
{
	const char *report = plockan_text("report -v %s", testdata("symbols/version-1.pack"));

	assert_contains(report, "mmap_write_lock_killable (inlined) include/linux/mmap_lock.h:87");
	assert_contains(report, "vm_mmap_pgoff+0xb3");
	assert_contains(plockan_text("info %s", testdata("symbols/version-1.pack")), "vmlinux");
}

static void version_2_stays_readable(UNUSED void **state)
{
	const char *path = testdata("symbols/version-2.pack");
	struct bytes pack = read_file(path);

	assert_int_equal(pack.items[VERSION_OFFSET], 2);
	bytes_fini(&pack);
	assert_contains(plockan_text("report %s", path),
			HAVE_LIBIBERTY ? "auditor/99 in bank::Ledger::audit"
				       : "auditor/99 in _ZN4bank6Ledger5auditEv");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(every_form_of_capture_packs),
		cmocka_unit_test(real_captures_report_the_same),
		cmocka_unit_test(unwinding_and_user_names_travel),
		scenario_test(a_pack_goes_through_pipes_and_packs_again),
		scenario_test(a_pack_is_named_for_its_capture_and_holds_it_whole),
		scenario_test(named_symbols_replace_a_packs),
		scenario_test(a_pack_without_symbols_still_says_so),
		scenario_test(a_trace_takes_its_programs_along),
		cmocka_unit_test(a_newer_or_damaged_pack_is_refused),
		cmocka_unit_test(symbols_that_were_written_short_are_refused),
		cmocka_unit_test(version_1_stays_readable),
		cmocka_unit_test(version_2_stays_readable),
	};

	return cmocka_run_group_tests(tests, NULL, forget_symbols);
}
