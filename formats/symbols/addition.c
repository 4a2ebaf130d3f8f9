#include "formats/symbols/addition.h"

#define X86_LONGEST 8

enum {
	X86_ADD_RAX_32 = 0x05,
	X86_ADD_32 = 0x81,
	X86_ADD_8 = 0x83,
	X86_LEA = 0x8d,
	X86_SIB_BASE_ONLY = 0x24,
};

static uint64_t x86_constant(const uint8_t *at, bool one_byte)
{
	return one_byte ? (int64_t)(int8_t)*at : (int32_t)load_u32(at, HOST_IS_BIG_ENDIAN);
}

/* A REX.W prefix, the operation, a ModRM byte, and the constant. */
static bool decode_x86(const uint8_t *code, struct addition *addition)
{
	static const uint8_t dwarf[16] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	unsigned mode = code[2] >> 6, middle = code[2] >> 3 & 7, low = code[2] & 7;
	unsigned target = dwarf[middle | (code[0] & 4) << 1],
		 base = dwarf[low | (code[0] & 1) << 3];
	bool has_sib = low == 4;

	if ((code[0] & 0xfa) != 0x48)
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
