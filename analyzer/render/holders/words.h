/*
 * The labels and JSON members with which outputs describe holders, individual waits and times. The
 * caller frees each label.
 */
#ifndef ANALYZER_RENDER_HOLDERS_WORDS_H
#define ANALYZER_RENDER_HOLDERS_WORDS_H

#include "analyzer/model/hold_interval.h"
#include "formats/output/sheet.h"
#include "formats/perf/records/meta.h"

/* "dir/298 in filename_unlinkat" */
char *task_in_label(const struct profile *profile, uint32_t thread, uint32_t stack);

/* The same, and "(reader)" or "(inferred)" where they apply. */
char *blamed_label(const struct profile *profile, const struct holder *holder);

/* "running 60%, preempted 30%, unknown 10%"; empty if nothing is known. */
char *activities_label(const uint64_t ns[ACTIVITY_COUNT]);

/* Its functions from the caller outward, between "<". */
char *callers_label(const struct profile *profile, const struct stack *stack);

/* Each of these writes members, or a member, of the object that is open. */

/* "pid", "tid" and "comm", and "caller" with the second. */
void task_to_json(const struct thread *thread, struct jw *json);
void task_in_to_json(const struct profile *profile, uint32_t thread, uint32_t stack,
		     struct jw *json);

/* An object with those, "evidence" and "shared". */
void holder_to_json(const struct profile *profile, const struct holder *holder, struct jw *json,
		    const char *key);

/* An object with "address", "name" and "class". */
void lock_to_json(const struct lock *lock, struct jw *json, const char *key);

/* An object with "running_ns" and the like. */
void activities_to_json(const uint64_t ns[ACTIVITY_COUNT], struct jw *json, const char *key);

/* A string, or null if the capture has no wall clock. */
void wall_time_to_json(const struct perf_meta *meta, uint64_t time_ns, struct jw *json,
		       const char *key);

#endif
