/* DWARF's types as struct type, and the search for a variable's or a struct's. */
#include "formats/symbols/dies.h"

#define NESTING_MAX 32

static const struct type_reader dwarf_reader;

static struct type type_of_die(struct debuginfo *info, const Dwarf_Die *die)
{
	return (struct type){ .reader = &dwarf_reader, .source = info, .handle = die->addr };
}

struct type debuginfo_type_of(struct debuginfo *info, Dwarf_Die *die)
{
	Dwarf_Die type;

	return die_follow(die, DW_AT_type, &type) ? type_of_die(info, &type) : (struct type){ 0 };
}

static bool die_at(struct type type, void *handle, Dwarf_Die *die)
{
	const struct debuginfo *info = type.source;

	return dwarf_die_addr_die(info->dwarf, handle, die);
}

static bool read_number(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), value);
}

/* One DIE holds all the dimensions of an array, as its children. */
static struct type_info describe_array(struct type type, Dwarf_Die *array)
{
	struct type_info info = { .kind = TYPE_ARRAY,
				  .target = debuginfo_type_of(type.source, array) };
	unsigned dimension = 0;
	Dwarf_Word number;
	Dwarf_Die range;

	die_each_child(range, array) {
		if (dimension > type.dimension) {
			info.target = type;
			info.target.dimension++;
			break;
		}
		if (dimension++ < type.dimension)
			continue;
		if (read_number(&range, DW_AT_count, &number))
			info.size = number;
		else if (read_number(&range, DW_AT_upper_bound, &number))
			info.size = number + 1;
	}
	return info;
}

static struct type_info describe(struct type type)
{
	struct type_info info = { .kind = TYPE_OTHER };
	Dwarf_Word size;
	Dwarf_Die die, unit;
	uint8_t pointer_size = 0;

	if (!die_at(type, type.handle, &die))
		return info;
	info.size = read_number(&die, DW_AT_byte_size, &size) ? size : 0;
	switch (dwarf_tag(&die)) {
	case DW_TAG_array_type:
		return describe_array(type, &die);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return (struct type_info){ TYPE_STRUCT, dwarf_diename(&die), info.size, { 0 } };
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
		dwarf_diecu(&die, &unit, &pointer_size, NULL);
		return (struct type_info){ TYPE_POINTER, NULL, pointer_size,
					   debuginfo_type_of(type.source, &die) };
	case DW_TAG_typedef:
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return (struct type_info){ TYPE_ALIAS, dwarf_diename(&die), 0,
					   debuginfo_type_of(type.source, &die) };
	default:
		return info;
	}
}

/* A union's members have no offset. DWARF 2 gives a struct's as an expression. */
static bool member_offset(Dwarf_Die *member, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(member, DW_AT_data_member_location, &attribute))
		return !dwarf_hasattr(member, DW_AT_declaration);
	if (!dwarf_formudata(&attribute, offset))
		return true;
	if (dwarf_getlocation(&attribute, &ops, &count) || count != 1 ||
	    ops[0].atom != DW_OP_plus_uconst)
		return false;
	*offset = ops[0].number;
	return true;
}

/* A C++ base class is taken as a member without a name. */
static bool next_member(struct type type, void **position, struct type_member *member)
{
	Dwarf_Die die;

	if (!die_at(type, *position ? *position : type.handle, &die))
		return false;
	for (int end = *position ? dwarf_siblingof(&die, &die) : dwarf_child(&die, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&die, DW_AT_bit_size) || !member_offset(&die, &member->offset))
			continue;
		member->name = dwarf_diename(&die);
		member->type = debuginfo_type_of(type.source, &die);
		*position = die.addr;
		return true;
	}
	return false;
}

static const struct type_reader dwarf_reader = { describe, next_member };

static bool static_address(Dwarf_Die *variable, uint64_t *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &count) || count != 1)
		return false;
	*address = ops[0].number;
	if (ops[0].atom == DW_OP_addrx)
		return !dwarf_getlocation_attr(&location, ops, &indexed) &&
		       !dwarf_formaddr(&indexed, address);
	return ops[0].atom == DW_OP_addr;
}

/* Empty objects share the address of the next, and must not stand in for it. */
static void remember(struct type_index *index, uint64_t key, struct type type)
{
	if (!table_find(&index->types, &key) && type_size(type))
		table_get(&index->types, &key)->type = type;
}

/* NOLINTNEXTLINE(misc-no-recursion): scopes nest, and the depth is bounded */
static void index_variables(struct debuginfo *info, Dwarf_Die *scope, unsigned depth)
{
	Dwarf_Die child;
	uint64_t address;

	die_each_child(child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_variable && static_address(&child, &address))
			remember(&info->variables, address, debuginfo_type_of(info, &child));
		else if (depth < NESTING_MAX &&
			 (tag == DW_TAG_namespace || tag == DW_TAG_lexical_block ||
			  (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration))))
			index_variables(info, &child, depth + 1);
	}
}

static uint64_t name_key(struct debuginfo *info, const char *name)
{
	return intern_bytes(&info->names, name, strlen(name));
}

static void index_structs(struct debuginfo *info, Dwarf_Die *unit)
{
	Dwarf_Die child;

	die_each_child(child, unit) {
		const char *name =
			dwarf_tag(&child) == DW_TAG_structure_type ? dwarf_diename(&child) : NULL;

		if (name)
			remember(&info->structs, name_key(info, name), type_of_die(info, &child));
	}
}

/* DWARF has no index of these, so units are read until the key turns up, each only once. */
static struct type search_units(struct debuginfo *info, struct type_index *index, uint64_t key)
{
	const struct known_type *known;
	Dwarf_Die unit;

	while (!(known = table_find(&index->types, &key)) && !index->complete) {
		index->complete = dwarf_get_units(info->dwarf, index->last_unit, &index->last_unit,
						  NULL, NULL, &unit, NULL);
		if (index->complete || !unit.addr)
			continue;
		if (index == &info->variables)
			index_variables(info, &unit, 0);
		else
			index_structs(info, &unit);
	}
	return known ? known->type : (struct type){ 0 };
}

struct type debuginfo_variable(struct debuginfo *info, uint64_t address)
{
	return search_units(info, &info->variables, address);
}

struct type debuginfo_struct(struct debuginfo *info, const char *name)
{
	return search_units(info, &info->structs, name_key(info, name));
}
