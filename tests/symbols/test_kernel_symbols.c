/* Which list of kernel symbols is believed, and how far. */
#include "formats/perf/records/abi.h"
#include "tests/support/symbols.h"

#define TEXT UINT64_C(0xffffffff9a000000)
#define MODULE UINT64_C(0xffffffffc0400000)
#define KERNEL_ID "00112233445566778899aabbccddeeff00112233"
#define NO_OPTIONS ((struct symbol_options){ 0 })

/* Like 7.3, it types the start of its data as text. */
static const struct {
	uint64_t offset;
	const char *symbol;
} kernel[] = {
	{ 0, "T _text" },
	{ 0x100, "T pipe_write" },
	{ 0x1f0, "T __pfx_down_read" },
	{ 0x200, "T down_read" },
	{ 0x240, "T down_write" },
	{ 0x280, "t rwsem_down_write_slowpath" },
	{ 0x800, "T _etext" },
	{ 0x1000, "T tasklist_lock" },
	{ 0x1040, "d init_mm" },
	{ 0x1100, "D _edata" },
	{ 0x2000, "D __init_begin" },
	{ 0x2010, "d boot_lock" },
	{ 0x2100, "D __per_cpu_start" },
	{ 0x2140, "D runqueues" },
	{ 0x2200, "D __per_cpu_end" },
	{ 0x3000, "D __init_end" },
	{ 0x3010, "b last_lock" },
	{ 0x3100, "B _end" },
};

struct boot {
	uint64_t slide, module_slide;
	uint64_t code_shift, data_growth; /* which make it another build */
};

static void write_kallsyms(const char *path, struct boot boot)
{
	struct bytes text = { 0 };
	uint64_t module = MODULE + boot.module_slide;

	for (size_t i = 0; i < ARRAY_SIZE(kernel); i++) {
		uint64_t offset = kernel[i].offset;

		offset += offset && offset < 0x800 ? boot.code_shift : 0;
		offset += offset == 0x1100 ? boot.data_growth : 0;
		bytes_printf(&text, "%016" PRIx64 " %s\n", TEXT + boot.slide + offset,
			     kernel[i].symbol);
	}
	bytes_printf(&text, "%016" PRIx64 " t ext4_last\t[ext4]\n", module + 0x100);
	bytes_printf(&text, "%016" PRIx64 " t ext4_first\t[ext4]\n", module);
	bytes_printf(&text, "%016" PRIx64 " b ext4_li_mtx\t[ext4]\n", module + 0x80000);
	bytes_printf(&text, "%016" PRIx64 " t bpf_prog_stale\t[bpf]\n", module + 0x90000);
	write_file(path, text.items, text.count);
	bytes_fini(&text);
}

/* Starts a new capture, in the directory "run", with nothing beside it. */
static void record(struct scenario *s, uint64_t text)
{
	s->no_kernel_map = s->no_kallsyms = true;
	emit_mmap(s, 0,
		  (struct scenario_map){ text, text ? 0x1100 : 0, text, "[kernel.kallsyms]_text",
					 KERNEL_ID, .kernel = true });
	emit_mmap(s, 0,
		  (struct scenario_map){ MODULE, 0x9000, 0, "/lib/modules/x/ext4.ko.xz",
					 .kernel = true });
	in_stack(s, textf("0x%" PRIx64 " 0x%" PRIx64 " 0x%" PRIx64, TEXT + 0x400, TEXT + 0x260,
			  TEXT + 0x120));
	emit_wait(s, 100, 200, LOCK_A, F_WRITE);
	output_of("rm -rf run .debug; mkdir run");
	scenario_save_as(s, "run", "perf.data");
}

static const char *read_beside(struct boot boot)
{
	write_kallsyms("run/kallsyms", boot);
	assert_string_equal(read_symbols("run/perf.data", NO_OPTIONS), "");
	return sources_tried();
}

static const char *code(uint64_t address)
{
	return code_at(kernel_place(address));
}

static const char *data(uint64_t address)
{
	return data_at(kernel_place(address));
}

static void a_symbol_names_only_what_it_can_hold(void **state)
{
	record(*state, TEXT);
	assert_string_equal(read_beside((struct boot){ 0 }),
			    "taken kallsyms run/kallsyms: its layout fits the capture\n");
	assert_string_equal(code(TEXT + 0x120), "pipe_write+0x20");
	assert_string_equal(code(TEXT + 0x10), "?");
	assert_string_equal(code(TEXT + 0x1f4), "?");
	assert_string_equal(code(TEXT + 0x810), "?");
	assert_string_equal(code(TEXT + 0x1004), "?");
	assert_string_equal(data(TEXT + 0x1004), "tasklist_lock+0x4");
	assert_string_equal(data(TEXT + 0x3010), "last_lock+0x0");
	assert_string_equal(data(TEXT + 0x120), "?");
	assert_string_equal(data(TEXT + 0x1200), "?");
	assert_string_equal(data(TEXT + 0x2010), "?");
	assert_string_equal(data(TEXT + 0x3100), "?");
	assert_string_equal(data(LOCK_A), "?");
	assert_string_equal(code(MODULE + 0x120), "ext4_last+0x20[ext4]");
	assert_string_equal(code(MODULE + 0x1000), "?[ext4]");
	assert_string_equal(data(MODULE + 0x80008), "ext4_li_mtx+0x8");
	assert_string_equal(data(MODULE + 0x81000), "?");
	assert_string_equal(code(MODULE + 0x90004), "?");
}

static void a_call_that_ends_a_function_is_in_that_function(void **state)
{
	struct place place = kernel_place(TEXT + 0x240);

	record(*state, TEXT);
	read_beside((struct boot){ 0 });
	assert_string_equal(code_at(place), "down_write+0x0");
	place.is_return = true;
	assert_string_equal(code_at(place), "down_read+0x40");
}

static void another_boot_is_rebased_without_its_modules(void **state)
{
	struct data_symbol object;
	uint64_t address;

	record(*state, TEXT);
	assert_contains(read_beside((struct boot){ .slide = 0x400000 }),
			"moved by -0x400000 to this boot; 1 module is not used");
	assert_contains(sources_tried(), "warning: run/kallsyms is not from the capture's boot");
	assert_string_equal(code(TEXT + 0x120), "pipe_write+0x20");
	assert_string_equal(data(TEXT + 0x1000), "tasklist_lock+0x0");
	assert_string_equal(data(TEXT + 0x401000), "?");
	assert_string_equal(code(MODULE + 0x120), "?[ext4]");
	assert_string_equal(data(MODULE + 0x80000), "?");
	assert_true(symbolizer_address_of(symbols(), "runqueues", &address));
	assert_int_equal(address, TEXT + 0x2140);
	assert_true(symbolizer_per_cpu(symbols(), address + 8, &object));
	assert_string_equal(object.name, "runqueues");
	assert_false(symbolizer_per_cpu(symbols(), TEXT + 0x2010, &object));
}

static void a_module_that_moved_without_kaslr_is_distrusted(void **state)
{
	record(*state, TEXT);
	assert_contains(read_beside((struct boot){ .module_slide = 0x2000 }),
			"1 module is not used");
	assert_string_equal(code(MODULE + 0x2010), "?[ext4]");
}

static void another_build_is_refused(void **state)
{
	record(*state, TEXT);
	assert_contains(read_beside((struct boot){ .data_growth = 0x40 }),
			"rejected kallsyms run/kallsyms: it is another kernel's");
	assert_contains(sources_tried(), "warning: no kernel symbols");
	assert_false(symbolizer_has_kernel(symbols()));
	assert_string_equal(code(TEXT + 0x120), "?");
	assert_refused(run_plockan("report run/perf.data --kallsyms run/kallsyms"),
		       "run/kallsyms: it is another kernel's");
}

/* Shifted by 0x40, down_read would be what calls the writers' slow path. */
static void another_build_of_the_same_size_is_refused_by_the_stacks(void **state)
{
	record(*state, TEXT);
	assert_contains(read_beside((struct boot){ .slide = 0x200000, .code_shift = 0x40 }),
			"does not fit the capture's stacks");
	assert_false(symbolizer_has_kernel(symbols()));
}

static void a_hidden_kernel_map_leaves_the_stacks_to_decide(void **state)
{
	record(*state, 0);
	assert_contains(read_beside((struct boot){ 0 }), "taken kallsyms");
	assert_contains(read_beside((struct boot){ .slide = 0x200000 }), "rejected kallsyms");
}

static void sources_are_tried_in_their_order(void **state)
{
	static const char *const places[] = {
		"run/perf.data.kallsyms",
		"run/kallsyms",
		".debug/.build-id/00/112233445566778899aabbccddeeff00112233/kallsyms",
		(".debug/[kernel.kallsyms]/" KERNEL_ID "/kallsyms"),
		"run/System.map",
		"run/symfs/boot/System.map-9.9-test",
	};
	struct scenario *s = *state;

	s->os_release = "9.9-test";
	record(s, TEXT);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		output_of("mkdir -p \"$(dirname '%s')\"", places[i]);
		write_kallsyms(places[i], (struct boot){ 0 });
	}
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		assert_string_equal(read_symbols("run/perf.data", NO_OPTIONS), "");
		assert_contains(sources_tried(), textf("%s: its ", places[i]));
		assert_string_equal(code(TEXT + 0x120), "pipe_write+0x20");
		output_of("rm '%s'", places[i]);
	}
}

static void an_all_zero_list_gives_way_to_the_next(void **state)
{
	record(*state, TEXT);
	write_text("run/perf.data.kallsyms", "0000000000000000 T _text\n");
	assert_contains(read_beside((struct boot){ 0 }),
			"rejected kallsyms run/perf.data.kallsyms: its addresses are all zero");
	assert_string_equal(code(TEXT + 0x120), "pipe_write+0x20");
}

static void this_machines_kernel_is_not_tried_for_another(void **state)
{
	record(*state, TEXT);
	read_symbols("run/perf.data", NO_OPTIONS);
	symbolizer_find_all(symbols());
	assert_lacks(sources_tried(), " /proc/kallsyms:");
	assert_lacks(sources_tried(), "/sys/");
}

static void an_option_that_cannot_work_is_refused(void **state)
{
	record(*state, TEXT);
	assert_refused(run_plockan("report run/perf.data --kallsyms missing"),
		       "missing: No such file");
	assert_refused(run_plockan("report run/perf.data --kallsyms run/perf.data"), "line 1");
	assert_refused(run_plockan("report run/perf.data --vmlinux run/perf.data"),
		       "not an ELF file");
	assert_refused(run_plockan("report run/perf.data --btf run/perf.data"), "not BTF");
	assert_refused(run_plockan("report run/perf.data --symfs run/perf.data"),
		       "Not a directory");
	assert_refused(run_plockan("report run/perf.data --buildid-dir missing"), "No such file");
	assert_refused(run_shell("DEBUGINFOD_URLS= \"$PLOCKAN\" report run/perf.data --debuginfod"),
		       "--debuginfod: ");
}

static void emit_ksymbol(struct scenario *s, uint64_t time, const char *name, bool removed)
{
	emit_record(s, time, PERF_RECORD_KSYMBOL, 0);
	put_u64(s, MODULE + 0x90000);
	put_u32(s, 0x100);
	put_u16(s, 1);
	put_u16(s, removed);
	put_text(s, name);
}

static const char *bpf_between(uint64_t first_ns, uint64_t last_ns)
{
	return code_at((struct place){
		.address = MODULE + 0x90010, .first_ns = first_ns, .last_ns = last_ns });
}

static void a_reused_ksymbol_address_is_named_by_time(void **state)
{
	struct scenario *s = *state;

	emit_ksymbol(s, 10, "bpf_prog_one", false);
	emit_ksymbol(s, 20, "bpf_prog_one", true);
	emit_ksymbol(s, 30, "bpf_prog_two", false);
	record(s, TEXT);
	read_beside((struct boot){ 0 });
	assert_string_equal(bpf_between(11, 19), "bpf_prog_one+0x10");
	assert_string_equal(bpf_between(21, 29), "?");
	assert_string_equal(bpf_between(31, 99), "bpf_prog_two+0x10");
	assert_string_equal(bpf_between(11, 99), "?");
}

/* Those of one build give the same names outside modules; the rest are refused. */
static void real_boots_lend_symbols_only_to_their_own_kernel(UNUSED void **state)
{
	static const char *const others[] = { "x86-7.3-rt", "x86-7.3-lockdep", "x86-6.1",
					      "arm64-6.12" };
	const char *capture = testdata("x86-7.3-a/sigfork.data");
	const char *own =
		textf("%s", plockan_text("report %s --by lock,stack --format csv", capture));

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_refused(run_plockan("report %s --kallsyms %s", capture,
					   testdata(textf("%s/kallsyms", others[i]))),
			       "another kernel's");
	assert_contains(own, "tasklist_lock");
	assert_string_equal(own,
			    plockan_text("report %s --by lock,stack --format csv --kallsyms %s",
					 capture, shared_path("captures/x86-7.3-e/kallsyms.zst")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(a_symbol_names_only_what_it_can_hold),
		scenario_test(a_call_that_ends_a_function_is_in_that_function),
		scenario_test(another_boot_is_rebased_without_its_modules),
		scenario_test(a_module_that_moved_without_kaslr_is_distrusted),
		scenario_test(another_build_is_refused),
		scenario_test(another_build_of_the_same_size_is_refused_by_the_stacks),
		scenario_test(a_hidden_kernel_map_leaves_the_stacks_to_decide),
		scenario_test(sources_are_tried_in_their_order),
		scenario_test(an_all_zero_list_gives_way_to_the_next),
		scenario_test(this_machines_kernel_is_not_tried_for_another),
		scenario_test(an_option_that_cannot_work_is_refused),
		scenario_test(a_reused_ksymbol_address_is_named_by_time),
		cmocka_unit_test(real_boots_lend_symbols_only_to_their_own_kernel),
	};

	return cmocka_run_group_tests(tests, NULL, forget_symbols);
}
