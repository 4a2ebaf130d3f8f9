#include "tests/support/traced.h"

#include <elf.h>
#include <stdio.h>

#include "formats/base/cursor.h"

enum {
	EXCEPTION_CALL = 0x02,
	EXCEPTION_IRQ = 0x0e
};

#define ELF_FIELD(bytes, type, field) load_u64((bytes) + offsetof(type, field), HOST_IS_BIG_ENDIAN)

static struct scenario_map find_code(const uint8_t *file)
{
	const uint8_t *segment = file + ELF_FIELD(file, Elf64_Ehdr, e_phoff);
	uint64_t address;

	while (!(load_u32(segment + offsetof(Elf64_Phdr, p_flags), HOST_IS_BIG_ENDIAN) & PF_X))
		segment += sizeof(Elf64_Phdr);
	address = ELF_FIELD(segment, Elf64_Phdr, p_vaddr);
	return (struct scenario_map){
		.start = address & ~UINT64_C(0xfff),
		.length = 0x2000,
		.page_offset = ELF_FIELD(segment, Elf64_Phdr, p_offset) - (address & 0xfff),
	};
}

static enum traced_kind kind_of(uint32_t word)
{
	if ((word & 0xff000010) == 0x54000000 || (word & 0x7c000000) == 0x34000000)
		return TRACED_CONDITIONAL;
	if ((word & 0x7c000000) == 0x14000000)
		return word >> 31 ? TRACED_CALL : TRACED_JUMP;
	if ((word & 0xfe000000) == 0xd6000000)
		return word >> 22 & 1 ? TRACED_RETURN : word >> 21 & 1 ? TRACED_CALL : TRACED_JUMP;
	return TRACED_PLAIN;
}

/* Each line is like "Trace 0: 0x7f00 [00000000/0000000000210274/00000001/00000201] fib". */
static void read_path(struct traced *program, const uint8_t *file)
{
	char *rest;

	for (char *line = strtok_r((char *)program->log.items, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		uint64_t address = strtoull(strchr(line, '/') + 1, NULL, 16);
		uint32_t word =
			load_u32(file + program->code.page_offset + (address - program->code.start),
				 HOST_IS_BIG_ENDIAN);

		vec_push(&program->ran, (struct traced_instruction){
						address, strrchr(line, ' ') + 1, kind_of(word),
						(word & 0xfe000000) == 0xd6000000 });
	}
}

void traced_read(struct traced *program, int variant)
{
	char log[sizeof(program->path) + 4];
	struct bytes file;

	snprintf(program->path, sizeof(program->path), "/traced%d", variant % 10);
	snprintf(program->build_id, sizeof(program->build_id), "%040d", variant);
	snprintf(log, sizeof(log), "%s.log", program->path + 1);
	file = read_file(program->path + 1);
	program->code = find_code(file.items);
	program->code.path = program->path;
	program->code.build_id = program->build_id;
	program->log = read_file(log);
	read_path(program, file.items);
	bytes_fini(&file);
}

void traced_fini(struct traced *program)
{
	vec_fini(&program->ran);
	bytes_fini(&program->log);
}

void emit_traced_process(struct scenario *s, uint64_t time, const struct traced *program, int pid)
{
	emit_itrace_start(s, time, pid, pid);
	emit_exec(s, time + 1, program->path + 1);
	emit_mmap(s, time + 2, program->code);
}

void traced_run(struct bytes *trace, const struct traced *program, size_t first, size_t end)
{
	for (size_t i = first; i < MIN(end, program->ran.count - 1); i++) {
		const struct traced_instruction *at = &program->ran.items[i];
		bool goes_on = at->kind == TRACED_CONDITIONAL && at[1].address == at->address + 4;

		if (at->kind != TRACED_PLAIN)
			etm_atoms(trace, goes_on ? "N" : "E");
		if (at->is_indirect)
			etm_short_address(trace, at[1].address);
	}
}

void traced_resume(struct bytes *trace, const struct traced *program, size_t next, int tid)
{
	etm_trace_on(trace);
	etm_context(trace, 0, tid);
	etm_address(trace, program->ran.items[next].address);
}

/* The program's last instruction is a system call. */
void traced_interrupt(struct bytes *trace, const struct traced *program, size_t next)
{
	if (next < program->ran.count)
		etm_exception(trace, EXCEPTION_IRQ, program->ran.items[next].address);
	else
		etm_exception(trace, EXCEPTION_CALL,
			      program->ran.items[program->ran.count - 1].address + 4);
}
