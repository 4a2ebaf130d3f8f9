/*
 * Turns a capture's addresses into names. Sources are looked for when first needed, and each is
 * checked against the capture before it is believed. What cannot be named for certain stays
 * unknown. Strings belong to the symbolizer.
 */
#ifndef ANALYZER_SYMBOLS_SYMBOLIZER_H
#define ANALYZER_SYMBOLS_SYMBOLIZER_H

#include "analyzer/model/frame.h"
#include "analyzer/symbols/maps.h"
#include "formats/base/notes.h"

/* The places that the user named; NULL for the others. */
struct symbol_options {
	const char *kallsyms, *vmlinux, *btf, *symfs, *buildid_dir;
	bool debuginfod;
	bool spare_thread; /* a second thread may be used */
};

/* A static object that holds an address. */
struct data_symbol {
	const char *name;
	uint64_t offset;
	/*
	 * The path to the lock at that offset, by BTF or DWARF: "lock", "node[2].lock", or
	 * "[3].lock" in an array. NULL if it is unknown, or the object is itself the lock.
	 */
	const char *member;
	const char *module;
};

/* A place where symbols were looked for, and what came of it. */
struct symbol_source {
	const char *kind; /* "kallsyms", "vmlinux", "module", "btf", "user file", ... */
	const char *path;
	bool taken;
	const char *reason; /* how it was checked, or why it was rejected */
};

struct symbolizer;

/* Borrows all four. `capture_path` is where to look for files beside the capture. */
struct symbolizer *symbolizer_new(const struct perf_meta *meta, const struct maps *maps,
				  const struct symbol_options *options, const char *capture_path);
void symbolizer_free(struct symbolizer *symbolizer);

/* Frees a symbolizer, which may be NULL, and spares its heir reading the kernel's files again. */
void symbolizer_bequeath(struct symbolizer *symbolizer, struct symbolizer *heir);

/* Fails over a pack that cannot be read, or an option that cannot work. It needs no pass. */
int symbolizer_check(const struct symbolizer *symbolizer, struct error *err);

/*
 * Chooses the kernel's symbols; call it after the pass, before asking for kernel names. It fails
 * as above, or over a file that the user named. Finding none is a warning that says how to get
 * some.
 */
int symbolizer_load_kernel(struct symbolizer *symbolizer, struct error *err);
bool symbolizer_has_kernel(const struct symbolizer *symbolizer);

/* Writes the frames at a place, innermost first, and returns their number, at least 1. */
size_t symbolize_code(struct symbolizer *symbolizer, const struct place *place,
		      struct frame frames[FRAMES_AT_MAX]);

/* False unless the place is inside a static object of the kernel, a module or a user file. */
bool symbolize_data(struct symbolizer *symbolizer, const struct place *place,
		    struct data_symbol *symbol);

/* A kernel symbol's address in the capture. A per-CPU variable's is that of its template. */
bool symbolizer_address_of(struct symbolizer *symbolizer, const char *name, uint64_t *address);

/* Names an address in the per-CPU template, which is a CPU's address less that CPU's offset. */
bool symbolizer_per_cpu(struct symbolizer *symbolizer, uint64_t address,
			struct data_symbol *symbol);

/* The kernel's structs, by BTF or DWARF. `member` may be a path, such as "d_lockref.lock". */
bool symbolizer_member_offset(struct symbolizer *symbolizer, const char *type, const char *member,
			      uint64_t *offset);
bool symbolizer_type_size(struct symbolizer *symbolizer, const char *type, uint64_t *size);

/*
 * The lock that the kernel passes in the call that returns to a place, as "struct.member", by
 * DWARF. NULL if that is unknown, or the function called does not take a lock as an argument.
 */
const char *symbolizer_lock_argument(struct symbolizer *symbolizer, const struct place *place);

/*
 * The machine code from a place to the end of its segment or mapping, as its file has it. Returns
 * the number of bytes, which last as long as the symbolizer; 0 if they are unknown.
 */
size_t symbolizer_code(struct symbolizer *symbolizer, const struct place *place,
		       const uint8_t **bytes);

/* The address that a user place's code has in its ELF file. Only where there is such code. */
uint64_t symbolizer_file_address(struct symbolizer *symbolizer, const struct place *place);

/*
 * Unwinds a sample's copy of the user stack, during the pass. Writes at most `most` addresses,
 * innermost first, and returns their number.
 */
size_t symbolizer_unwind(struct symbolizer *symbolizer, const struct perf_record *record,
			 const struct perf_sample *sample, uint64_t *addresses, size_t most);

/* Looks for the sources that nothing has needed yet, so that the list below is complete. */
void symbolizer_find_all(struct symbolizer *symbolizer);

size_t symbolizer_sources(const struct symbolizer *symbolizer,
			  const struct symbol_source **sources);
const struct notes *symbolizer_warnings(const struct symbolizer *symbolizer);

/*
 * Writes the part of a pack that comes before the capture: every answer given so far and, if
 * `with_code`, the user files whole.
 */
struct out;
int symbolizer_write_pack(struct symbolizer *symbolizer, bool with_code, struct out *out,
			  struct error *err);

/*
 * What a process's descriptor was open on between two times, or NULL. It must have been seen on
 * that at least twice, once between the times, and on nothing else between them.
 */
const char *symbolizer_descriptor_path(struct symbolizer *symbolizer, int32_t pid,
				       int32_t descriptor, uint64_t first_ns, uint64_t last_ns);

#endif
