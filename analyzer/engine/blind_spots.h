/*
 * Tracks a capture's blind spots (see model/blind_spot.h), up to the event that the pass has
 * reached.
 *
 * Causes that last for the whole capture are read from the event attrs and the id index. The reader
 * reports each gap in the records at the time when it starts. Two causes leave no record: the
 * recording was paused, or a waiter moved to a CPU that was not recorded. They show only later,
 * when a begin or an end turns out to be missing. Until then, such a possible blind spot is called
 * a doubt.
 */
#ifndef ANALYZER_ENGINE_BLIND_SPOTS_H
#define ANALYZER_ENGINE_BLIND_SPOTS_H

#include "analyzer/model/blind_spot.h"
#include "formats/perf/records/reader_stats.h"

/* With no event on any CPU for so long, the recording may have been paused. */
#define SILENCE_NS (10 * NS_PER_MS)

struct blind_spots {
	struct blind_totals totals; /* complete after blind_spots_finish */
	struct blind_spot_list spots;

	/* Nothing that began at or after this time is in any doubt so far. */
	uint64_t doubt_until_ns;
	uint64_t gap_until_ns;	 /* the end of the latest gap on any CPU */
	uint64_t pause_until_ns; /* that of the latest silence known at once to be a pause */

	/* Private. */
	const struct perf_target *target;
	VEC(uint64_t) cpu_until_ns;
	uint64_t every_cpu_until_ns;
	uint64_t first_heard_ns, last_heard_ns;
	struct blind_spot_list silences;
	struct blind_spot_list longest; /* the silences that are longer than all later ones */
	uint64_t least_pause_ns;	/* a silence so long is a pause */
};

/* Borrows `meta`. */
void blind_spots_init(struct blind_spots *blind, const struct perf_meta *meta);
void blind_spots_fini(struct blind_spots *blind);

void blind_spots_add_gap(struct blind_spots *blind, const struct perf_gap *gap);

/* Private. */
void blind_spots_end_silence(struct blind_spots *blind, uint64_t time_ns);

/* Says that a tracepoint fired, so that the events were on. */
static ALWAYS_INLINE void blind_spots_hear(struct blind_spots *blind, uint64_t time_ns)
{
	if (unlikely(time_ns >= blind->last_heard_ns + SILENCE_NS))
		blind_spots_end_silence(blind, time_ns);
	blind->last_heard_ns = MAX(blind->last_heard_ns, time_ns);
}

/*
 * Says that an event of a task is missing, from between `since_ns` and now. That time is 0 if the
 * task has not been seen before. `may_migrate` is false for the end of a spinning wait.
 */
void blind_spots_explain(struct blind_spots *blind, uint64_t since_ns, bool may_migrate);

/* Private. */
bool blind_spots_search(const struct blind_spots *blind, int32_t cpu, uint64_t since_ns);

/* Whether events since a time are known to be missing, on a CPU or on any if that is unknown. */
static inline bool blind_spots_hide(const struct blind_spots *blind, int32_t cpu, uint64_t since_ns)
{
	return unlikely(since_ns < blind->doubt_until_ns) &&
	       blind_spots_search(blind, cpu, since_ns);
}

/* What may yet turn out to have hidden events since a time. */
struct doubt_of_wait {
	uint64_t silence_ns; /* the longest */
	bool migration;
};

struct doubt_of_wait blind_spots_doubt(const struct blind_spots *blind, int32_t cpu,
				       uint64_t since_ns);
bool blind_spots_confirm(const struct blind_spots *blind, struct doubt_of_wait doubt);

/* After the last record. */
void blind_spots_finish(struct blind_spots *blind, const struct reader_stats *stats);

/* After that: when the events were first on. */
uint64_t blind_spots_start_ns(const struct blind_spots *blind, const struct reader_stats *stats);

#endif
