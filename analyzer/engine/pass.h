/*
 * One reading of a capture. The pass keeps what every module needs, the threads, mappings, cgroups
 * and stacks, up to date with each record before it hands the record on.
 */
#ifndef ANALYZER_ENGINE_PASS_H
#define ANALYZER_ENGINE_PASS_H

#include "analyzer/engine/module.h"
#include "analyzer/engine/stacks.h"
#include "analyzer/model/threads.h"
#include "analyzer/symbols/symbolizer.h"
#include "formats/perf/reader.h"

struct input_options {
	const char *path, *formats_from;
	uint64_t jobs; /* 0 for one a CPU */
	bool strict, quiet;
	bool rewindable, file_order; /* for the reader; commands set these, not users */
};

struct cgroup {
	uint64_t key; /* its id */
	const char *path;
};

struct pass {
	struct input_options input;
	struct symbol_options symbol_options;
	struct perf_reader *reader;
	const struct perf_meta *meta;
	struct maps *maps;
	struct symbolizer *symbolizer;
	struct interner strings; /* names that must outlive their records */
	struct threads threads;
	struct stacks stacks;
	TABLE(struct cgroup) cgroups;
	struct notes warnings; /* modules add theirs */
	uint64_t unreadable;   /* samples whose payload was too short for its format */
	bool flawed;	       /* a module sets it for other damage that --strict should refuse */
	unsigned rewinds;
	bool stopped; /* a module sets it when there is no point in reading on */
	struct routing *routing;
};

/* Copies the options, and borrows their strings. `symbols` may be NULL. */
struct pass *pass_open(const struct input_options *input, const struct symbol_options *symbols,
		       struct error *err);

/* The same over a reader that is already open, which the pass takes over. */
struct pass *pass_over(struct perf_reader *reader, const struct input_options *input,
		       const struct symbol_options *symbols);
void pass_free(struct pass *pass);

/*
 * Adds a module, unless it is there already, and returns its state, which the pass owns. The
 * config must last as long as the pass.
 */
void *pass_add(struct pass *pass, const struct module *module, const void *config,
	       struct error *err);

/* The state of a module that was added since the last rewind, or NULL. */
void *pass_state(const struct pass *pass, const struct module *module);

/* True if the capture has one of the events that the module asks for. */
bool pass_has_events(const struct pass *pass, const struct module *module);

/* Reads to the end and finishes the modules. Shows progress on a terminal if that takes long. */
int pass_run(struct pass *pass, struct error *err);

/*
 * Prepares for another run with no modules; needs input.rewindable. The states of the earlier ones
 * stay valid, and so do the ids of threads and stacks, which a second run gives again.
 */
int pass_rewind(struct pass *pass, struct error *err);

/* The sample's cgroup as an index in pass->cgroups, or NO_ID. */
uint32_t pass_cgroup_of(struct pass *pass, const struct perf_record *record);

/* The first damage that reading met, with file and place, or NULL. It may be why all else fails. */
const char *pass_first_damage(const struct pass *pass);

/* After a run: whether anything was damaged or lost, and every warning so far. */
bool pass_is_flawed(const struct pass *pass);
const struct notes *pass_warnings(struct pass *pass);

#endif
