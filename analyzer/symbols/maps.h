/*
 * Tracks what was mapped at each address, and when. It covers the kernel, its modules, KSYMBOL
 * ranges, and the files of each process through fork and exec.
 */
#ifndef ANALYZER_SYMBOLS_MAPS_H
#define ANALYZER_SYMBOLS_MAPS_H

#include "formats/perf/records/record.h"

struct maps;

/* Borrows `meta`. */
struct maps *maps_new(const struct perf_meta *meta);
void maps_free(struct maps *maps);

/* Takes every record that is not a sample, in time order. */
void maps_feed(struct maps *maps, const struct perf_record *record);

/* Takes a sample, whose kernel addresses help to tell this kernel's symbols from another's. */
void maps_take_probes(struct maps *maps, const struct perf_record *sample);

/* An address, and the time over which it was seen. If it changed meaning then, it is unknown. */
struct place {
	uint64_t address;
	bool user;
	int32_t pid; /* of a user address */
	uint64_t first_ns, last_ns;
	bool is_return; /* it follows a call, and the call is what to describe */
};

struct kernel_map {
	const char *anchor;	 /* "_text" or "_stext" */
	uint64_t anchor_address; /* 0 when the capture hides it or has no kernel map */
	uint64_t end;		 /* where _etext or _edata was; 0 when the recorder only guessed */
	struct build_id id;
};

struct module_map {
	const char *name; /* as kallsyms spells it */
	const char *path; /* NULL when the recorder did not find the file */
	uint64_t start, end;

	/* For maps_module_id. */
	struct build_id id;
	uint32_t recorded_name;
};

/* A kernel frame from a sample. */
struct probe_frame {
	struct probe_frame_key {
		uint64_t address;
		uint64_t inner; /* the frame before it, or 0 */
	} key;
	bool in_lock_event; /* it is where a lock tracepoint fired */
};

struct mapped_file {
	const char *path;
	struct build_id id;
	uint64_t code_offset, code_size; /* its first executable mapping; size 0 if it had none */
	uint64_t inode;			 /* 0 if unknown */
	uint32_t same_name; /* how many files of its path and build id were mapped before it */
};

struct mapping {
	uint64_t start, end, file_offset;
	uint32_t file; /* for maps_file; NO_ID for anonymous memory */
	bool executable;
};

/* What these return is valid until the next record is fed; strings, until maps_free. */
struct kernel_map maps_kernel(const struct maps *maps);
size_t maps_modules(const struct maps *maps, const struct module_map **modules);
const struct module_map *maps_module_at(const struct maps *maps, uint64_t address);
struct build_id maps_module_id(const struct maps *maps, const struct module_map *module);
size_t maps_probe_frames(const struct maps *maps, const struct probe_frame **probes);
size_t maps_file_count(const struct maps *maps);
struct mapped_file maps_file(const struct maps *maps, uint32_t file);
const char *maps_path(const struct maps *maps, uint32_t file);

/* The KSYMBOL range at a kernel place, or NULL. Its "file" has the symbol's name as its path. */
const struct mapping *maps_ksymbol_at(const struct maps *maps, const struct place *place);

/*
 * A number for the code that a process has mapped now. It is the same for two processes whose code
 * addresses all mean the same, such as a parent and the child that it forked.
 */
uint32_t maps_code_layout(const struct maps *maps, int32_t pid);

/* The mapping at a user place, or NULL. */
const struct mapping *maps_user_at(const struct maps *maps, const struct place *place);

/* The nearest code of a file at or below a user place: the file whose .bss it could be in. */
const struct mapping *maps_user_code_below(const struct maps *maps, const struct place *place);

#endif
