/*
 * A pass reads a capture from start to end, and feeds its events to the modules (see module.h). It
 * also tracks what every module needs: threads, mappings, cgroups and stacks. It updates those from
 * each record before any module sees the record.
 */
#ifndef ANALYZER_ENGINE_PASS_H
#define ANALYZER_ENGINE_PASS_H

#include "analyzer/engine/blind_spots.h"
#include "analyzer/engine/module.h"
#include "analyzer/engine/stacks.h"
#include "analyzer/model/threads.h"
#include "analyzer/symbols/symbolizer.h"
#include "decoders/event_decoder.h"
#include "formats/base/spill.h"
#include "formats/perf/reader.h"

struct input_options {
	const char *path, *formats_from;
	uint64_t jobs; /* 0 for one a CPU */
	bool strict, quiet;

	/* For the reader. Commands set these, not users. */
	bool rewindable, file_order;
	uint64_t until_ns;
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
	const struct user_patterns *user_patterns; /* of the rules; an analysis lends them */
	struct interner strings;		   /* names that must outlive their records */
	struct threads threads;
	struct stacks stacks;
	struct blind_spots blind;
	TABLE(struct cgroup) cgroups;
	struct notes warnings; /* modules add theirs */
	uint64_t unreadable;   /* samples whose payload was too short for its format */
	bool flawed;	       /* a module sets it for other damage that --strict should refuse */
	bool stopped;	       /* a module sets it when there is no point in reading on */
	bool follows_code;     /* a module sets it to have user mappings without user frames */
	struct spill spill;    /* for what modules keep of single waits, holds and slices */
	struct event_decoder decoder;

	/* The record of the present event, if that came whole, and then a begin's flags. */
	const struct perf_record *record;
	uint32_t lock_flags;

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

typedef void event_handler(void *state, const struct event *event);

/* Has events of a kind fed to a handler, unless they were sampled. Fails as event_decoder_want
 * does. */
int pass_listen(struct pass *pass, enum event_kind kind, event_handler *handler, void *state,
		struct error *err);

/* Has each sample of one of the capture's events fed to a handler whole, with `which`. */
void pass_listen_to_samples(struct pass *pass, const struct perf_event *event,
			    void (*handler)(void *state, const struct perf_record *record,
					    unsigned which),
			    void *state, unsigned which);

/* Whether the capture was set up to record every hit of a kind's tracepoint. */
bool pass_has_kind(const struct pass *pass, enum event_kind kind);

/* The state of a module that was added, or NULL. */
void *pass_state(const struct pass *pass, const struct module *module);

/* True if the capture has one of the events that the module asks for. */
bool pass_has_events(const struct pass *pass, const struct module *module);

/* Reads to the end and finishes the modules. Shows progress on a terminal if that takes long. */
int pass_run(struct pass *pass, struct error *err);

/* After the profile is built: lets each module add to it, in the order in which they were added. */
int pass_annotate(struct pass *pass, struct profile *profile, struct error *err);

/* Whether any module found what it reads. */
bool pass_found_anything(const struct pass *pass);

/* The id of the thread that wrote an event. */
static ALWAYS_INLINE uint32_t pass_thread_of(struct pass *pass, const struct event *event)
{
	return threads_current(&pass->threads, event->pid,
			       event->flags & EVENT_HIDDEN_TASK ? TID_UNKNOWN : event->tid,
			       event->cpu);
}

/* The first damage that reading met, with file and place, or NULL. It may be why all else fails. */
const char *pass_first_damage(const struct pass *pass);

/* After a run: whether anything was damaged or unseen, and every warning so far. */
bool pass_is_flawed(const struct pass *pass);
const struct notes *pass_warnings(struct pass *pass);

#endif
