#include "formats/symbols/cfi.h"

#include "formats/symbols/linear.h"

struct cfi {
	Dwarf_CFI *eh_frame;
	const struct elf_file *debug_file; /* until .debug_frame is first needed */
	Dwarf *dwarf;
};

struct cfi *cfi_open(const struct elf_file *file, const struct elf_file *debug_file)
{
	struct cfi *cfi = xcalloc(1, sizeof(*cfi));

	cfi->eh_frame = dwarf_getcfi_elf(file->elf);
	cfi->debug_file = debug_file ? debug_file : file;
	return cfi;
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	if (cfi->eh_frame)
		dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	free(cfi);
}

/* The caller frees it. */
static Dwarf_Frame *find_frame(struct cfi *cfi, uint64_t address)
{
	Dwarf_Frame *frame;

	if (cfi->eh_frame && !dwarf_cfi_addrframe(cfi->eh_frame, address, &frame))
		return frame;
	if (cfi->debug_file)
		cfi->dwarf = dwarf_begin_elf(cfi->debug_file->elf, DWARF_C_READ, NULL);
	cfi->debug_file = NULL;

	Dwarf_CFI *debug_frame = cfi->dwarf ? dwarf_getcfi(cfi->dwarf) : NULL;

	return debug_frame && !dwarf_cfi_addrframe(debug_frame, address, &frame) ? frame : NULL;
}

static bool add_rule(struct cfi_row *row, unsigned target, const struct linear *value)
{
	bool from_cfa = value->root == ROOT_CFA;

	if (value->loads > 1 || (value->loads && value->offsets[1]) ||
	    (!from_cfa && (value->root != ROOT_REGISTER || value->number >= CFI_CFA)))
		return false;
	row->rules[row->count++] = (struct cfi_rule){ target, from_cfa ? CFI_CFA : value->number,
						      value->loads, value->offsets[0] };
	return true;
}

static bool read_register(Dwarf_Frame *frame, unsigned number, struct cfi_row *row)
{
	Dwarf_Op space[3], *ops;
	struct linear value;
	size_t count;

	if (dwarf_frame_register(frame, (int)number, space, &ops, &count))
		return false;
	/* No operations: unchanged if `ops` is NULL, and otherwise undefined. */
	if (!count)
		return !ops || number != row->return_register;
	/* libdw pushes the CFA before an expression, whether or not that uses it. */
	if (!linear_of_location(NULL, ops, count, &value) &&
	    !linear_of_location(NULL, ops + 1, count - 1, &value))
		return false;
	return add_rule(row, number, &value);
}

static bool read_row(Dwarf_Frame *frame, struct cfi_row *row)
{
	int return_register = dwarf_frame_info(frame, NULL, NULL, &row->signal_frame);
	struct linear value;
	Dwarf_Op *ops;
	size_t count;

	row->count = 0;
	row->return_register = return_register;
	if (return_register < 0 || return_register >= CFI_CFA ||
	    dwarf_frame_cfa(frame, &ops, &count) ||
	    !linear_of_expression(NULL, ops, count, &value) || !add_rule(row, CFI_CFA, &value))
		return false;
	for (unsigned number = 0; number < CFI_CFA; number++)
		if (!read_register(frame, number, row))
			return false;
	return true;
}

bool cfi_row_at(struct cfi *cfi, uint64_t address, struct cfi_row *row)
{
	Dwarf_Frame *frame = find_frame(cfi, address);
	bool found = frame && read_row(frame, row);

	free(frame);
	return found;
}
