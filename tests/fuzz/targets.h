/*
 * What `make fuzz` feeds arbitrary bytes to. A target aborts, or trips a sanitizer, on a fault.
 * To add one, give it a line in targets.c and some seeds in seeds.c.
 */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "tests/support/scenario.h"

struct fuzz_target {
	const char *name; /* NULL ends the list */
	void (*run)(const uint8_t *bytes, size_t size);
};

extern const struct fuzz_target fuzz_targets[];

#define REQUIRE(condition)                                                                         \
	((condition) ? (void)0 : give_up("%s:%d: " #condition, __FILE__, __LINE__))

/* The records target takes its last byte as the number of one of these command lines. */
extern const char *const fuzz_lines[];
extern const size_t fuzz_line_count;

/* The coresight target reads a unit's registers from its first words, in little-endian order. */
enum {
	FUZZ_CS_MODE, /* bit 0: ETMv3; bit 1: in frames; bits 8 to 15: the size of the pieces fed */
	FUZZ_CS_CONFIG,
	FUZZ_CS_ID0,
	FUZZ_CS_ID1,
	FUZZ_CS_ID2,
	FUZZ_CS_ID8,
	FUZZ_CS_ARCHITECTURE,
	FUZZ_CS_WORDS
};

/* The bytes in front of the first zstd frame of a pack, and of a summary. */
#define FUZZ_PACK_HEADER 20
#define FUZZ_SUMMARY_HEADER 20

void fuzz_coresight(const uint8_t *bytes, size_t size);

/* A story with a little of everything: what seeds tell, and what other inputs are tried against. */
struct scenario *fuzz_story(const struct layout *layout);

/*
 * Runs a plockan command line in this process, with its output dropped. It runs in a directory
 * that holds the story as `story` and `kallsyms`, an empty directory `empty`, and these bytes as
 * `input`. Returns its status, or -1.
 */
int fuzz_command(const char *line, const void *bytes, size_t size);

/* Takes away the file `output`, which such a command wrote. Release it with bytes_fini. */
struct bytes fuzz_output(void);

/* Makes `directory`/TARGET for each target, and fills it from `testdata` and from the story. */
void fuzz_write_seeds(const char *testdata, const char *directory);

#endif
