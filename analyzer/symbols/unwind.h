/* Unwinds the copy of the user stack that `perf record --call-graph dwarf` puts in each sample. */
#ifndef ANALYZER_SYMBOLS_UNWIND_H
#define ANALYZER_SYMBOLS_UNWIND_H

#include "analyzer/symbols/answers.h"
#include "formats/perf/records/record.h"
#include "formats/symbols/cfi.h"

struct unwinder {
	const struct unwind_machine *machine;
	struct cursor stack;
	uint64_t stack_address;
	uint64_t registers[CFI_CFA + 1];
	uint64_t known; /* a bit for each of them */
	uint64_t address;
	bool is_return;
};

/* Starts at the sample's own address. False unless it has the registers of x86-64 or arm64. */
bool unwinder_start(struct unwinder *unwinder, const struct perf_meta *meta,
		    const struct perf_record *record, const struct perf_sample *sample);

/* Goes to the caller, by the rules for the present address. False if that cannot be done. */
bool unwinder_step(struct unwinder *unwinder, const struct answer *rules);

/* The rules for code that keeps a frame pointer, at a call that it makes. */
const struct answer *unwind_frame_pointer_rules(const struct unwinder *unwinder);

/*
 * Rules as the facts of an answer. The first has the return register as its line, and size 1 for a
 * signal frame. Each of the others is a rule: line is the target, and size is twice the base, plus
 * 1 for a load.
 */
size_t unwind_facts_of(const struct cfi_row *row, struct fact facts[FACTS_MAX]);

#endif
