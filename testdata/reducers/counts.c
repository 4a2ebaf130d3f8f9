/* A reducer for the tests, whose one row counts all that it is given. */
#include <plockan/reducer.h>
#include <stdlib.h>
#include <string.h>

enum {
	SAMPLES,
	SAMPLES_IN_WAKE_UP,
	WAITS,
	INCOMPLETE_WAITS,
	HELD_NS,
	SLICES,
	CONFLICTS,
	BLIND_SPOTS,
	DURATION_NS,
	OUT_OF_ORDER,
	COLUMNS
};

struct counts {
	struct plockan_value row[COLUMNS];
	uint64_t now_ns;
};

static void *create(void)
{
	return calloc(1, sizeof(struct counts));
}

static void add(struct counts *counts, int column, uint64_t amount)
{
	counts->row[column].number += (int64_t)amount;
}

static void add_at(struct counts *counts, int column, uint64_t time_ns)
{
	add(counts, column, 1);
	add(counts, OUT_OF_ORDER, time_ns < counts->now_ns);
	counts->now_ns = time_ns;
}

static void on_recording(void *counts, const struct plockan_recording *recording)
{
	add(counts, DURATION_NS, recording->last_ns - recording->first_ns);
}

static void on_blind_spot(void *counts, const struct plockan_blind_spot *spot)
{
	add(counts, BLIND_SPOTS, !strcmp(spot->cause, "lost") && spot->begin_ns <= spot->end_ns);
}

static void on_sample(void *counts, const struct plockan_sample *sample)
{
	bool found = false;

	add_at(counts, SAMPLES, sample->time_ns);
	for (size_t i = 0; i < sample->stack->depth; i++)
		found |= sample->stack->frames[i]->function &&
			 strstr(sample->stack->frames[i]->function, "rwsem_wake");
	add(counts, SAMPLES_IN_WAKE_UP, found);
}

static void on_wait(void *counts, const struct plockan_wait *wait)
{
	add_at(counts, WAITS, wait->end_ns);
	for (const struct plockan_hold *hold; (hold = wait->next_hold(wait));)
		add(counts, HELD_NS, hold->end_ns - hold->begin_ns);
}

static void on_incomplete_wait(void *counts, const struct plockan_wait *wait)
{
	add_at(counts, INCOMPLETE_WAITS, wait->end_ns);
}

static void on_slice(void *counts, const struct plockan_slice *slice)
{
	add_at(counts, SLICES, slice->end_ns);
}

static void on_context(void *counts, const struct plockan_context *context)
{
	add(counts, CONFLICTS, !strcmp(context->check, "conflicts"));
}

static const char *finish(void *counts, struct plockan_table *table)
{
	table->add_row(table, ((struct counts *)counts)->row);
	return NULL;
}

const struct plockan_reducer plockan_reducer = {
	.version = PLOCKAN_REDUCER_VERSION,
	.name = "counts",
	.events = (const char *const[]){ "sched:sched_waking", NULL },
	.columns = (const struct plockan_column[]){ { "samples", PLOCKAN_COUNT },
						    { "samples_in_wake_up", PLOCKAN_COUNT },
						    { "waits", PLOCKAN_COUNT },
						    { "incomplete_waits", PLOCKAN_COUNT },
						    { "held_ns", PLOCKAN_NS },
						    { "slices", PLOCKAN_COUNT },
						    { "conflicts", PLOCKAN_COUNT },
						    { "blind_spots", PLOCKAN_COUNT },
						    { "duration_ns", PLOCKAN_NS },
						    { "out_of_order", PLOCKAN_COUNT },
						    { 0 } },
	.create = create,
	.recording = on_recording,
	.blind_spot = on_blind_spot,
	.sample = on_sample,
	.wait = on_wait,
	.incomplete_wait = on_incomplete_wait,
	.slice = on_slice,
	.context = on_context,
	.finish = finish,
	.destroy = free,
};
