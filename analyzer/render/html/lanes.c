#include "analyzer/render/html/lanes.h"

#include "analyzer/query/labels.h"
#include "formats/output/units.h"

#define LANES_MAX 256
#define COLUMNS_WANTED 24000 /* over all lanes */
#define CPUS_IF_UNKNOWN 16

struct lane_column {
	uint64_t known_ns, busy_ns;
	uint64_t main_ns; /* for which `main_thread` ran, longer than any other; 0 if there is none
			   */
	uint32_t main_thread;
};

/* How long a thread ran in the column in which it last did. */
struct run {
	struct run_key {
		int32_t cpu;
		uint32_t thread;
	} key;
	size_t column;
	uint64_t ns;
};

struct lane {
	int32_t key; /* the CPU */
	struct step_series waits;
	struct lane_column *columns; /* NULL without slices */
	uint64_t filled_to;	     /* an offset on the axis */
};

struct lanes {
	struct time_axis axis;
	unsigned parts;
	const struct threads *threads;
	const struct task_filter *filter;
	const struct blind_spot_list *spots;
	TABLE(struct lane) all;
	TABLE(struct run) runs;
	bool overflowed;
};

/* The threads that the page names, numbered in the order of their first use. */
struct named_thread {
	uint32_t key;
};

struct lane_writer {
	const struct lanes *lanes;
	struct html_page *page;
	TABLE(struct named_thread) named;
};

struct lanes *lanes_new(const struct time_axis *axis, uint32_t cpus, const struct threads *threads,
			const struct task_filter *filter)
{
	struct lanes *lanes = xcalloc(1, sizeof(*lanes));
	size_t room = COLUMNS_WANTED / axis->steps / (cpus ? cpus : CPUS_IF_UNKNOWN);

	lanes->parts = room >= 10 ? 10 : room >= 5 ? 5 : room >= 2 ? 2 : 1;
	lanes->axis = time_axis_divided(axis, lanes->parts);
	lanes->threads = threads;
	lanes->filter = filter;
	return lanes;
}

void lanes_free(struct lanes *lanes)
{
	if (!lanes)
		return;
	vec_each(lane, &lanes->all) {
		step_series_fini(&lane->waits);
		free(lane->columns);
	}
	table_fini(&lanes->all);
	table_fini(&lanes->runs);
	free(lanes);
}

static struct lane *lane_of(struct lanes *lanes, int32_t cpu)
{
	if (cpu < 0 || !id_ranges_allow(&lanes->filter->cpus, cpu))
		return NULL;
	if (lanes->all.count < LANES_MAX)
		return table_get(&lanes->all, &cpu);

	struct lane *lane = table_find(&lanes->all, &cpu);

	lanes->overflowed |= !lane;
	return lane;
}

void lanes_add_wait(struct lanes *lanes, const struct wait *wait)
{
	struct lane *lane = lane_of(lanes, wait->cpu);

	if (lane)
		step_series_add(&lane->waits, &lanes->axis, wait);
}

static void add_run(struct lanes *lanes, struct lane *lane, size_t index, uint32_t id, uint64_t ns)
{
	const struct thread *thread = threads_get(lanes->threads, id);
	struct lane_column *column = &lane->columns[index];

	column->known_ns += ns;
	if (!thread->tid)
		return;
	column->busy_ns += ns;
	if (!task_filter_allows_thread(lanes->filter, thread))
		return;

	struct run_key key = { lane->key, id };
	struct run *run = table_get(&lanes->runs, &key);

	run->ns = run->column == index ? run->ns + ns : ns;
	run->column = index;
	if (run->ns > column->main_ns) {
		column->main_ns = run->ns;
		column->main_thread = id;
	}
}

void lanes_add_slice(struct lanes *lanes, const struct slice_row *slice)
{
	const struct time_axis *axis = &lanes->axis;
	struct lane *lane = lane_of(lanes, slice->cpu);

	if (!lane)
		return;
	if (!lane->columns)
		lane->columns = xcalloc(axis->steps, sizeof(*lane->columns));

	uint64_t at = MAX(lane->filled_to, time_axis_offset(axis, slice->start_ns));
	uint64_t end = time_axis_offset(axis, slice->end_ns);

	while (at < end) {
		uint64_t ns = MIN(end - at, axis->step_ns - at % axis->step_ns);

		add_run(lanes, lane, at / axis->step_ns, slice->thread, ns);
		at += ns;
		lane->filled_to = at;
	}
}

static int lowest_cpu_first(const void *a, const void *b)
{
	return COMPARE(((const struct lane *)a)->key, ((const struct lane *)b)->key);
}

void lanes_finish(struct lanes *lanes, const struct blind_spot_list *spots)
{
	lanes->spots = spots;
	vec_each(spot, spots)
		lane_of(lanes, spot->cpu);
	vec_sort(&lanes->all, lowest_cpu_first);
}

/* Rounded up, so that 0 means none. */
static uint64_t percent_of_column(const struct lanes *lanes, uint64_t ns)
{
	double exact = 100 * share_of(ns, lanes->axis.step_ns);
	uint64_t whole = (uint64_t)exact;

	return whole + ((double)whole < exact - 1e-9);
}

static void write_runs(struct lane_writer *writer, const struct lane *lane)
{
	const struct lanes *lanes = writer->lanes;
	struct jw *json = &writer->page->json;

	jw_array(json, "runs");
	for (size_t i = 0; lane->columns && i < lanes->axis.steps; i++) {
		const struct lane_column *column = &lane->columns[i];

		jw_uint(json, NULL, percent_of_column(lanes, column->known_ns));
		jw_uint(json, NULL, percent_of_column(lanes, column->busy_ns));
		if (column->main_ns)
			jw_uint(json, NULL, table_id(&writer->named, &column->main_thread));
		else
			jw_int(json, NULL, -1);
	}
	jw_end(json);
}

static void write_threads(struct lane_writer *writer)
{
	struct html_page *page = writer->page;

	jw_array(&page->json, "threads");
	vec_each(named, &writer->named) {
		const struct thread *thread = threads_get(writer->lanes->threads, named->key);

		jw_object(&page->json, NULL);
		html_take_text(page, "label", thread_label(thread));
		html_text(page, "comm", thread->comm);
		jw_end(&page->json);
	}
	jw_end(&page->json);
}

void lanes_to_page(const struct lanes *lanes, struct html_page *page, const char *key)
{
	size_t shown = html_limit(page, lanes->all.count, LANES_MAX);
	struct lane_writer writer = { .lanes = lanes, .page = page };
	struct jw *json = &page->json;

	jw_object(json, key);
	jw_uint(json, "parts", lanes->parts);
	jw_array(json, "lanes");
	for (size_t i = 0; i < shown; i++) {
		jw_object(json, NULL);
		jw_int(json, "cpu", lanes->all.items[i].key);
		step_series_load_to_json(&lanes->all.items[i].waits, &lanes->axis, json);
		blind_steps_to_json(lanes->spots, lanes->all.items[i].key, &lanes->axis, json);
		write_runs(&writer, &lanes->all.items[i]);
		jw_end(json);
	}
	jw_end(json);
	write_threads(&writer);
	jw_end(json);
	if (lanes->overflowed || shown < lanes->all.count)
		notes_add(&page->omissions,
			  "The timeline has only %zu of the CPUs; -C chooses others.", shown);
	table_fini(&writer.named);
}
