/*
 * Waits over equal steps of time. A series keeps enough to give, for any run of steps, exactly the
 * count and total of the waits that overlap it, which are those that --time selects.
 */
#ifndef ANALYZER_RENDER_HTML_STEP_SERIES_H
#define ANALYZER_RENDER_HTML_STEP_SERIES_H

#include "analyzer/model/blind_spot.h"
#include "analyzer/model/wait.h"
#include "formats/output/json.h"

struct time_axis {
	uint64_t first_ns, last_ns; /* both included, so the last step may be short */
	uint64_t step_ns;
	size_t steps;
};

/* At most AXIS_STEPS_MAX steps of a round length, which is a multiple of 10 ns. */
#define AXIS_STEPS_MAX 300
struct time_axis time_axis_over(uint64_t first_ns, uint64_t last_ns);

/* The same time with each step divided into `parts`, a divisor of 10. */
struct time_axis time_axis_divided(const struct time_axis *axis, unsigned parts);

/* From the start of the axis. A time outside it counts as the nearer end. */
static inline uint64_t time_axis_offset(const struct time_axis *axis, uint64_t time_ns)
{
	return elapsed(axis->first_ns, MIN(time_ns, axis->last_ns));
}

/* Zeroed, it has no waits. Always give it the same axis. */
struct step_series {
	struct series_step *steps;
};

void step_series_fini(struct step_series *series);

/* Takes the same time however long the wait is. */
void step_series_add(struct step_series *series, const struct time_axis *axis,
		     const struct wait *wait);

/*
 * Writes the members "begun" and "carried": step, count and total length of the waits that began in
 * a step, and of those that began earlier and lasted into it. Returns the number of such triples.
 */
size_t step_series_waits_to_json(const struct step_series *series, const struct time_axis *axis,
				 struct jw *json);

/* Writes the member "load": the time waited inside each step. */
void step_series_load_to_json(const struct step_series *series, const struct time_axis *axis,
			      struct jw *json);

/* For blind_steps_to_json: a spot on any CPU counts. */
#define BLIND_ON_ANY_CPU (-1)

/* Writes the member "blind": the first step and the end of each run of steps with a blind spot. */
void blind_steps_to_json(const struct blind_spot_list *spots, int32_t cpu,
			 const struct time_axis *axis, struct jw *json);

#endif
