/* Unwinding of copied user stacks, over the frames of testdata/symbols/frames.S. */
#include "tests/support/symbols.h"

#define STACK UINT64_C(0x7ffc00001000)
#define SIGNATURE UINT64_C(0x002b000000000000)

/* Registers by perf's numbers. */
struct machine {
	const char *arch;
	unsigned frame_pointer, stack_pointer, pc, link;
};

static const struct machine x86_64 = { "x86_64", 6, 7, 8, 0 };
static const struct machine arm64 = { "aarch64", 29, 31, 32, 30 };

static void record(struct scenario *s, const struct machine *machine)
{
	needs_program("clang");
	needs_program("ld.lld");
	needs_program("readelf");
	output_of(
		"rm -rf run; mkdir -p run/symfs; clang --target=%s-linux-gnu -c %s -o frames.o && "
		"ld.lld --build-id=sha1 --eh-frame-hdr frames.o -o run/symfs/frames",
		machine->arch, testdata("symbols/frames.S"));
	s->arch = machine->arch;
	declare_lock_events(s);
	emit_code_of(s, 10, "run/symfs/frames", "/frames", 0, true);
	scenario_save_as(s, "run", "perf.data");
	assert_string_equal(read_symbols("run/perf.data", (struct symbol_options){ 0 }), "");
	symbols_meta()->events.items[0]->attr.sample_regs_user = UINT64_C(0x1ffffffff);
}

static uint64_t label(const char *name)
{
	return address_in("run/symfs/frames", name);
}

/* The thread is in leaf. Above its frame are 4 words of outer's, and then outer's frame record. */
static const char *unwind(const struct machine *machine, size_t words_copied, uint64_t frame)
{
	uint64_t registers[33] = { 0 }, addresses[16];
	uint64_t stack[] = { machine->link ? 0 : label("in_outer"),
			     1,
			     2,
			     3,
			     4,
			     0,
			     label("in_start") | (machine->link ? SIGNATURE : 0) };
	struct perf_record sample_record = { .pid = 100, .time_ns = 50 };
	struct perf_sample sample = {
		.user_regs_abi = 2,
		.user_regs = cursor_over(registers, sizeof(registers), 0, false),
		.user_stack = cursor_over(stack, words_copied * sizeof(*stack), 0, false),
	};
	const char *text = "";

	registers[machine->link] = label("in_outer");
	registers[machine->frame_pointer] = frame;
	registers[machine->stack_pointer] = STACK;
	registers[machine->pc] = label("in_leaf");

	size_t count = symbolizer_unwind(symbols(), &sample_record, &sample, addresses,
					 ARRAY_SIZE(addresses));

	for (size_t i = 0; i < count; i++) {
		const char *name = code_at(user_place(100, addresses[i] - (i > 0), 50));

		text = textf("%s%s%.*s", text, i ? " " : "", (int)strcspn(name, "+"), name);
	}
	return text;
}

static void check_machine(struct scenario *s, const struct machine *machine)
{
	record(s, machine);
	assert_string_equal(unwind(machine, 7, STACK + 40), "leaf outer _start");
	assert_string_equal(unwind(machine, 6, STACK + 40), "leaf outer");
	assert_string_equal(unwind(machine, 7, STACK - 64), "leaf outer");
}

static void x86_64_unwinds_as_far_as_the_copy_goes(void **state)
{
	check_machine(*state, &x86_64);
}

static void arm64_unwinds_through_a_signed_return_address(void **state)
{
	check_machine(*state, &arm64);
}

static void a_real_capture_unwinds_through_libc(UNUSED void **state)
{
	json_t *report = plockan_json("report %s --by caller",
				      shared_path("captures/x86-7.3-c/futex-dwarf.data"));

	assert_true(int_at(row_where(report, "rows", "caller", "take_global_mutex"), "contended") >
		    100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(x86_64_unwinds_as_far_as_the_copy_goes),
		scenario_test(arm64_unwinds_through_a_signed_return_address),
		cmocka_unit_test(a_real_capture_unwinds_through_libc),
	};

	return cmocka_run_group_tests(tests, NULL, forget_symbols);
}
