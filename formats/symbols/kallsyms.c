#include "formats/symbols/kallsyms.h"

#include "formats/base/cursor.h"
#include "formats/base/huge.h"
#include "formats/base/lines.h"
#include "formats/base/load.h"

#define KALLSYMS_MAX_BYTES ((size_t)512 << 20)
#define KALLSYMS_MAX_MODULES 4096
#define TYPICAL_LINE_BYTES 40

/* A digit's value plus one; 0 for other characters. */
static const uint8_t hex_digits[256] = {
	['0'] = 1,  ['1'] = 2,	['2'] = 3,  ['3'] = 4,	['4'] = 5,  ['5'] = 6,
	['6'] = 7,  ['7'] = 8,	['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
	['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
	['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static char *skip_blanks(char *at)
{
	while (is_blank(*at))
		at++;
	return at;
}

/* Eight lower-case digits at once. False if they are anything else. */
static ALWAYS_INLINE bool parse_eight(const char *text, uint32_t *value)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	uint64_t word = load_u64(text, !HOST_IS_BIG_ENDIAN);
	uint64_t digits = ((word & 0xf * ones) + 9 * (word >> 6 & ones)) & 0xf * ones;
	uint64_t letters = (digits + 6 * ones) >> 4 & ones;
	uint64_t packed = (digits | digits >> 4) & UINT64_C(0x00ff00ff00ff00ff);

	packed = (packed | packed >> 8) & UINT64_C(0x0000ffff0000ffff);
	*value = (uint32_t)(packed | packed >> 16);
	return word == digits + '0' * ones + ('a' - '9' - 1) * letters;
}

/* Returns the place after the address, or NULL. */
static char *parse_address(char *line, const char *end, uint64_t *address)
{
	static const char hidden[] = "(null)"; /* how old kernels print a zero pointer */
	uint64_t value = 0;
	uint32_t high, low;
	char *at = line;

	if (end - line > 16 && parse_eight(line, &high) && parse_eight(line + 8, &low)) {
		*address = (uint64_t)high << 32 | low;
		return line + 16;
	}
	for (unsigned digit; (digit = hex_digits[(uint8_t)*at]); at++)
		value = value << 4 | (digit - 1);
	*address = value;
	if (at == line)
		return strncmp(line, hidden, strlen(hidden)) ? NULL : line + strlen(hidden);
	return at - line <= 16 ? at : NULL;
}

/* A module's symbols come together. Returns 0 when there are too many modules. */
static uint16_t module_number(struct symtab *table, const char *name)
{
	size_t count = table->modules.count;

	if (count && !strcmp(table->modules.items[count - 1], name))
		return count;
	for (size_t i = 0; i < count; i++)
		if (!strcmp(table->modules.items[i], name))
			return i + 1;
	if (count == KALLSYMS_MAX_MODULES)
		return 0;
	vec_push(&table->modules, name);
	return count + 1;
}

static bool parse_line(struct symtab *table, char *line, char *end)
{
	uint64_t address;
	uint16_t module = 0;
	char *at = parse_address(line, end, &address);

	if (!at || !is_blank(*at))
		return false;
	at = skip_blanks(at);
	if (!at[0] || !is_blank(at[1]))
		return false;

	char *name = skip_blanks(at + 1);

	if (end[-1] == ']') {
		char *bracket = memrchr(name, '[', end - name);

		if (!bracket || bracket == name)
			return false;
		end[-1] = '\0';
		module = module_number(table, bracket + 1);
		if (!module)
			return false;
		for (end = bracket; is_blank(end[-1]);)
			end--;
		*end = '\0';
	}
	/* Arm's and RISC-V's mapping symbols and the assembler's labels lie inside functions. */
	if (name[0] != '$' && (name[0] != '.' || name[1] != 'L'))
		symtab_add(table, address, at[0], name, end - name)->module = module;
	return true;
}

/* nm prints no address for a symbol that is not defined. */
static bool is_undefined(const char *line)
{
	return (line[0] == 'U' || line[0] == 'w' || line[0] == 'v') && is_blank(line[1]);
}

static bool has_addresses(const struct symtab *table)
{
	vec_each(symbol, &table->symbols)
		if (symbol->address && symbol_is_code(symbol))
			return true;
	return false;
}

int kallsyms_parse(struct symtab *table, char *text, size_t size, struct error *err)
{
	struct lines lines;
	size_t length;

	table->text = text;
	table->symbols.capacity = size / TYPICAL_LINE_BYTES;
	table->symbols.items = xmalloc_huge(table->symbols.capacity * sizeof(struct symbol));
	lines_init(&lines, text, size);
	for (char *line; (line = lines_next(&lines, &length));) {
		if (parse_line(table, line, line + length) || line[0] == '#' || is_undefined(line))
			continue;
		return error_set(err,
				 "line %zu: not \"ADDRESS TYPE NAME\" (a whole copy of "
				 "/proc/kallsyms or System.map is needed)",
				 lines.number);
	}
	if (!table->symbols.count)
		return error_set(err, "it is empty (copy /proc/kallsyms with cat, as root)");
	if (!has_addresses(table))
		return error_set(err, "its addresses are all zero (copy /proc/kallsyms as root)");
	symtab_sort(table);
	return 0;
}

int kallsyms_load(struct symtab *table, const char *path, struct error *err)
{
	struct loaded_file file;

	if (load_text(path, KALLSYMS_MAX_BYTES, &file, err))
		return -1;
	return kallsyms_parse(table, file.bytes, file.size, err) ? error_context(err, "%s", path)
								 : 0;
}
