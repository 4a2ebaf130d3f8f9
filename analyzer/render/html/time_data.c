#include "analyzer/render/html/time_data.h"

#include "analyzer/render/html/lanes.h"
#include "formats/output/units.h"

#define HEAT_ROWS 12
#define STACKS_MAX 1500
#define TRIPLES_MAX 40000 /* for each set; a triple takes about 20 bytes */

/* The series of the heaviest things of one kind. */
struct series_set {
	const char *key;	 /* in the data, and the plural of its things */
	size_t things;		 /* that have waits */
	const struct rows *rows; /* NULL for stacks */
	uint32_t *rank_of;	 /* each lock or flame node; it has a series if there are so many */
	VEC(struct ranked_series) ranked;
};

struct ranked_series {
	uint32_t id; /* of its row or flame node */
	double ns;
	struct step_series series;
	struct step_series inner; /* the part of it for which rows_take_as_step holds */
	struct wait longest;	  /* of a row's other waits, if `has_longest` */
	bool has_longest;
};

struct time_data {
	const struct profile *profile;
	uint32_t *node_of_group; /* in the flame graph */
	struct time_axis axis;
	bool has_gaps; /* between several windows of --time */
	struct step_series all;
	struct series_set classes, locks, stacks;
	struct lanes *lanes;
	struct long_waits longest;
	const struct wait_holders *holders;
};

/* The capture, or the part of it that --time asks for. */
static struct time_axis axis_of(const struct recording *recording,
				const struct time_windows *windows)
{
	uint64_t first_ns = windows->count ? UINT64_MAX : 0, last_ns = ~first_ns;

	for (size_t i = 0; i < windows->count; i++) {
		first_ns = MIN(first_ns, windows->items[i].start_ns);
		last_ns = MAX(last_ns, windows->items[i].stop_ns);
	}
	return time_axis_over(MAX(first_ns, recording->first_ns), MIN(last_ns, recording->last_ns));
}

static void rank_rows(struct series_set *set, const struct rows *rows)
{
	const struct profile *profile = rows->profile;

	set->things = rows->all.count;
	set->rows = rows;
	set->rank_of = xcalloc(profile->locks.count, sizeof(*set->rank_of));
	for (uint32_t rank = 0; rank < rows->all.count; rank++) {
		const struct row *row = &rows->all.items[rank];

		for (uint32_t i = row->first_member; i != NO_ID; i = rows->members.items[i].next)
			set->rank_of[profile->groups.items[rows->members.items[i].group].key.lock] =
				rank;
		if (rank < PAGE_ROWS_MAX)
			vec_push(&set->ranked, (struct ranked_series){ .id = rank });
	}
}

static int most_wait_first(const void *a, const void *b)
{
	const struct ranked_series *x = a, *y = b;

	return x->ns != y->ns ? COMPARE(y->ns, x->ns) : COMPARE(x->id, y->id);
}

static void rank_stacks(struct series_set *set, const struct flame *flame)
{
	set->rank_of = xcalloc(flame->nodes.count, sizeof(*set->rank_of));
	for (uint32_t id = 0; id < flame->nodes.count; id++) {
		double ns = flame->nodes.items[id].ns[0];

		set->rank_of[id] = NO_ID;
		if (ns > 0)
			vec_push(&set->ranked, (struct ranked_series){ .id = id, .ns = ns });
	}
	vec_sort(&set->ranked, most_wait_first);
	set->things = set->ranked.count;
	set->ranked.count = MIN(set->things, STACKS_MAX);
	for (uint32_t rank = 0; rank < set->ranked.count; rank++)
		set->rank_of[set->ranked.items[rank].id] = rank;
}

static uint32_t *nodes_of_groups(const struct profile *profile, const struct flame *flame)
{
	uint32_t *nodes = xcalloc(profile->groups.count, sizeof(*nodes));

	for (size_t group = 0, stack = 0; group < profile->groups.count; group++)
		if (group_counts(&profile->groups.items[group]))
			nodes[group] = flame->stacks.items[stack++].node;
	return nodes;
}

static void set_add(struct series_set *set, uint32_t thing, const struct time_axis *axis,
		    const struct wait_group *group, const struct wait *wait)
{
	if (set->rank_of[thing] >= set->ranked.count)
		return;

	struct ranked_series *ranked = &set->ranked.items[set->rank_of[thing]];

	step_series_add(&ranked->series, axis, wait);
	if (!set->rows)
		return;
	if (rows_take_as_step(set->rows, group)) {
		step_series_add(&ranked->inner, axis, wait);
	} else if (!ranked->has_longest || wait_is_longer(wait, &ranked->longest)) {
		ranked->longest = *wait;
		ranked->has_longest = true;
	}
}

static void set_fini(struct series_set *set)
{
	vec_each(ranked, &set->ranked) {
		step_series_fini(&ranked->series);
		step_series_fini(&ranked->inner);
	}
	vec_fini(&set->ranked);
	free(set->rank_of);
}

static void add_waits(struct time_data *data, const struct analysis *analysis)
{
	struct wait_scan scan = analysis_scan(analysis);
	struct wait wait;

	for (const struct wait_group *group; (group = wait_scan_next(&scan, &wait));) {
		if (!group_counts(group))
			continue;
		step_series_add(&data->all, &data->axis, &wait);
		set_add(&data->classes, wait.lock, &data->axis, group, &wait);
		set_add(&data->locks, wait.lock, &data->axis, group, &wait);
		set_add(&data->stacks, data->node_of_group[wait.group], &data->axis, group, &wait);
		lanes_add_wait(data->lanes, &wait);
		long_waits_offer(&data->longest, &wait);
	}
	row_scan_fini(&scan.rows);
}

static void add_slices(struct time_data *data, const struct analysis *analysis)
{
	struct row_scan scan = analysis_scan_slices(analysis);

	for (const struct slice_row *slice; (slice = row_scan_next(&scan, sizeof(*slice)));)
		lanes_add_slice(data->lanes, slice);
	row_scan_fini(&scan);
}

struct time_data *time_data_read(struct analysis *analysis, const struct rows *classes,
				 const struct rows *locks, const struct flame *flame,
				 const struct wait_holders *holders)
{
	const struct recording *recording = analysis->profile.recordings.items;
	const struct task_filter *filter = &analysis->query.filter.task;
	struct time_data *data = xmalloc(sizeof(*data));

	*data = (struct time_data){
		.profile = &analysis->profile,
		.node_of_group = nodes_of_groups(&analysis->profile, flame),
		.axis = axis_of(recording, &filter->time),
		.has_gaps = filter->time.count > 1,
		.holders = holders,
		.classes = { .key = "classes" },
		.locks = { .key = "locks" },
		.stacks = { .key = "stacks" },
	};
	rank_rows(&data->classes, classes);
	rank_rows(&data->locks, locks);
	rank_stacks(&data->stacks, flame);
	data->lanes = lanes_new(&data->axis, recording->cpus, &analysis->pass->threads, filter);
	add_waits(data, analysis);
	add_slices(data, analysis);
	lanes_finish(data->lanes, &data->profile->blind_spots);
	return data;
}

void time_data_free(struct time_data *data)
{
	if (!data)
		return;
	step_series_fini(&data->all);
	set_fini(&data->classes);
	set_fini(&data->locks);
	set_fini(&data->stacks);
	lanes_free(data->lanes);
	free(data->node_of_group);
	free(data);
}

static void write_set(const struct time_data *data, const struct series_set *set,
		      struct html_page *page)
{
	const struct time_axis *axis = &data->axis;
	size_t room = html_limit(page, TRIPLES_MAX, TRIPLES_MAX), triples = 0, rank;
	struct jw *json = &page->json;

	jw_array(json, set->key);
	for (rank = 0; rank < set->ranked.count && triples < room; rank++) {
		const struct ranked_series *ranked = &set->ranked.items[rank];

		jw_object(json, NULL);
		jw_uint(json, "id", ranked->id);
		triples += step_series_waits_to_json(&ranked->series, axis, json);
		if (set->rows && rank < HEAT_ROWS)
			step_series_load_to_json(&ranked->series, axis, json);
		if (ranked->inner.steps) {
			jw_object(json, "inner");
			triples += step_series_waits_to_json(&ranked->inner, axis, json);
			jw_end(json);
		}
		if (ranked->has_longest && html_limit(page, rank + 1, PAGE_ROWS_MAX) > rank)
			long_wait_to_page(&ranked->longest, data->holders, data->profile, axis,
					  false, page, "longest");
		jw_end(json);
	}
	jw_end(json);
	if (rank < set->things)
		notes_add(&page->omissions,
			  "A window of time has figures for the %s heaviest of %s %s.",
			  as_count(rank).text, as_count(set->things).text, set->key);
}

static void write_longest(const struct time_data *data, struct html_page *page)
{
	jw_array(&page->json, "longest");
	for (size_t i = 0; i < html_limit(page, data->longest.count, LONG_WAITS_MAX); i++)
		long_wait_to_page(&data->longest.items[i], data->holders, data->profile,
				  &data->axis, true, page, NULL);
	jw_end(&page->json);
}

void time_data_to_page(const struct time_data *data, struct html_page *page, const char *key)
{
	const struct time_axis *axis = &data->axis;
	struct jw *json = &page->json;

	jw_object(json, key);
	/* As strings, since a JavaScript number has only 53 bits. */
	html_take_text(page, "first", xasprintf("%" PRIu64, axis->first_ns));
	html_take_text(page, "last", xasprintf("%" PRIu64, axis->last_ns));
	jw_uint(json, "step", axis->step_ns);
	jw_uint(json, "steps", axis->steps);
	jw_bool(json, "hasGaps", data->has_gaps);
	blind_steps_to_json(&data->profile->blind_spots, BLIND_ON_ANY_CPU, axis, json);
	write_longest(data, page);
	jw_object(json, "all");
	step_series_waits_to_json(&data->all, axis, json);
	step_series_load_to_json(&data->all, axis, json);
	jw_end(json);
	write_set(data, &data->classes, page);
	write_set(data, &data->locks, page);
	write_set(data, &data->stacks, page);
	lanes_to_page(data->lanes, page, "cpus");
	jw_end(json);
}
