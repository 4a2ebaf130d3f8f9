#include "formats/symbols/addition.h"

#define X86_LONGEST 8

enum {
	X86_ADD_RAX_32 = 0x05,
	X86_ADD_32 = 0x81,
	X86_ADD_8 = 0x83,
	X86_MOV = 0x89,
	X86_LEA = 0x8d,
	X86_SIB_BASE_ONLY = 0x24,
};

/* The two registers of a ModRM byte, which the REX prefix extends, by DWARF's numbers. */
static void x86_registers(const uint8_t *code, unsigned *middle, unsigned *low)
{
	static const uint8_t dwarf[16] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

	*middle = dwarf[(code[2] >> 3 & 7) | (code[0] & 4) << 1];
	*low = dwarf[(code[2] & 7) | (code[0] & 1) << 3];
}

static bool is_rex_w(uint8_t prefix)
{
	return (prefix & 0xfa) == 0x48;
}

static uint64_t x86_constant(const uint8_t *at, bool one_byte)
{
	return one_byte ? (int64_t)(int8_t)*at : (int32_t)load_u32(at, HOST_IS_BIG_ENDIAN);
}

/* A REX.W prefix, the operation, a ModRM byte, and the constant. */
static bool decode_x86(const uint8_t *code, struct addition *addition)
{
	unsigned mode = code[2] >> 6, middle = code[2] >> 3 & 7, target, base;
	bool has_sib = (code[2] & 7) == 4;

	x86_registers(code, &target, &base);
	if (!is_rex_w(code[0]))
		return false;
	if (code[1] == X86_LEA && (mode == 1 || mode == 2) &&
	    (!has_sib || code[3] == X86_SIB_BASE_ONLY))
		*addition = (struct addition){ target, base,
					       x86_constant(code + 3 + has_sib, mode == 1) };
	else if ((code[1] == X86_ADD_8 || code[1] == X86_ADD_32) && mode == 3 && !middle)
		*addition = (struct addition){ base, base,
					       x86_constant(code + 3, code[1] == X86_ADD_8) };
	else if (code[1] == X86_ADD_RAX_32)
		*addition = (struct addition){ 0, 0, x86_constant(code + 2, false) };
	else
		return false;
	return true;
}

/* ADD Xd, Xn, #imm12 */
static bool decode_arm64(uint32_t word, struct addition *addition)
{
	*addition = (struct addition){ word & 31, word >> 5 & 31, word >> 10 & 0xfff };
	return word >> 22 == 0x244;
}

bool addition_at(const struct elf_file *file, uint64_t address, struct addition *addition)
{
	struct cursor code = elf_file_bytes_at(file, address);

	if (file->machine == EM_X86_64)
		return code.left >= X86_LONGEST && decode_x86(code.at, addition);
	return file->machine == EM_AARCH64 && address % 4 == 0 && code.left >= 4 &&
	       decode_arm64(load_u32(code.at, HOST_IS_BIG_ENDIAN), addition);
}

int copy_before(const struct elf_file *file, uint64_t address, unsigned number)
{
	unsigned size = file->machine == EM_X86_64 ? 3 : 4, one, other;
	struct cursor code = elf_file_bytes_at(file, address - size);

	if (code.left < size)
		return -1;
	if (file->machine == EM_X86_64) {
		if (!is_rex_w(code.at[0]) || code.at[1] != X86_MOV || code.at[2] >> 6 != 3)
			return -1;
		x86_registers(code.at, &one, &other);
	} else {
		uint32_t word = load_u32(code.at, HOST_IS_BIG_ENDIAN);

		/* MOV Xd, Xm */
		if (file->machine != EM_AARCH64 || (word & 0xffe0ffe0) != 0xaa0003e0)
			return -1;
		one = word & 31;
		other = word >> 16 & 31;
	}
	if (number != one && number != other)
		return -1;
	return (int)(number == one ? other : one);
}
