#include "analyzer/symbols/unwind.h"

#define REGS_ABI_64 2
#define PERF_REGISTERS 33

/* Marks in a table of DWARF register numbers. */
enum {
	PC = 100,
	NO
};

struct unwind_machine {
	const char *names[2];
	uint64_t usual_mask; /* of the registers that perf asks for */
	uint8_t stack_pointer;
	uint64_t address_mask;
	uint8_t dwarf_numbers[PERF_REGISTERS]; /* by perf's number */
};

static const struct unwind_machine machines[] = {
	{ { "x86_64", "x86" }, 0xff0fff, 7, UINT64_MAX, { 0,  3,  2,  1,  4,  5,  6,  7,  PC,
							  NO, NO, NO, NO, NO, NO, NO, 8,  9,
							  10, 11, 12, 13, 14, 15, NO, NO, NO,
							  NO, NO, NO, NO, NO, NO } },
	/* Pointer authentication keeps a signature above bit 47 of a saved return address. */
	{ { "aarch64", "arm64" },
	  UINT64_C(0x1ffffffff),
	  31,
	  (UINT64_C(1) << 48) - 1,
	  { 0,	1,  2,	3,  4,	5,  6,	7,  8,	9,  10, 11, 12, 13, 14, 15, 16,
	    17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC } },
};

static const struct unwind_machine *find_machine(const char *arch, uint64_t mask)
{
	for (const struct unwind_machine *at = machines; at < machines + ARRAY_SIZE(machines); at++)
		if (arch ? !strcmp(arch, at->names[0]) || !strcmp(arch, at->names[1])
			 : mask == at->usual_mask)
			return at;
	return NULL;
}

static void set_register(struct unwinder *unwinder, unsigned number, uint64_t value)
{
	unwinder->registers[number] = value;
	unwinder->known |= UINT64_C(1) << number;
}

static bool is_known(const struct unwinder *unwinder, uint64_t number)
{
	return number <= CFI_CFA && (unwinder->known >> number & 1);
}

bool unwinder_start(struct unwinder *unwinder, const struct perf_meta *meta,
		    const struct perf_record *record, const struct perf_sample *sample)
{
	uint64_t mask = meta->events.items[record->event]->attr.sample_regs_user, value;
	const struct unwind_machine *machine = find_machine(meta->arch, mask);
	struct cursor values = sample->user_regs;
	struct error ignored;

	if (!machine || sample->user_regs_abi != REGS_ABI_64)
		return false;
	*unwinder = (struct unwinder){ .machine = machine, .stack = sample->user_stack };
	for (unsigned bit = 0; bit < PERF_REGISTERS; bit++) {
		if (!(mask >> bit & 1) || cursor_u64(&values, &value, &ignored))
			continue;
		if (machine->dwarf_numbers[bit] == PC)
			unwinder->address = value;
		else if (machine->dwarf_numbers[bit] != NO)
			set_register(unwinder, machine->dwarf_numbers[bit], value);
	}
	unwinder->stack_address = unwinder->registers[machine->stack_pointer];
	return unwinder->address;
}

/* On both machines the frame pointer points at its own last value and the return address. */
#define FRAME_POINTER_RULES(fp, link)                                                              \
	{                                                                                          \
		{ .line = (link) }, { .line = CFI_CFA, .size = UINT64_C(2) * (fp), .offset = 16 }, \
			{ .line = (fp), .size = UINT64_C(2) * (fp) + 1 },                          \
			{ .line = (link), .size = UINT64_C(2) * (fp) + 1, .offset = 8 },           \
	}

const struct answer *unwind_frame_pointer_rules(const struct unwinder *unwinder)
{
	static const struct fact facts[][4] = { FRAME_POINTER_RULES(6, 16),
						FRAME_POINTER_RULES(29, 30) };
	static const struct answer rules[ARRAY_SIZE(machines)] = {
		{ .facts = facts[0], .count = ARRAY_SIZE(facts[0]) },
		{ .facts = facts[1], .count = ARRAY_SIZE(facts[1]) },
	};

	return &rules[unwinder->machine - machines];
}

size_t unwind_facts_of(const struct cfi_row *row, struct fact facts[FACTS_MAX])
{
	facts[0] = (struct fact){ .line = row->return_register, .size = row->signal_frame };
	for (size_t i = 0; i < row->count; i++) {
		const struct cfi_rule *rule = &row->rules[i];

		facts[i + 1] = (struct fact){ .line = rule->target,
					      .size = 2 * rule->base + rule->load,
					      .offset = rule->offset };
	}
	return row->count + 1;
}

static bool evaluate(const struct unwinder *unwinder, const struct fact *rule, uint64_t *value)
{
	struct cursor stack = unwinder->stack;
	struct error ignored;

	if (!is_known(unwinder, rule->size / 2))
		return false;
	*value = unwinder->registers[rule->size / 2] + rule->offset;
	if (!(rule->size % 2))
		return true;

	uint64_t depth = *value - unwinder->stack_address;

	return depth < cursor_left(&stack) && !cursor_skip(&stack, depth, &ignored) &&
	       !cursor_u64(&stack, value, &ignored);
}

bool unwinder_step(struct unwinder *unwinder, const struct answer *rules)
{
	const unsigned sp = unwinder->machine->stack_pointer;
	uint64_t value;

	if (rules->count < 2 || !evaluate(unwinder, &rules->facts[1], &value))
		return false;
	set_register(unwinder, CFI_CFA, value);

	struct unwinder caller = *unwinder;
	unsigned link = rules->facts[0].line;

	set_register(&caller, sp, value);
	for (const struct fact *rule = rules->facts + 2; rule < rules->facts + rules->count;
	     rule++) {
		if (rule->line >= CFI_CFA)
			return false;
		if (evaluate(unwinder, rule, &value))
			set_register(&caller, rule->line, value);
		else
			caller.known &= ~(UINT64_C(1) << rule->line);
	}
	/* Only a leaf leaves the stack as it found it, and a leaf has made no call. */
	if (!is_known(&caller, link) ||
	    caller.registers[sp] < unwinder->registers[sp] + unwinder->is_return)
		return false;
	caller.address = caller.registers[link] & unwinder->machine->address_mask;
	caller.is_return = !rules->facts[0].size;
	caller.known &= ~(UINT64_C(1) << link);
	*unwinder = caller;
	return caller.address;
}
