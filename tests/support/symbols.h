/* Asks the symbolizer about a saved capture, and gives its answers as text. */
#ifndef TESTS_SUPPORT_SYMBOLS_H
#define TESTS_SUPPORT_SYMBOLS_H

#include "analyzer/engine/pass.h"
#include "tests/support/scenario.h"
#include "tests/support/test.h"

/*
 * Reads a capture and loads the kernel's symbols, in place of the capture read before. Returns the
 * error of loading them, or "".
 */
const char *read_symbols(const char *capture, struct symbol_options options);

/* Of the capture that was read last. */
struct symbolizer *symbols(void);
const struct perf_meta *symbols_meta(void);

/* A group teardown, which frees that. */
int forget_symbols(void **state);

struct place kernel_place(uint64_t address);
struct place user_place(int32_t pid, uint64_t address, uint64_t time_ns);

/* "inlined@file:line < function+0x10[module]@file:line", with "?" for an unknown function. */
const char *code_at(struct place place);

/* "object+0x8:member", or "?". */
const char *data_at(struct place place);

/* A line for each source, "taken kind path: reason" or "rejected ...", and then the warnings. */
const char *sources_tried(void);

/* Runs a shell command, which must succeed, and returns its output without the last newline. */
const char *output_of(const char *format, ...) PRINTF_LIKE(1);

/* By readelf. */
uint64_t address_in(const char *elf, const char *symbol);
const char *build_id_in(const char *elf);

/* Maps an ELF file's code into the current task as `path`, `bias` above its own addresses. */
void emit_code_of(struct scenario *s, uint64_t time, const char *elf, const char *path,
		  uint64_t bias, bool with_build_id);

#endif
