/*
 * Tells from a capture's event attrs whether hardware trace was asked for, and whether it follows
 * tasks or whole CPUs. The answers are available before any record is read.
 */
#ifndef DECODERS_AUX_TARGET_H
#define DECODERS_AUX_TARGET_H

#include "formats/perf/records/meta.h"

/* The first event that may write to an AUX buffer, or NULL. Only the records can confirm it. */
const struct perf_event *aux_event(const struct perf_meta *meta);

/*
 * Whether it was recorded with cs_etm. If such a capture has no record of hardware trace at all,
 * `perf inject --itrace` has removed them.
 */
bool aux_asked_for_coresight(const struct perf_meta *meta);

/*
 * True only if the trace is known to follow certain tasks instead of whole CPUs. It then starts and
 * stops with each of their turns, so that ITRACE_START says who is traced.
 */
bool aux_follows_tasks(const struct perf_meta *meta);

#endif
