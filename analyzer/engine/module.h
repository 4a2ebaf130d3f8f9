/*
 * The interface of an analysis module. A module receives events in time order, and reduces them to
 * a result such as waits or CPU time. It computes and never prints.
 *
 * Any set of modules can run in one pass. To build on another module, add it in `create` and listen
 * to the values that it publishes. The module that was added first gets each event first, and
 * finishes first.
 *
 * A module asks for the frequent kinds of event by calling pass_listen in `create`. It can also ask
 * for whole records, through the lists in struct module. A whole record takes several times as long
 * to deliver as an event.
 */
#ifndef ANALYZER_ENGINE_MODULE_H
#define ANALYZER_ENGINE_MODULE_H

#include "decoders/event.h"

struct pass;
struct profile;
struct query;

struct module {
	const char *name;

	/* The events whose samples it wants, such as "lock:lock_acquire"; NULL-ended, or NULL. */
	const char *const *events;

	/* The record types that it wants, ended by 0; or NULL. PERF_RECORD_SAMPLE means all. */
	const uint32_t *record_types;

	/* Returns its state, or NULL with an error. `config` is what pass_add was given. */
	void *(*create)(struct pass *pass, const void *config, struct error *err);

	/* `which` is the index in `events`. */
	void (*feed_sample)(void *state, const struct perf_record *record, unsigned which);
	void (*feed_record)(void *state, const struct perf_record *record);

	/* After the last record. May be NULL. */
	int (*finish)(void *state, struct error *err);
	void (*destroy)(void *state);

	/* The rest is for a module that analysis.c lists, whose config is the query. */

	/* Before the pass: whether the capture may have what it reads, and the query wants it. */
	bool (*wanted)(const struct pass *pass, const struct query *query);

	/* Adds to a profile that has its stacks and facts, but no lock names yet. May be NULL. */
	int (*annotate)(void *state, struct profile *profile, struct error *err);

	/* Whether the capture had what it reads, even if nothing happened. May be NULL. */
	bool (*found)(const void *state);
};

#endif
