#include "formats/symbols/linear.h"

#include <dwarf.h>

#define REGISTERS_MAX 4096

int register_of_location(const Dwarf_Op *ops, size_t count)
{
	if (count != 1)
		return -1;
	if (ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31)
		return ops->atom - DW_OP_reg0;
	return ops->atom == DW_OP_regx && ops->number < REGISTERS_MAX ? (int)ops->number : -1;
}

static bool read_entry_value(Dwarf_Attribute *attribute, const Dwarf_Op *op, struct linear *value)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (!attribute || dwarf_getlocation_attr(attribute, op, &inner) ||
	    dwarf_getlocation(&inner, &ops, &count) || register_of_location(ops, count) < 0)
		return false;
	*value = (struct linear){ .root = ROOT_ENTRY_VALUE,
				  .number = register_of_location(ops, count) };
	return true;
}

static bool read_root(Dwarf_Attribute *attribute, const Dwarf_Op *op, struct linear *value)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		*value =
			(struct linear){ ROOT_REGISTER, op->atom - DW_OP_breg0, 0, { op->number } };
	else if (op->atom == DW_OP_bregx && op->number < REGISTERS_MAX)
		*value = (struct linear){ ROOT_REGISTER, op->number, 0, { op->number2 } };
	else if (op->atom == DW_OP_fbreg)
		*value = (struct linear){ ROOT_FRAME_BASE, 0, 0, { op->number } };
	else if (op->atom == DW_OP_call_frame_cfa)
		*value = (struct linear){ .root = ROOT_CFA };
	else if (op->atom == DW_OP_entry_value || op->atom == DW_OP_GNU_entry_value)
		return read_entry_value(attribute, op, value);
	else
		return false;
	return true;
}

static bool read_constant(const Dwarf_Op *op, uint64_t *constant)
{
	bool literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;

	*constant = literal ? (uint64_t)(op->atom - DW_OP_lit0) : op->number;
	return literal || (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts);
}

static bool add_load(struct linear *value)
{
	if (value->loads == LINEAR_LOADS_MAX)
		return false;
	value->loads++;
	return true;
}

bool linear_of_expression(Dwarf_Attribute *attribute, const Dwarf_Op *ops, size_t count,
			  struct linear *value)
{
	if (!count || !read_root(attribute, ops, value))
		return false;
	for (size_t i = 1; i < count; i++) {
		uint64_t *offset = &value->offsets[value->loads], constant;
		unsigned next = i + 1 < count ? ops[i + 1].atom : 0;

		if (ops[i].atom == DW_OP_plus_uconst) {
			*offset += ops[i].number;
		} else if ((next == DW_OP_plus || next == DW_OP_minus) &&
			   read_constant(&ops[i], &constant)) {
			*offset += next == DW_OP_plus ? constant : -constant;
			i++;
		} else if (ops[i].atom != DW_OP_deref || !add_load(value)) {
			return false;
		}
	}
	return true;
}

bool linear_of_location(Dwarf_Attribute *attribute, const Dwarf_Op *ops, size_t count,
			struct linear *value)
{
	int number = register_of_location(ops, count);

	if (number >= 0) {
		*value = (struct linear){ .root = ROOT_REGISTER, .number = number };
		return true;
	}
	if (count && ops[count - 1].atom == DW_OP_stack_value)
		return linear_of_expression(attribute, ops, count - 1, value);
	return linear_of_expression(attribute, ops, count, value) && add_load(value);
}
