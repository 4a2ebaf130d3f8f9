/*
 * Caches the symbolizer's lookups. Each lookup is turned into a question that depends on neither
 * time nor process, such as "what is at this offset in this file?". Its answer is kept, so a
 * repeated lookup is cheap. A pack stores these answers in place of the symbol files. A zeroed
 * cache is empty.
 */
#ifndef ANALYZER_SYMBOLS_ANSWERS_H
#define ANALYZER_SYMBOLS_ANSWERS_H

#include "formats/base/interner.h"
#include "formats/base/table.h"

/* Packs store these numbers. Each is followed by what it asks of, and what its facts hold. */
enum question_kind {
	ASK_KERNEL_CODE = 1,   /* address: frames, with the source file as the detail */
	ASK_KERNEL_DATA = 2,   /* address: an object, with the member as the detail */
	ASK_PER_CPU = 3,       /* address in the template: the same */
	ASK_ADDRESS = 4,       /* symbol: its address as the offset */
	ASK_MEMBER_OFFSET = 5, /* "struct.member": the offset */
	ASK_TYPE_SIZE = 6,     /* struct: the size */
	ASK_LOCK_ARGUMENT = 7, /* return address: "struct.member" as the name */
	ASK_USER_CODE = 8,     /* file and offset in it, or perf-PID.map and address: frames */
	ASK_USER_DATA = 9,     /* file, and offset as if all were mapped like its code: an object */
	ASK_USER_RULES = 10,   /* file and offset: how to unwind there; see unwind.h */
	ASK_USER_CALLEE = 11,  /* file, and offset of a return address: the function called, by its
				  offset in the file and its size */
	ASK_DESCRIPTOR =
		12, /* a descriptor_key: its paths, each from the offset to the size, in ns */
	ASK_KINDS
};

struct question {
	uint64_t number;
	uint32_t kind;
	uint32_t subject; /* from answers_subject, or NO_ID */
};

struct fact {
	const char *name, *detail, *module; /* or NULL */
	uint64_t offset, size;
	uint32_t line;
};

#define FACTS_MAX 40

/* No facts means unknown. */
struct answer {
	struct question key;
	const struct fact *facts;
	size_t count;
};

struct answers {
	TABLE(struct answer) all;
	struct interner strings;
	struct pool facts;
};

void answers_fini(struct answers *answers);

uint32_t answers_subject(struct answers *answers, const char *text);
const char *answers_subject_text(const struct answers *answers, uint32_t subject);

/* Copies the facts, and borrows their strings. The result is valid until the next is kept. */
const struct answer *answers_keep(struct answers *answers, const struct question *question,
				  const struct fact *facts, size_t count);

#endif
