/* DWARF, from testdata/symbols/kernel.c as each compiler builds it for each machine. */
#include "tests/support/symbols.h"

#define SLIDE UINT64_C(0x1e00000)
#define MODULE UINT64_C(0xffffffffc0400000)
#define FLAGS "-O2 -fno-pic -fno-stack-protector -fno-asynchronous-unwind-tables"

struct build {
	const char *compiler, *needs;
	unsigned call_size;
};

static const struct build gcc_dwarf5 = { "gcc -mcmodel=kernel -gdwarf-5", "gcc", 5 };
static const struct build gcc_dwarf4 = { "gcc -mcmodel=kernel -gdwarf-4 -gz", "gcc", 5 };
static const struct build clang_x86 = { "clang --target=x86_64-linux-gnu -mcmodel=kernel -g",
					"clang", 5 };
static const struct build clang_arm64 = { "clang --target=aarch64-linux-gnu -g", "clang", 4 };

static struct scenario *scenario;

static int teardown(UNUSED void **state)
{
	scenario_free(scenario);
	scenario = NULL;
	return 0;
}

static void compile(const struct build *build)
{
	needs_program(build->needs);
	needs_program("ld.lld");
	needs_program("readelf");
	if (!strcmp(build->needs, "gcc") &&
	    strncmp(output_of("gcc -dumpmachine"), "x86_64", 6) != 0)
		skip_because("gcc does not build for x86-64");
	output_of("rm -rf run; mkdir run; cp %s kernel.c && %s " FLAGS " -c kernel.c",
		  testdata("symbols/kernel.c"), build->compiler);
	scenario = scenario_new(NULL);
	scenario->no_kernel_map = scenario->no_kallsyms = true;
	scenario->os_release = "9.9-test";
	declare_lock_events(scenario);
}

static void record_kernel(const struct build *build)
{
	compile(build);
	output_of("ld.lld --build-id=sha1 -e 0 -T %s kernel.o -o vmlinux",
		  testdata("symbols/kernel.lds"));

	uint64_t text = address_in("vmlinux", "_text");

	emit_mmap(scenario, 0,
		  (struct scenario_map){ text + SLIDE, address_in("vmlinux", "_edata") - text,
					 text + SLIDE, "[kernel.kallsyms]_text",
					 build_id_in("vmlinux"), .kernel = true });
	scenario_save_as(scenario, "run", "perf.data");
	assert_string_equal(
		read_symbols("run/perf.data", (struct symbol_options){ .vmlinux = "vmlinux" }), "");
}

/* Each function of kernel.c makes one call. This finds it by its opcode. */
static struct place return_in(const struct build *build, const char *function)
{
	struct place place = kernel_place(address_in("vmlinux", function) + SLIDE);
	const uint8_t *code;
	size_t size = symbolizer_code(symbols(), &place, &code), at = 0;
	bool x86 = build->call_size == 5;

	while (at + build->call_size <= size &&
	       (x86 ? code[at] != 0xe8 : code[at + 3] >> 2 != 0x25))
		at += x86 ? 1 : 4;
	assert_true(at < 64 && at < size);
	place.address += at + build->call_size;
	place.is_return = true;
	return place;
}

static const char *argument_in(const struct build *build, const char *function)
{
	struct place place = return_in(build, function);
	const char *role = symbolizer_lock_argument(symbols(), &place);

	return role ? role : "?";
}

static const char *global(const char *name, uint64_t offset)
{
	return data_at(kernel_place(address_in("vmlinux", name) + SLIDE + offset));
}

static void a_vmlinux_tells_frames_members_and_arguments(void **state)
{
	const struct build *build = *state;
	uint64_t number;

	record_kernel(build);
	assert_contains(sources_tried(),
			"taken vmlinux vmlinux: its build id matches; moved by 0x1e00000");

	const char *frames = code_at(return_in(build, "vm_mmap"));

	assert_contains(frames, "mmap_write_lock@kernel.c:36 < vm_mmap+0x");
	assert_contains(frames, "@kernel.c:41");

	assert_string_equal(argument_in(build, "vm_mmap"), "mm_struct.mmap_lock");
	assert_string_equal(argument_in(build, "dget"), "dentry.d_lockref.lock");
	assert_string_equal(argument_in(build, "ext4_wake"), "inode.i_wait.lock");
	assert_string_equal(argument_in(build, "lock_any"), "?");
	assert_string_equal(argument_in(build, "no_lock"), "?");

	assert_string_equal(global("init_mm", 112), "init_mm+0x70:mmap_lock");
	assert_string_equal(global("init_mm", 120), "init_mm+0x78:mmap_lock.wait_lock");
	assert_string_equal(global("init_mm", 8), "init_mm+0x8");
	assert_string_equal(global("hash_table", 8 + 6 * 16 + 8),
			    "hash_table+0x70:rows[1][2].lock");
	assert_string_equal(global("plain_lock", 0), "plain_lock+0x0");

	assert_true(symbolizer_member_offset(symbols(), "dentry", "d_lockref.count", &number));
	assert_int_equal(number, 92);
	assert_false(symbolizer_member_offset(symbols(), "dentry", "d_lock", &number));
	assert_true(symbolizer_type_size(symbols(), "bucket", &number));
	assert_int_equal(number, 16);
}

static void a_vmlinux_is_found_and_must_be_the_same_build(void **state)
{
	record_kernel(*state);
	output_of("mkdir -p run/symfs/usr/lib/debug/boot && cp vmlinux "
		  "run/symfs/usr/lib/debug/boot/vmlinux-9.9-test && "
		  "ld.lld --build-id=0x12345678 -e 0 -T %s kernel.o -o run/vmlinux",
		  testdata("symbols/kernel.lds"));
	assert_string_equal(read_symbols("run/perf.data", (struct symbol_options){ 0 }), "");
	assert_contains(sources_tried(),
			"rejected vmlinux run/vmlinux: it is another build: its build id is 1234");
	assert_contains(sources_tried(),
			"taken vmlinux run/symfs/usr/lib/debug/boot/vmlinux-9.9-test");
	assert_contains(
		read_symbols("run/perf.data", (struct symbol_options){ .vmlinux = "run/vmlinux" }),
		"another build");
	output_of("head -c 5000 vmlinux >short");
	assert_contains(
		read_symbols("run/perf.data", (struct symbol_options){ .vmlinux = "short" }),
		"short: the ELF file was cut short");
}

static void without_a_build_id_a_vmlinux_must_agree_with_kallsyms(void **state)
{
	const struct symbol_options named = { .vmlinux = "vmlinux" };

	compile(*state);
	output_of("ld.lld -e 0 -T %s kernel.o -o vmlinux && nm -n vmlinux >run/kallsyms",
		  testdata("symbols/kernel.lds"));

	uint64_t text = address_in("vmlinux", "_text");

	emit_mmap(scenario, 0,
		  (struct scenario_map){ text, address_in("vmlinux", "_edata") - text, text,
					 "[kernel.kallsyms]_text", .kernel = true });
	scenario_save_as(scenario, "run", "perf.data");
	assert_string_equal(read_symbols("run/perf.data", named), "");
	assert_contains(sources_tried(),
			"taken vmlinux vmlinux: its functions are where kallsyms has them");
	output_of("nm -n vmlinux | sed 's/0 T dget/8 T dget/' >run/kallsyms");
	assert_contains(read_symbols("run/perf.data", named), "dget is not where kallsyms has it");
}

/* A vmlinux has the form of a kcore: code at its addresses. */
static void kcore_dir_gives_names_and_the_code_as_it_ran(void **state)
{
	const uint8_t *code;

	compile(*state);
	output_of("ld.lld -e 0 -T %s kernel.o -o vmlinux", testdata("symbols/kernel.lds"));

	uint64_t text = address_in("vmlinux", "_text");
	struct place place = kernel_place(address_in("vmlinux", "dget"));

	emit_mmap(scenario, 0,
		  (struct scenario_map){ text, address_in("vmlinux", "_etext") - text, text,
					 "[kernel.kallsyms]_text", .kernel = true });
	scenario_save_as(scenario, "run", "data");
	output_of("mkdir run/kcore_dir && nm -n vmlinux >run/kcore_dir/kallsyms && mv vmlinux "
		  "run/kcore_dir/kcore");
	assert_string_equal(read_symbols("run/", (struct symbol_options){ 0 }), "");
	assert_contains(sources_tried(), "taken kallsyms run/kcore_dir/kallsyms");
	assert_contains(sources_tried(), "taken kcore run/kcore_dir/kcore");
	assert_string_equal(code_at(place), "dget+0x0");
	assert_int_equal(symbolizer_code(symbols(), &place, &code),
			 address_in("run/kcore_dir/kcore", "_etext") - place.address);
}

static void a_pack_keeps_what_the_vmlinux_said(void **state)
{
	record_kernel(*state);

	struct place call = return_in(*state, "dget");
	const char *frames = code_at(call);
	uint64_t lock = address_in("vmlinux", "init_mm") + SLIDE + 112;

	in_stack(scenario, textf("0x%" PRIx64 " 0x%" PRIx64,
				 address_in("vmlinux", "_raw_spin_lock") + SLIDE, call.address));
	emit_wait(scenario, 100, 200, lock, F_SPIN);
	scenario_save_as(scenario, "run", "perf.data");
	plockan_text("pack run/perf.data --vmlinux vmlinux");
	assert_string_equal(read_symbols("perf.data.pack", (struct symbol_options){ 0 }), "");
	assert_string_equal(code_at(call), frames);
	assert_string_equal(symbolizer_lock_argument(symbols(), &call), "dentry.d_lockref.lock");
	assert_string_equal(data_at(kernel_place(lock)), "init_mm+0x70:mmap_lock");
}

static void a_module_is_named_from_its_file(void **state)
{
	const char *tree = "run/symfs/lib/modules/9.9-test/kernel/fs";

	compile(*state);
	output_of("ld.lld -r --build-id=sha1 kernel.o -o test-fs.ko && mkdir -p %s && cp "
		  "test-fs.ko %s",
		  tree, tree);
	emit_mmap(scenario, 0,
		  (struct scenario_map){ MODULE, 0x4000, 0, "[test_fs]", build_id_in("test-fs.ko"),
					 .kernel = true });
	scenario_save_as(scenario, "run", "perf.data");

	struct place place = kernel_place(MODULE + address_in("test-fs.ko", "schedule"));

	read_symbols("run/perf.data", (struct symbol_options){ 0 });
	assert_string_equal(code_at(place), "schedule+0x0[test_fs]@kernel.c:27");
	assert_string_equal(code_at(kernel_place(MODULE + 0x3000)), "?[test_fs]");

	needs_program("zstd");
	output_of("zstd -q --rm %s/test-fs.ko", tree);
	read_symbols("run/perf.data", (struct symbol_options){ 0 });
	assert_contains(code_at(place), "schedule+0x0[test_fs]");

	output_of("rm %s/*; ld.lld -r --build-id=0x12345678 kernel.o -o %s/test-fs.ko", tree, tree);
	read_symbols("run/perf.data", (struct symbol_options){ 0 });
	assert_string_equal(code_at(place), "?[test_fs]");
}

/* clang-format off */
#define build_test(test, build) { #test "/" #build, test, NULL, teardown, (void *)&(build) }
/* clang-format on */

int main(void)
{
	const struct CMUnitTest tests[] = {
		build_test(a_vmlinux_tells_frames_members_and_arguments, gcc_dwarf5),
		build_test(a_vmlinux_tells_frames_members_and_arguments, gcc_dwarf4),
		build_test(a_vmlinux_tells_frames_members_and_arguments, clang_x86),
		build_test(a_vmlinux_tells_frames_members_and_arguments, clang_arm64),
		build_test(a_vmlinux_is_found_and_must_be_the_same_build, gcc_dwarf5),
		build_test(without_a_build_id_a_vmlinux_must_agree_with_kallsyms, gcc_dwarf5),
		build_test(kcore_dir_gives_names_and_the_code_as_it_ran, gcc_dwarf5),
		build_test(a_pack_keeps_what_the_vmlinux_said, gcc_dwarf5),
		build_test(a_module_is_named_from_its_file, gcc_dwarf5),
		build_test(a_module_is_named_from_its_file, clang_arm64),
	};

	return cmocka_run_group_tests(tests, NULL, forget_symbols);
}
