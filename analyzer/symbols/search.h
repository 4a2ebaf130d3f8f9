/*
 * Helpers for every search for a symbol file. They list the places to look, and record why each
 * file that was found was taken or rejected.
 */
#ifndef ANALYZER_SYMBOLS_SEARCH_H
#define ANALYZER_SYMBOLS_SEARCH_H

#include <time.h>

#include "analyzer/symbols/symbolizer.h"
#include "formats/base/interner.h"
#include "formats/symbols/elf_file.h"

struct search {
	const struct perf_meta *meta;
	const struct maps *maps;
	const struct symbol_options *options;

	const char *capture;   /* its path; NULL for standard input */
	const char *directory; /* that it is in, with a closing slash, or ""; NULL as above */
	const char *cache;     /* perf's build-id cache, or NULL */
	const char *roots[2];  /* --symfs, and "symfs" beside the capture; or NULL */
	time_t recorded;       /* when the capture was last written */
	bool same_host;	       /* by name and kernel release */

	struct debuginfod *debuginfod;
	struct interner strings;
	VEC(struct symbol_source) sources;
	struct notes warnings;
};

void search_init(struct search *search, const struct perf_meta *meta, const struct maps *maps,
		 const struct symbol_options *options, const char *capture_path);
void search_fini(struct search *search);

/* Refuses a directory that is not one, and --debuginfod where it cannot work. */
int search_check_options(struct search *search, struct error *err);

/* Who says that a file belongs to the capture. */
enum file_origin {
	ORIGIN_NAMED,	 /* an option: it is an error if the file does not fit */
	ORIGIN_SUPPLIED, /* it is beside the capture, or under --symfs: a warning */
	ORIGIN_BUILD_ID, /* it was filed under the right build id */
	ORIGIN_SYSTEM,	 /* it is on this machine, with a likely name */
};

struct candidate {
	const char *path;
	enum file_origin origin;
};

struct candidates {
	VEC(struct candidate) list;
};

/* These add a file if it exists, and is not there yet. A named file is always added. */
void candidate_add(struct search *search, struct candidates *all, enum file_origin origin,
		   const char *format, ...) PRINTF_LIKE(4);

/* Beside the capture, as `name` or CAPTURE.`name`, perhaps compressed. */
void candidate_add_beside(struct search *search, struct candidates *all, const char *name);

/* An absolute path, under each root and then on this machine. */
void candidate_add_rooted(struct search *search, struct candidates *all, const char *format, ...)
	PRINTF_LIKE(3);

/* `name` in the build-id cache. */
void candidate_add_cached(struct search *search, struct candidates *all, const struct build_id *id,
			  const char *name);

/* A file of debugging information, in the cache or under /usr/lib/debug/.build-id. */
void candidate_add_debug(struct search *search, struct candidates *all, const struct build_id *id);

/* Asks debuginfod, if the user said so. */
enum fetch {
	FETCH_EXECUTABLE,
	FETCH_DEBUGINFO
};
void candidate_add_fetched(struct search *search, struct candidates *all, const struct build_id *id,
			   enum fetch what);

void search_taken(struct search *search, const char *kind, const char *path, const char *format,
		  ...) PRINTF_LIKE(4);

/* Takes an error that starts with the file's name. Returns -1 if the user named the file, or 0. */
int search_rejected(struct search *search, const char *kind, const struct candidate *candidate,
		    const struct error *why);

/* Opens an ELF file, and refuses it unless it has this build id, if that is known. */
struct elf_file *search_open_elf(const char *path, const struct build_id *id, struct error *err);

/* Whether the capture was recorded on the kernel that is running. */
bool search_is_running_kernel(const struct search *search);

struct build_id build_id_from(struct cursor bytes);

struct build_id_text {
	char text[2 * BUILD_ID_MAX + 1];
};
struct build_id_text build_id_text(const struct build_id *id);

#endif
