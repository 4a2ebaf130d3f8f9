#include "analyzer/render/html/step_series.h"

#include "formats/base/alloc.h"

struct amount {
	uint64_t count, ns;
};

struct series_step {
	struct amount begun, ended;
	uint64_t partial_ns; /* of the waits that begin or end in it */
	uint64_t passing;    /* of those that end in it, how many began earlier */
};

struct time_axis time_axis_over(uint64_t first_ns, uint64_t last_ns)
{
	static const unsigned round_numbers[] = { 10, 20, 50 };
	uint64_t span_ns = elapsed(first_ns, last_ns), scale = 1;

	for (;; scale *= 10) {
		for (size_t i = 0; i < ARRAY_SIZE(round_numbers); i++) {
			uint64_t step_ns = round_numbers[i] * scale;

			if (span_ns / step_ns < AXIS_STEPS_MAX)
				return (struct time_axis){ first_ns, first_ns + span_ns, step_ns,
							   span_ns / step_ns + 1 };
		}
	}
}

struct time_axis time_axis_divided(const struct time_axis *axis, unsigned parts)
{
	return (struct time_axis){ axis->first_ns, axis->last_ns, axis->step_ns / parts,
				   axis->steps * parts };
}

void step_series_fini(struct step_series *series)
{
	free(series->steps);
	series->steps = NULL;
}

static void amount_add(struct amount *amount, uint64_t ns)
{
	amount->count++;
	amount->ns = add_saturating(amount->ns, ns);
}

void step_series_add(struct step_series *series, const struct time_axis *axis,
		     const struct wait *wait)
{
	uint64_t begin = time_axis_offset(axis, wait->begin_ns);
	uint64_t end = MAX(begin, time_axis_offset(axis, wait->end_ns));

	if (!series->steps)
		series->steps = xcalloc(axis->steps, sizeof(*series->steps));

	struct series_step *first = &series->steps[begin / axis->step_ns];
	struct series_step *last = &series->steps[end / axis->step_ns];

	amount_add(&first->begun, wait_length_ns(wait));
	amount_add(&last->ended, wait_length_ns(wait));
	if (first == last) {
		first->partial_ns += end - begin;
		return;
	}
	first->partial_ns += axis->step_ns - begin % axis->step_ns;
	last->partial_ns += end % axis->step_ns;
	last->passing++;
}

/* The waits that are carried into the next step. */
static struct amount carry_over(struct amount carried, const struct series_step *step)
{
	return (struct amount){ carried.count + step->begun.count - step->ended.count,
				elapsed(step->ended.ns,
					add_saturating(carried.ns, step->begun.ns)) };
}

static size_t write_triple(struct jw *json, size_t step, struct amount amount)
{
	if (!amount.count)
		return 0;
	jw_uint(json, NULL, step);
	jw_uint(json, NULL, amount.count);
	jw_uint(json, NULL, amount.ns);
	return 1;
}

size_t step_series_waits_to_json(const struct step_series *series, const struct time_axis *axis,
				 struct jw *json)
{
	size_t steps = series->steps ? axis->steps : 0, triples = 0;
	struct amount carried = { 0 };

	jw_array(json, "begun");
	for (size_t i = 0; i < steps; i++)
		triples += write_triple(json, i, series->steps[i].begun);
	jw_end(json);
	jw_array(json, "carried");
	for (size_t i = 0; i < steps; i++) {
		triples += write_triple(json, i, carried);
		carried = carry_over(carried, &series->steps[i]);
	}
	jw_end(json);
	return triples;
}

void step_series_load_to_json(const struct step_series *series, const struct time_axis *axis,
			      struct jw *json)
{
	struct amount carried = { 0 };

	jw_array(json, "load");
	for (size_t i = 0; series->steps && i < axis->steps; i++) {
		const struct series_step *step = &series->steps[i];
		uint64_t throughout = carried.count - step->passing;

		jw_uint(json, NULL, step->partial_ns + throughout * axis->step_ns);
		carried = carry_over(carried, step);
	}
	jw_end(json);
}

static void write_range(struct jw *json, uint64_t first, uint64_t end)
{
	if (first == end)
		return;
	jw_array(json, NULL);
	jw_uint(json, NULL, first);
	jw_uint(json, NULL, end);
	jw_end(json);
}

void blind_steps_to_json(const struct blind_spot_list *spots, int32_t cpu,
			 const struct time_axis *axis, struct jw *json)
{
	uint64_t first = 0, end = 0;

	jw_array(json, "blind");
	vec_each(spot, spots) {
		if ((cpu != BLIND_ON_ANY_CPU && spot->cpu >= 0 && spot->cpu != cpu) ||
		    spot->end_ns <= axis->first_ns || spot->start_ns > axis->last_ns)
			continue;

		uint64_t step = time_axis_offset(axis, spot->start_ns) / axis->step_ns;

		if (step > end) {
			write_range(json, first, end);
			first = step;
		}
		end = MAX(step, end);
		end = MAX(end, time_axis_offset(axis, spot->end_ns - 1) / axis->step_ns + 1);
	}
	write_range(json, first, end);
	jw_end(json);
}
