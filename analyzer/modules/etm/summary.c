#include "analyzer/modules/etm/summary.h"

#include "analyzer/modules/etm/walk.h"

#define RECENT_THREADS 256
#define CHANGE_ROW_SIZE ((sizeof(struct etm_change) + 7) / 8 * 8)

/* With no times, a tid is one thread for a whole slice, so a CPU remembers where it is counted. */
struct recent_thread {
	uint64_t slice; /* its ordinal */
	uint32_t tid;
	uint32_t entry; /* NO_ID if the filter leaves it out */
};

void etm_summary_fini(struct etm_summary *summary)
{
	vec_each(cpu, &summary->cpus)
		vec_fini(&cpu->changes);
	vec_fini(&summary->cpus);
	vec_fini(&summary->threads);
	vec_fini(&summary->entries);
	table_fini(&summary->open_entries);
}

static void amount_add(struct etm_amount *sum, const struct etm_amount *part)
{
	sum->bytes += part->bytes;
	sum->packets += part->packets;
	sum->branches += part->branches;
	sum->time = add_saturating(sum->time, part->time);
}

static void figures_add(struct etm_figures *sum, const struct etm_figures *part)
{
	amount_add(&sum->total, &part->total);
	for (size_t level = 0; level < ARRAY_SIZE(sum->by_level); level++)
		amount_add(&sum->by_level[level], &part->by_level[level]);
}

/* The total is left for add_up_levels. */
static void count_at_level(struct etm_figures *figures, uint8_t level,
			   const struct etm_amount *amount)
{
	amount_add(&figures->by_level[level], amount);
}

static void add_up_levels(struct etm_figures *figures)
{
	for (size_t level = 0; level < ARRAY_SIZE(figures->by_level); level++)
		amount_add(&figures->total, &figures->by_level[level]);
}

struct etm_amount etm_unattributed(const struct etm_summary *summary)
{
	struct etm_amount sum = { 0 };

	for (size_t doubt = 0; doubt < ETM_DOUBT_COUNT; doubt++)
		amount_add(&sum, &summary->unattributed[doubt]);
	return sum;
}

static struct etm_cpu *cpu_of(struct etm_summary *summary, const struct cs_source *source)
{
	struct etm_cpu *cpu = vec_get(&summary->cpus, source->index);

	if (!cpu->unit)
		*cpu = (struct etm_cpu){ .cpu = source->cpu,
					 .unit = source->stream.unit,
					 .source = source->index,
					 .last_tid = TID_UNKNOWN,
					 .unchecked.spill = &summary->sideband->pass->spill,
					 .recent = xcalloc(RECENT_THREADS, sizeof(*cpu->recent)) };
	return cpu;
}

static bool selects(const struct etm_summary *summary, int32_t cpu, const struct etm_who *who,
		    uint64_t start_ns, uint64_t end_ns)
{
	const struct task_filter *filter = summary->filter;

	return id_ranges_allow(&filter->cpus, cpu) && task_filter_allows_who(filter, who) &&
	       (!filter->time.count ||
		(start_ns && time_windows_overlap(&filter->time, start_ns, end_ns)));
}

/* Counts a change that has its verdict, and says whether to keep it. */
static bool conclude(struct etm_summary *summary, const struct etm_change *change)
{
	if (!change->is_selected)
		return false;
	summary->verdicts[change->verdict]++;
	return summary->keeps_changes || (change->verdict == ETM_CONFLICTS &&
					  summary->verdicts[ETM_CONFLICTS] <= ETM_CONFLICTS_KEPT);
}

static NOINLINE void add_change(struct etm_summary *summary, struct etm_cpu *cpu,
				struct etm_track *track, const struct etm_run *run)
{
	const struct etm_sideband *sideband = summary->sideband;
	uint64_t earliest_ns = etm_ns(sideband, run->start.earliest);
	uint64_t latest_ns = etm_ns(sideband, run->start.latest);
	struct etm_change change = {
		.time_ns = etm_ns(sideband, run->start.best),
		.earliest_ns = earliest_ns ? earliest_ns : track->window.begin_ns,
		.latest_ns = latest_ns ? latest_ns : track->window.end_ns,
		.switched_in = NO_ID,
		.join = cpu->join,
	};

	if (change.time_ns) {
		change.earliest_ns = MIN(change.earliest_ns, change.time_ns);
		change.latest_ns = MAX(change.latest_ns, change.time_ns);
	}
	change.who = etm_identify(sideband, &track->window, run->owner.tid, change.time_ns);
	change.is_selected =
		selects(summary, cpu->cpu, &change.who, change.time_ns, change.time_ns);
	cpu->last_tid = run->owner.tid;
	cpu->join = ETM_JOIN_DIRECT;
	if (summary->check == ETM_CHECK_BY_TIME)
		etm_check_by_time(sideband, cpu->cpu, &change);
	if (summary->check == ETM_CHECK_BY_ORDER)
		memcpy(row_table_add(&cpu->unchecked, CHANGE_ROW_SIZE), &change, sizeof(change));
	else if (conclude(summary, &change))
		vec_push(&cpu->changes, change);
}

static uint32_t count_for_thread(struct etm_summary *summary, const struct etm_track *track,
				 const struct etm_who *who, const struct etm_run *run,
				 const struct etm_amount *amount)
{
	struct etm_entry_key key = { run->owner.tid, who->tid ? who->instance : NO_ID,
				     track->source->cpu };
	struct etm_entry *entry = table_get(&summary->open_entries, &key);

	entry->who = *who;
	if (!who->tid)
		entry->who.comm = "swapper";
	entry->last_ns = etm_has_time(summary->sideband) ? etm_ns(summary->sideband, run->end)
							 : track->window.end_ns;
	count_at_level(&entry->figures, run->level, amount);
	return entry - summary->open_entries.items;
}

/* A run's thread goes by its name at the end, as a slice's does, unless another has its tid then.
 */
static struct etm_who who_of_run(const struct etm_summary *summary, struct etm_track *track,
				 const struct etm_run *run, uint64_t start_ns, uint64_t end_ns)
{
	struct etm_who first, last;

	if (run->owner.doubt != ETM_DOUBT_NONE)
		return etm_nobody;
	first = etm_identify(summary->sideband, &track->window, run->owner.tid, start_ns);
	if (end_ns == start_ns)
		return first;
	last = etm_identify(summary->sideband, &track->window, run->owner.tid, end_ns);
	return last.instance == first.instance ? last : first;
}

/* Returns the run's entry, or NO_ID if it has none. */
static NOINLINE uint32_t count_run(struct etm_summary *summary, struct etm_cpu *cpu,
				   struct etm_track *track, const struct etm_run *run)
{
	uint64_t start_ns = etm_ns(summary->sideband, run->start.best);
	uint64_t end_ns = etm_ns(summary->sideband, run->end);
	struct etm_who who = who_of_run(summary, track, run, start_ns, end_ns);
	struct etm_amount amount = { run->bytes, run->packets, run->branches,
				     etm_has_time(summary->sideband) ? elapsed(start_ns, end_ns)
								     : run->end - run->start.best };

	if (who.tid >= 0 && who.tid != cpu->last_tid)
		add_change(summary, cpu, track, run);
	if (!selects(summary, cpu->cpu, &who, start_ns, end_ns))
		return NO_ID;
	if (summary->filter->time.count)
		amount.time = time_windows_inside_ns(&summary->filter->time, start_ns, end_ns);
	count_at_level(&cpu->figures, run->level, &amount);
	if (who.tid >= 0)
		return count_for_thread(summary, track, &who, run, &amount);
	amount_add(&summary->unattributed[run->owner.doubt], &amount);
	cpu->unattributed_packets += run->packets;
	return NO_ID;
}

static void recount(struct etm_summary *summary, struct etm_cpu *cpu, struct etm_track *track,
		    const struct etm_run *run, uint32_t entry)
{
	struct etm_amount amount = { run->bytes, run->packets, run->branches,
				     run->end - run->start.best };
	bool is_change = run->owner.tid != cpu->last_tid;

	if (is_change && (summary->keeps_changes || summary->check != ETM_CHECK_NONE)) {
		add_change(summary, cpu, track, run);
	} else {
		summary->verdicts[ETM_UNCHECKED] += is_change && entry != NO_ID;
		cpu->last_tid = run->owner.tid;
	}
	if (entry == NO_ID)
		return;
	count_at_level(&cpu->figures, run->level, &amount);
	count_at_level(&summary->open_entries.items[entry].figures, run->level, &amount);
}

static void on_run(void *state, struct etm_track *track, const struct etm_run *run)
{
	struct etm_summary *summary = state;
	struct etm_cpu *cpu = cpu_of(summary, track->source);
	struct recent_thread *recent = &cpu->recent[run->owner.tid % RECENT_THREADS];

	cpu->join = MAX(cpu->join, run->join);
	if (run->owner.doubt != ETM_DOUBT_NONE || etm_has_time(summary->sideband))
		count_run(summary, cpu, track, run);
	else if (recent->slice == track->slice_ordinal && recent->tid == run->owner.tid)
		recount(summary, cpu, track, run, recent->entry);
	else
		*recent = (struct recent_thread){ track->slice_ordinal, run->owner.tid,
						  count_run(summary, cpu, track, run) };
}

static void check_order(struct etm_summary *summary, struct etm_cpu *cpu)
{
	const struct threads *threads = &summary->sideband->pass->threads;
	struct row_scan scan = { .table = &cpu->unchecked };
	VEC(struct etm_change) changes = { 0 };

	for (const void *row; (row = row_scan_next(&scan, CHANGE_ROW_SIZE));)
		memcpy(vec_add(&changes), row, sizeof(*changes.items));
	row_scan_fini(&scan);
	row_table_fini(&cpu->unchecked);
	etm_check_by_order(summary->sideband, cpu->cpu, changes.items, changes.count);
	vec_each(change, &changes) {
		/* Its place in the order says which instance of a reused tid it is. */
		if (change->verdict == ETM_AGREES &&
		    threads_get(threads, change->switched_in)->instance != change->who.instance)
			change->who = etm_who_of_thread(threads, change->switched_in);
		if (conclude(summary, change))
			vec_push(&cpu->changes, *change);
	}
	vec_fini(&changes);
}

static int compare_cpus(const void *left, const void *right)
{
	const struct etm_cpu *a = left, *b = right;

	return a->cpu != b->cpu ? COMPARE(a->cpu, b->cpu) : COMPARE(a->source, b->source);
}

static void finish_cpus(struct etm_summary *summary)
{
	size_t kept = 0;

	vec_each(cpu, &summary->cpus) {
		free(cpu->recent);
		add_up_levels(&cpu->figures);
		if (summary->check == ETM_CHECK_BY_ORDER)
			check_order(summary, cpu);
		figures_add(&summary->figures, &cpu->figures);
		if (cpu->figures.total.packets || cpu->changes.count)
			summary->cpus.items[kept++] = *cpu;
		else
			vec_fini(&cpu->changes);
	}
	summary->cpus.count = kept;
	vec_sort(&summary->cpus, compare_cpus);
}

static int compare_threads_of_entries(const struct etm_entry_key *a, const struct etm_entry_key *b)
{
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->instance, b->instance);
}

static int compare_entries(const void *left, const void *right)
{
	const struct etm_entry_key *a = left, *b = right;
	int order = compare_threads_of_entries(a, b);

	return order ? order : COMPARE(a->cpu, b->cpu);
}

static int compare_threads(const void *left, const void *right)
{
	const struct etm_thread *a = left, *b = right;

	if (a->figures.total.bytes != b->figures.total.bytes)
		return COMPARE(b->figures.total.bytes, a->figures.total.bytes);
	return COMPARE(a->first_entry, b->first_entry);
}

static void finish_threads(struct etm_summary *summary)
{
	const struct etm_entry *latest = NULL;
	struct etm_thread *row = NULL;

	vec_each(entry, &summary->open_entries) {
		add_up_levels(&entry->figures);
		vec_push(&summary->entries, *entry);
	}
	vec_sort(&summary->entries, compare_entries);
	vec_each(entry, &summary->entries) {
		if (!latest || compare_threads_of_entries(&latest->key, &entry->key)) {
			row = vec_add(&summary->threads);
			row->first_entry = entry - summary->entries.items;
			latest = entry;
		}
		if (entry->last_ns > latest->last_ns)
			latest = entry;
		row->who = latest->who;
		row->entry_count++;
		figures_add(&row->figures, &entry->figures);
	}
	vec_sort(&summary->threads, compare_threads);
}

/* Threads that were inferred from the switches could only agree with them. */
static enum etm_check choose_check(const struct etm_sideband *sideband)
{
	if (sideband->method != ETM_BY_CONTEXT_ID || !sideband->switches.cpus.count)
		return ETM_CHECK_NONE;
	return etm_has_time(sideband) ? ETM_CHECK_BY_TIME : ETM_CHECK_BY_ORDER;
}

int etm_summarise(struct etm_summary *summary, struct error *err)
{
	struct etm_walk walk;
	int result;

	summary->check = choose_check(summary->sideband);
	etm_walk_init(&walk, summary->sideband,
		      &(struct etm_listener){ .run = on_run,
					      .context = summary,
					      .short_runs = summary->filter->time.count });
	result = etm_walk_run(&walk, err);
	vec_each(source, &walk.decoder->sources)
		summary->packets += (*source)->stream.tally.packets;
	summary->losses = etm_count_losses(summary->sideband, walk.decoder);
	etm_walk_fini(&walk);
	finish_cpus(summary);
	finish_threads(summary);
	return result;
}

int etm_check_filter(const struct etm_sideband *sideband, const struct task_filter *filter,
		     struct error *err)
{
	if (!filter->time.count || etm_has_time(sideband))
		return 0;
	return error_set(err, "%s: --time cannot be applied to its trace: %s",
			 sideband->pass->meta->name,
			 sideband->trace.clock == CS_CLOCK_NONE ? "it has no timestamps"
								: sideband->trace.why_unrelated);
}
