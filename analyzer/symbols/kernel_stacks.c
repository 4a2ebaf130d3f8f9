/*
 * Tries a symbol table on the capture's stacks. Two builds of a kernel can have the same size, but
 * with the other's symbols some frames land where no frame can be, or make calls that no kernel
 * makes.
 */
#include <fnmatch.h>

#include "analyzer/symbols/kernel_table.h"

/* No function makes a call that returns this near its start. */
#define FIRST_RETURN_OFFSET 5

#define PATTERNS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The functions that hold the contention tracepoints, and the tracing code that they call. */
static const char *const *const lock_sites =
	PATTERNS("*contention_*", "*_lock*", "*mutex*", "*rwsem*", "*rwbase*", "*rtlock*", "*down*",
		 "*slowpath*", "perf_trace*", "perf_tp_event*");

/* The next frame after one of these was interrupted, and can be anywhere in its function. */
static const char *const *const interrupt_entries =
	PATTERNS("asm_*", "el1*", "*interrupt*", "*irq*", "*nmi*", "*exception*");

/* Assembly code has symbols inside its functions. */
static const char *const *const labels = PATTERNS("*entry*", "*ret_*", "*_return*");

/* Calls that cannot be, even if the unwinder has skipped a frame. */
static const struct {
	const char *const *callees, *const *callers;
} impossible_calls[] = {
	{ PATTERNS("*queued_spin_lock_slowpath*"),
	  PATTERNS("_raw_*unlock*", "_raw_*trylock*", "in_lock_functions") },
	{ PATTERNS("rwsem_down_write_slowpath*"),
	  PATTERNS("down_read*", "up_*", "rwsem_down_*", "*percpu_down_*", "rt_mutex*") },
	{ PATTERNS("rwsem_down_read_slowpath*"),
	  PATTERNS("down_write*", "up_*", "rwsem_down_*", "*percpu_down_*", "rt_mutex*") },
	{ PATTERNS("__mutex_lock*"), PATTERNS("mutex_trylock", "__down*", "down", "up") },
	{ PATTERNS("__ia32_*", "__do_compat_sys_*"), PATTERNS("do_syscall_64", "x64_sys_call") },
	{ PATTERNS("*"), PATTERNS("trace_raw_output_*") },
};

struct findings {
	size_t sites, bad_sites; /* where lock events fired, and those outside the locking code */
	size_t misplaced;	 /* frames between functions, or returns to a function's start */
	size_t bad_calls;
};

static bool matches(const char *name, const char *const *patterns)
{
	for (; name && *patterns; patterns++)
		if (!fnmatch(*patterns, name, 0))
			return true;
	return false;
}

static const char *function_at(const struct kernel_table *table, uint64_t return_address)
{
	struct kernel_symbol symbol;

	return return_address && kernel_table_code(table, return_address - 1, &symbol) ? symbol.name
										       : NULL;
}

/* A call can be a function's last instruction, and then returns to offset 0 of what follows. */
static bool is_misplaced(const struct kernel_table *table, uint64_t address)
{
	uint64_t at = address - table->slide;
	const struct symbol *next, *symbol = symtab_below(&table->symtab, at, &next);

	if (!symbol || symbol->address == at || !range_holds(table->text, at))
		return false;
	return symbol_is_padding(symbol) ||
	       (at - symbol->address < FIRST_RETURN_OFFSET && !matches(symbol->name, labels));
}

static void examine(const struct kernel_table *table, const struct probe_frame *frame,
		    struct findings *findings)
{
	const char *function = function_at(table, frame->key.address);
	const char *callee = function_at(table, frame->key.inner);

	if (frame->in_lock_event || (callee && !matches(callee, interrupt_entries)))
		findings->misplaced += is_misplaced(table, frame->key.address);
	findings->sites += frame->in_lock_event;
	findings->bad_sites += frame->in_lock_event && !matches(function, lock_sites);
	for (size_t i = 0; table->slide && i < ARRAY_SIZE(impossible_calls); i++)
		findings->bad_calls += matches(callee, impossible_calls[i].callees) &&
				       matches(function, impossible_calls[i].callers);
}

/*
 * A table that KASLR put just where the capture's kernel was is very likely of that boot, and only
 * plain misfit refuses it: a newer kernel may have functions that we do not expect. One that had to
 * be moved has less to show for itself, and one fault is enough.
 */
static bool is_refuted(const struct kernel_table *table, const struct findings *found,
		       size_t frames)
{
	if (table->slide)
		return found->misplaced || found->bad_sites || found->bad_calls;
	if (found->misplaced >= 2 && found->misplaced * 50 >= frames)
		return true;
	return found->bad_sites * 2 > found->sites &&
	       (found->bad_sites > 1 || !table->layout_checked);
}

int kernel_table_check_stacks(struct kernel_table *table, const struct maps *maps,
			      struct error *err)
{
	const struct probe_frame *frames;
	size_t count = maps_probe_frames(maps, &frames);
	struct findings found = { 0 };

	for (size_t i = 0; i < count; i++)
		examine(table, &frames[i], &found);
	if (is_refuted(table, &found, count))
		return error_set(
			err,
			"it does not fit the capture's stacks, so it is another kernel's: of "
			"%zu frames, %zu would be where none can be, and %zu of %zu lock "
			"events outside the locking code",
			count, found.misplaced + found.bad_calls, found.bad_sites, found.sites);
	table->layout_checked |= found.sites > 0;
	return 0;
}
