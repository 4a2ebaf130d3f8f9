/*
 * etm --functions on two small arm64 programs that load at one address. qemu gives their true
 * paths, with the function of each instruction. Those are encoded as the trace of two processes
 * that take turns on a CPU.
 */
#include <elf.h>

#include "config.h"
#include "formats/base/cursor.h"
#include "tests/support/etm.h"
#include "tests/support/test.h"

enum {
	PROGRAMS = 2,
	FIRST_PID = 500,
	TURN = 700
};
enum {
	EXCEPTION_CALL = 0x02,
	EXCEPTION_IRQ = 0x0e
};

static const char source[] =
	"#define KEEP __attribute__((noinline))\n"
	"volatile long sink;\n"
	"KEEP long fib(long n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
	"KEEP long collatz(long n) { long steps = 0;\n"
	"  for (; n != 1; steps++) { sink = n; if (n & 1) n = 3 * n + 1; else n /= 2; }\n"
	"  return steps; }\n"
	"#if VARIANT\n"
	"KEEP long only_here(long n) { while (n-- > 0) sink = n; return n; }\n"
	"#else\n"
	"#define only_here fib\n"
	"#endif\n"
	"long (*volatile chosen[])(long) = { fib, collatz, only_here };\n"
	"long head(long);\n"
	"#define FUNCTION(name, code) __asm__(\".globl \" #name \"; .type \" #name \", "
	"%function;\"\\\n"
	"  #name \":;\" code \"; .size \" #name \", . - \" #name);\n"
	"FUNCTION(head, \"add x0, x0, 1; add x0, x0, 2\")\n" /* runs on into tail */
	"FUNCTION(tail, \"add x0, x0, 3; nop; ret\")\n"
	"void _start(void) {\n"
	"  for (long i = 1; i < 12 + VARIANT; i++) sink = head(chosen[i % 3](i));\n"
	"  __asm__ volatile(\"mov x0, 0; mov x8, 93; svc 0\"); }\n";

struct function_count {
	const char *name;
	int64_t instructions;
};

struct program {
	const char *path;
	struct bytes file;
	struct scenario_map code;
	VEC(uint64_t) path_taken;
	VEC(struct function_count) functions;
	size_t next; /* in the path */
};

static void count_in(struct program *program, const char *name)
{
	vec_each(function, &program->functions) {
		if (!strcmp(function->name, name)) {
			function->instructions++;
			return;
		}
	}
	vec_push(&program->functions, (struct function_count){ textf("%s", name), 1 });
}

/* Each line is like "Trace 0: 0x7f00 [00000000/0000000000210274/00000001/00000201] fib". */
static void read_path(struct program *program)
{
	bool is_recent = strstr(run_shell("qemu-aarch64 -h")->out, "-one-insn-per-tb");
	struct bytes log;
	char *rest;

	assert_status(run_shell("qemu-aarch64 %s -d exec,nochain -D path.log .%s",
				is_recent ? "-one-insn-per-tb" : "-singlestep", program->path),
		      0);
	log = read_file("path.log");
	for (char *line = strtok_r((char *)log.items, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		vec_push(&program->path_taken, strtoull(strchr(line, '/') + 1, NULL, 16));
		count_in(program, strrchr(line, ' ') + 1);
	}
	bytes_fini(&log);
}

#define ELF_FIELD(bytes, type, field) load_u64((bytes) + offsetof(type, field), HOST_IS_BIG_ENDIAN)

static void find_code(struct program *program)
{
	const uint8_t *segment =
		program->file.items + ELF_FIELD(program->file.items, Elf64_Ehdr, e_phoff);
	uint64_t address;

	while (!(load_u32(segment + offsetof(Elf64_Phdr, p_flags), HOST_IS_BIG_ENDIAN) & PF_X))
		segment += sizeof(Elf64_Phdr);
	address = ELF_FIELD(segment, Elf64_Phdr, p_vaddr);
	program->code = (struct scenario_map){
		.start = address & ~UINT64_C(0xfff),
		.length = 0x2000,
		.page_offset = ELF_FIELD(segment, Elf64_Phdr, p_offset) - (address & 0xfff),
		.path = program->path,
		.build_id = textf("%039d%c", 0, program->path[strlen(program->path) - 1]),
	};
}

static void build(struct program *program, int variant)
{
	program->path = textf("/traced%d", variant);
	write_text("traced.c", source);
	if (run_shell("clang --target=aarch64-linux-gnu -O1 -DVARIANT=%d -nostdlib -static "
		      "-fuse-ld=lld "
		      "-Wl,--build-id=0x%040d -o .%s traced.c",
		      variant, variant, program->path)
		    ->status)
		skip_because("clang and lld cannot build for arm64");
	program->file = read_file(program->path + 1);
	find_code(program);
	read_path(program);
}

/* Adds the packets for one instruction, which is followed by the one at `next`. */
static void encode(struct bytes *trace, const struct program *program, uint64_t at, uint64_t next)
{
	uint32_t word = load_u32(program->file.items + program->code.page_offset +
					 (at - program->code.start),
				 HOST_IS_BIG_ENDIAN);
	bool always = (word & 0x7c000000) == 0x14000000;   /* B, BL */
	bool indirect = (word & 0xfe000000) == 0xd6000000; /* BR, BLR, RET */
	bool conditional = (word & 0xff000010) == 0x54000000 || (word & 0x7c000000) == 0x34000000;

	if (always || indirect || conditional)
		etm_atoms(trace, !conditional || next != at + 4 ? "E" : "N");
	if (indirect)
		etm_short_address(trace, next);
}

/* As in trace of user space alone, a turn ends at an exception, and the kernel is left out. */
static void encode_turn(struct bytes *trace, struct program *program, int pid)
{
	const uint64_t *path = program->path_taken.items;
	size_t last = program->path_taken.count - 1, end = MIN(program->next + TURN, last);

	etm_trace_on(trace);
	etm_context(trace, 0, pid);
	etm_address(trace, path[program->next]);
	for (; program->next < end; program->next++)
		encode(trace, program, path[program->next], path[program->next + 1]);
	if (end < last) {
		etm_exception(trace, EXCEPTION_IRQ, path[end]);
	} else {
		etm_exception(trace, EXCEPTION_CALL, path[last] + 4);
		program->next++;
	}
}

static const char *record(struct scenario *s, struct program *programs)
{
	struct bytes trace = { 0 }, frames = { 0 }, file;

	emit_coresight(s, (struct etm_setup){ .config = ETM_CONTEXT_ID, .per_task = true });
	for (int i = 0; i < PROGRAMS; i++) {
		emit_itrace_start(s, 100 + 10 * i, FIRST_PID + i, FIRST_PID + i);
		emit_exec(s, 101 + 10 * i, programs[i].path + 1);
		emit_mmap(s, 102 + 10 * i, programs[i].code);
	}
	etm_sync(&trace);
	for (size_t before = 0; trace.count > before;) {
		before = trace.count;
		for (int i = 0; i < PROGRAMS; i++)
			if (programs[i].next < programs[i].path_taken.count)
				encode_turn(&trace, &programs[i], FIRST_PID + i);
	}
	etm_frames(&frames, ETM_ID_OF(0), &trace);
	emit_slice(s, 1000, &(uint64_t){ 0 }, &frames, 0);
	file = encode_indexed(s, &(size_t){ 0 });
	write_file("perf.data", file.items, file.count);
	bytes_fini(&file);
	return "perf.data";
}

static struct program programs[PROGRAMS];

static const char *prepare(struct scenario *s)
{
	if (!HAVE_OPENCSD)
		skip_because("configure did not find libopencsd");
	needs_program("clang");
	setenv("LSAN_OPTIONS",
	       textf("suppressions='%s/tests/support/opencsd.leaks':print_suppressions=0:"
		     "fast_unwind_on_malloc=0",
		     getenv("PLOCKAN_SOURCE")),
	       1);
	needs_program("qemu-aarch64");
	for (int i = 0; i < PROGRAMS; i++) {
		if (!programs[i].path_taken.count)
			build(&programs[i], i);
		programs[i].next = 0;
	}
	return record(s, programs);
}

static void every_function_gets_the_instructions_that_qemu_ran(void **state)
{
	const char *capture = prepare(*state);

	for (int i = 0; i < PROGRAMS; i++) {
		json_t *result =
			plockan_json("etm --functions --symfs . -p %d %s", FIRST_PID + i, capture);

		assert_true(programs[i].path_taken.count > 2 * TURN);
		assert_int_equal(count_at(result, "functions"), 5 + i);
		assert_int_equal(int_at(result, "instructions"), programs[i].path_taken.count);
		assert_int_equal(int_at(result, "followed_branches"), int_at(result, "branches"));
		vec_each(function, &programs[i].functions)
			assert_int_equal(int_at(row_where(result, "functions", "function", "%s",
							  function->name),
						"instructions"),
					 function->instructions);
	}
}

static void perf_counts_the_same(void **state)
{
	const char *capture = prepare(*state);

	needs_program("perf7");
	assert_status(run_shell("perf7 script -i %s --symfs . --itrace=i1i -F tid,ip,sym >perf.txt",
				capture),
		      0);
	for (int i = 0; i < PROGRAMS; i++) {
		json_t *result = plockan_json("etm --functions --symfs . --tid %d %s",
					      FIRST_PID + i, capture);

		for (size_t row = 0; row < count_at(result, "functions"); row++)
			assert_string_equal(
				run_shell("grep -c '^ *%d .* %s$' perf.txt", FIRST_PID + i,
					  text_at(result, "functions[%zu].function", row))
					->out,
				textf("%" PRId64 "\n",
				      int_at(result, "functions[%zu].instructions", row)));
	}
}

static void a_binary_of_another_build_is_not_followed(void **state)
{
	const char *capture = prepare(*state);
	json_t *result;

	assert_status(run_shell("mkdir stale && cp traced0 stale && cp traced0 stale/traced1"), 0);
	result = plockan_json("etm --functions --symfs stale %s", capture);
	assert_int_equal(int_at(result, "instructions"), programs[0].path_taken.count);
	assert_string_equal(text_at(result, "missing_code[0].code"), "/traced1");
	assert_contains(plockan_text("etm --functions --symfs stale %s", capture), "not counted");
}

static int forget_programs(UNUSED void **state)
{
	for (int i = 0; i < PROGRAMS; i++) {
		bytes_fini(&programs[i].file);
		vec_fini(&programs[i].path_taken);
		vec_fini(&programs[i].functions);
	}
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scenario_test(every_function_gets_the_instructions_that_qemu_ran),
		scenario_test(perf_counts_the_same),
		scenario_test(a_binary_of_another_build_is_not_followed),
	};

	return cmocka_run_group_tests(tests, NULL, forget_programs);
}
