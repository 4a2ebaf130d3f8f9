/*
 * Which member of which struct a call passes to a lock function.
 *
 * DWARF gives the argument as, say, rbx + 112: in the call site's parameters, or as the location
 * of an inlined wrapper's parameter; or the code does. It also says that `struct mm_struct *mm` is
 * in rbx there. If that struct has a lock at exactly 112, that is the answer, unless another
 * variable disagrees.
 */
#include "formats/symbols/addition.h"
#include "formats/symbols/dies.h"
#include "formats/symbols/linear.h"

#define CLUES_MAX 32
#define STEM_MIN 4

/* How far before a call the lock's address is looked for in the code. */
#define LOOK_BACK_BYTES 256

/* What the lock's address was at one instruction. */
struct clue {
	uint64_t address;
	struct linear lock;
};

struct inquiry {
	struct debuginfo *info;
	struct scopes scopes;
	struct clue clues[CLUES_MAX];
	size_t clue_count;
	char *role;
	bool generic, conflict;
};

/* DWARF's number of the register that carries an argument, or -1. */
static int argument_register(uint16_t machine, int index)
{
	static const int x86_64[] = { 5, 4, 1, 2, 8 };

	if (index >= (int)ARRAY_SIZE(x86_64))
		return -1;
	switch (machine) {
	case EM_X86_64:
		return x86_64[index];
	case EM_AARCH64:
		return index;
	case EM_S390:
		return 2 + index;
	case EM_PPC64:
		return 3 + index;
	case EM_RISCV:
		return 10 + index;
	default:
		return -1;
	}
}

static struct type pointee(struct type type)
{
	struct type_info info = type_resolve(&type);

	return info.kind == TYPE_POINTER ? info.target : (struct type){ 0 };
}

/* The index of a function's only parameter that points to a lock, or -1. */
static int lock_parameter(struct debuginfo *info, Dwarf_Die *function, Dwarf_Die *parameter)
{
	int index = 0, found = -1;
	Dwarf_Die child;

	die_each_child(child, function) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		if (type_lock_name(pointee(debuginfo_type_of(info, &child)))) {
			if (found >= 0)
				return -1;
			found = index;
			*parameter = child;
		}
		index++;
	}
	return found;
}

/* DWARF 5 and the GNU extension before it differ only in their numbers. */
static bool either_attribute(Dwarf_Die *die, unsigned name, unsigned older_name,
			     Dwarf_Attribute *attribute)
{
	return dwarf_attr(die, name, attribute) || dwarf_attr(die, older_name, attribute);
}

static bool find_call_site(struct scopes *scopes, Dwarf_Die *site)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr returns_to;
	Dwarf_Die child;

	for (size_t i = scopes->count; i--;)
		die_each_child(child, &scopes->dies[i]) {
			int tag = dwarf_tag(&child);

			if ((tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
			    either_attribute(&child, DW_AT_call_return_pc, DW_AT_low_pc,
					     &attribute) &&
			    !dwarf_formaddr(&attribute, &returns_to) &&
			    returns_to == scopes->address + 1) {
				*site = child;
				return true;
			}
		}
	return false;
}

static bool find_callee(Dwarf_Die *site, Dwarf_Die *callee)
{
	Dwarf_Attribute attribute;

	return either_attribute(site, DW_AT_call_origin, DW_AT_abstract_origin, &attribute) &&
	       dwarf_formref_die(&attribute, callee);
}

static void add_clue(struct inquiry *inquiry, uint64_t address, const struct linear *lock)
{
	if (inquiry->clue_count < CLUES_MAX)
		inquiry->clues[inquiry->clue_count++] = (struct clue){ address, *lock };
}

/*
 * The range of a variable in a register that the call destroys ends one byte before the return
 * address, so the byte before that stands for the moment of the call.
 */
static void add_call_clues(struct inquiry *inquiry, Dwarf_Die *site, int argument)
{
	uint64_t at_call = inquiry->scopes.address - 1;
	struct linear lock = { .root = ROOT_REGISTER, .number = argument };
	Dwarf_Attribute where, value;
	Dwarf_Die parameter;
	Dwarf_Op *ops;
	size_t count;

	add_clue(inquiry, at_call, &lock);
	die_each_child(parameter, site)
		if (dwarf_attr(&parameter, DW_AT_location, &where) &&
		    !dwarf_getlocation(&where, &ops, &count) &&
		    register_of_location(ops, count) == argument &&
		    either_attribute(&parameter, DW_AT_call_value, DW_AT_GNU_call_site_value,
				     &value) &&
		    !dwarf_getlocation(&value, &ops, &count) &&
		    linear_of_expression(&value, ops, count, &lock))
			add_clue(inquiry, at_call, &lock);
}

/* One stretch of code over which a variable has one value. */
struct stretch {
	Dwarf_Attribute attribute;
	ptrdiff_t position;
	Dwarf_Addr base, start, end;
	struct linear value;
};

static bool next_stretch(Dwarf_Die *variable, struct stretch *at)
{
	Dwarf_Op *ops;
	size_t count;

	if (!at->position && !dwarf_attr(variable, DW_AT_location, &at->attribute))
		return false;
	while ((at->position = dwarf_getlocations(&at->attribute, at->position, &at->base,
						  &at->start, &at->end, &ops, &count)) > 0)
		if (linear_of_location(&at->attribute, ops, count, &at->value))
			return true;
	return false;
}

/* An empty stretch is how GCC says what a variable was between two instructions. */
static bool stretch_holds(const struct stretch *stretch, uint64_t address)
{
	return stretch->start == address || (stretch->start < address && address < stretch->end);
}

/* Wrappers such as spin_lock() have the lock as a parameter. Returns the scope around them. */
static size_t add_wrapper_clues(struct inquiry *inquiry)
{
	struct scopes *scopes = &inquiry->scopes;
	size_t i = scopes->count - 1;
	Dwarf_Die parameter;

	for (; i; i--) {
		if (dwarf_tag(&scopes->dies[i]) != DW_TAG_inlined_subroutine)
			continue;
		if (lock_parameter(inquiry->info, &scopes->dies[i], &parameter) < 0)
			break;
		for (struct stretch at = { 0 }; next_stretch(&parameter, &at);)
			add_clue(inquiry,
				 stretch_holds(&at, scopes->address) ? scopes->address - 1
								     : at.start,
				 &at.value);
	}
	return i;
}

static bool is_in_register(const struct inquiry *inquiry, unsigned number)
{
	for (const struct clue *at = inquiry->clues; at < inquiry->clues + inquiry->clue_count;
	     at++)
		if (at->address == inquiry->scopes.address - 1 && at->lock.root == ROOT_REGISTER &&
		    at->lock.number == number && !at->lock.loads && !at->lock.offsets[0])
			return true;
	return false;
}

/* Whether an instruction comes from the line that makes the call, or a line that it is inlined in.
 */
static bool is_of_same_statement(struct debuginfo *info, uint64_t address, uint64_t call)
{
	struct source_frame own[SCOPES_MAX], calls[SCOPES_MAX];
	size_t depth = debuginfo_frames(info, address, own, SCOPES_MAX);
	size_t call_depth = debuginfo_frames(info, call, calls, SCOPES_MAX);

	if (!depth || depth > call_depth)
		return false;
	for (size_t i = 0; i < depth; i++) {
		const struct source_frame *other = &calls[call_depth - depth + i];

		if (!own[i].line || own[i].line != other->line ||
		    own[i].function != other->function)
			return false;
	}
	return true;
}

/*
 * DWARF often says only that the lock's address is in r12. The `lea 88(%rbx), %r12` that put it
 * there says more, if it belongs to the same statement. `call` is an address of the ELF file.
 */
static void add_code_clue(struct inquiry *inquiry, uint64_t call)
{
	const struct elf_file *file = inquiry->info->file;
	struct addition addition;

	for (uint64_t back = 1; back <= MIN(call, LOOK_BACK_BYTES); back++) {
		if (!addition_at(file, call - back, &addition) ||
		    !is_in_register(inquiry, addition.target) ||
		    !is_of_same_statement(inquiry->info, call - back, call))
			continue;

		struct linear lock = { ROOT_REGISTER, addition.base, 0, { addition.offset } };
		int copy = copy_before(file, call - back, addition.base);

		add_clue(inquiry, inquiry->scopes.address - back, &lock);
		lock.number = copy;
		if (copy >= 0)
			add_clue(inquiry, inquiry->scopes.address - back, &lock);
		return;
	}
}

static void propose(struct inquiry *inquiry, const struct type_path *path)
{
	bool generic;
	char *role = type_path_role(path, &generic);

	if (role && (!inquiry->role || (inquiry->generic && !generic))) {
		free(inquiry->role);
		inquiry->role = role;
		inquiry->generic = generic;
		inquiry->conflict = false;
		return;
	}
	if (role && generic == inquiry->generic && strcmp(role, inquiry->role) != 0)
		inquiry->conflict = true;
	free(role);
}

/* Follows the lock's expression from a pointer variable that is the start of it. */
static void follow(struct inquiry *inquiry, struct type type, const struct linear *variable,
		   const struct linear *lock)
{
	struct type_path path;
	unsigned load = variable->loads;

	if (variable->root != lock->root || variable->number != lock->number ||
	    load > lock->loads ||
	    memcmp(variable->offsets, lock->offsets, load * sizeof(*lock->offsets)) != 0)
		return;

	uint64_t offset = lock->offsets[load] - variable->offsets[load];

	for (; load < lock->loads; offset = lock->offsets[++load]) {
		if (!type_find(pointee(type), offset, GOAL_POINTER, &path))
			return;
		type = path.end;
	}
	if (type_find(pointee(type), offset, GOAL_LOCK, &path))
		propose(inquiry, &path);
}

static void ask_variables(struct inquiry *inquiry, Dwarf_Die *scope)
{
	Dwarf_Die variable;

	die_each_child(variable, scope) {
		int tag = dwarf_tag(&variable);

		if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter)
			continue;

		struct type type = debuginfo_type_of(inquiry->info, &variable);

		if (!pointee(type).handle)
			continue;
		for (struct stretch at = { 0 }; next_stretch(&variable, &at);)
			for (size_t i = 0; i < inquiry->clue_count; i++)
				if (stretch_holds(&at, inquiry->clues[i].address))
					follow(inquiry, type, &at.value, &inquiry->clues[i].lock);
	}
}

/* The struct that is the only pointer which an inlined function has. */
static struct type accessor_subject(struct debuginfo *info, Dwarf_Die *inlined)
{
	struct type subject = { 0 };
	Dwarf_Die origin, child;

	if (!die_follow(inlined, DW_AT_abstract_origin, &origin))
		return subject;
	die_each_child(child, &origin) {
		int tag = dwarf_tag(&child);
		struct type type = pointee(debuginfo_type_of(info, &child));

		if ((tag != DW_TAG_formal_parameter && tag != DW_TAG_variable) || !type.handle)
			continue;
		if (subject.handle || tag == DW_TAG_variable)
			return (struct type){ 0 };
		subject = type;
	}
	return subject;
}

/* inode_lock_shared() is named for its struct, and mmap_read_lock() for the member mmap_lock. */
static bool is_named_for(const char *function, const char *owner, const char *member)
{
	size_t stem = strcspn(member, "_"), length = strlen(owner);

	if (!strncmp(function, owner, length) && !strncmp(function + length, "_lock", 5))
		return true;
	return stem >= STEM_MIN && !strcmp(member + stem, "_lock") &&
	       !strncmp(function, member, stem + 1) && strstr(function, "_lock");
}

/*
 * Where no location is left, mmap_read_lock(mm) can only mean mm_struct's one rwsem. Spinlocks are
 * left out: a struct has too many of them inside its other members.
 */
static void ask_accessor(struct inquiry *inquiry, Dwarf_Die *inlined, const char *lock_type)
{
	struct type subject = accessor_subject(inquiry->info, inlined);
	const char *function = dwarf_diename(inlined), *owner = type_resolve(&subject).name;
	struct type_path path;

	if (function && owner && strcmp(lock_type, "raw_spinlock") != 0 &&
	    type_only_lock(subject, lock_type, &path) &&
	    is_named_for(function, owner, path.steps[0].member))
		propose(inquiry, &path);
}

char *debuginfo_lock_argument(struct debuginfo *info, uint64_t return_address)
{
	struct inquiry inquiry = { .info = info };
	Dwarf_Die site, callee, parameter;

	/* After a tail call the callee is not a lock function, and its arguments say nothing. */
	if (!debuginfo_scopes(info, return_address - 1, &inquiry.scopes) ||
	    !find_call_site(&inquiry.scopes, &site) || !find_callee(&site, &callee))
		return NULL;

	int index = lock_parameter(info, &callee, &parameter);

	if (index < 0)
		return NULL;
	if (argument_register(info->file->machine, index) >= 0)
		add_call_clues(&inquiry, &site, argument_register(info->file->machine, index));

	size_t user = add_wrapper_clues(&inquiry);

	add_code_clue(&inquiry, return_address - 1);
	for (size_t i = 0; i < inquiry.scopes.count; i++)
		ask_variables(&inquiry, &inquiry.scopes.dies[i]);
	if (!inquiry.role && user)
		ask_accessor(&inquiry, &inquiry.scopes.dies[user],
			     type_lock_name(pointee(debuginfo_type_of(info, &parameter))));
	if (!inquiry.conflict)
		return inquiry.role;
	free(inquiry.role);
	return NULL;
}
