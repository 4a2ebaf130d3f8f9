#include "analyzer/modules/scheduler/cpu_usage.h"

/* Threads that run together have ids that are close, so each CPU starts far from the others. */
#define CPU_STRIDE 1597

static bool allows(const struct task_filter *filter, const struct thread *thread, int32_t cpu,
		   uint64_t start_ns, uint64_t end_ns)
{
	return id_ranges_allow(&filter->cpus, cpu) &&
	       time_windows_overlap(&filter->time, start_ns, end_ns) &&
	       task_filter_allows_thread(filter, thread);
}

bool task_filter_allows_slice(const struct task_filter *filter, const struct threads *threads,
			      const struct cpu_slice *slice)
{
	return allows(filter, threads_get(threads, slice->thread), slice->cpu, slice->start_ns,
		      slice->end_ns);
}

static const struct thread *thread_of(const struct cpu_usage *self, uint32_t id)
{
	return threads_get(&self->pass->threads, id);
}

static ALWAYS_INLINE uint32_t *guess_for(struct cpu_usage *self, uint32_t thread, int32_t cpu)
{
	return &self->recent_entries[(thread + (uint32_t)cpu * CPU_STRIDE) % RECENT_ENTRIES];
}

static struct usage *usage_of(struct cpu_usage *self, uint32_t thread, int32_t cpu, uint64_t now_ns)
{
	struct usage_key key = { thread_of(self, thread)->instance, cpu };
	uint32_t id = table_id_by_guess(&self->open_entries, &key, guess_for(self, thread, cpu));
	struct usage_entry *entry = &self->open_entries.items[id];

	entry->thread = thread;
	entry->last_ns = now_ns;
	return &entry->usage;
}

static void on_slice(void *state, const struct cpu_slice *slice)
{
	struct cpu_usage *self = state;
	const struct task_filter *filter = self->filter;
	uint64_t run_ns = slice->end_ns - slice->start_ns;
	bool migrated = slice->migrated;

	if (unlikely(self->is_filtered)) {
		if (!id_ranges_allow(&filter->cpus, slice->cpu))
			return;
		run_ns = time_windows_inside_ns(&filter->time, slice->start_ns, slice->end_ns);
		migrated &= time_windows_overlap(&filter->time, slice->start_ns, slice->start_ns);
		if (!task_filter_allows_slice(filter, &self->pass->threads, slice)) {
			table_get(&self->open_cpus, &slice->cpu)->known_ns += run_ns;
			return;
		}
	}

	struct usage *usage = usage_of(self, slice->thread, slice->cpu, slice->end_ns);

	usage->run_ns = add_saturating(usage->run_ns, run_ns);
	usage->migrations += migrated;
}

static NOINLINE void on_any_departure(struct cpu_usage *self, const struct departure *left)
{
	struct usage *usage;

	if (left->slice)
		on_slice(self, left->slice);
	if (self->is_filtered && !allows(self->filter, thread_of(self, left->thread), left->cpu,
					 left->time_ns, left->time_ns))
		return;
	usage = usage_of(self, left->thread, left->cpu, left->time_ns);
	usage->switches++;
	usage->preemptions += left->preempted;
}

/* Nearly always, the slice and the switch go to one entry, and that was used lately. */
static void on_departure(void *state, const struct departure *left)
{
	struct cpu_usage *self = state;
	const struct cpu_slice *slice = left->slice;
	uint32_t id = *guess_for(self, left->thread, left->cpu);
	struct usage_entry *entry =
		id < self->open_entries.count ? &self->open_entries.items[id] : NULL;

	if (unlikely(!entry) || unlikely(entry->thread != left->thread) ||
	    unlikely(entry->key.cpu != left->cpu) || unlikely(!slice) ||
	    unlikely(slice->thread != left->thread) || unlikely(self->is_filtered)) {
		on_any_departure(self, left);
		return;
	}
	entry->last_ns = left->time_ns;
	entry->usage.run_ns = add_saturating(entry->usage.run_ns, slice->end_ns - slice->start_ns);
	entry->usage.migrations += slice->migrated;
	entry->usage.switches++;
	entry->usage.preemptions += left->preempted;
}

static void *create(struct pass *pass, const void *query, struct error *err)
{
	struct context *context = pass_add(pass, &context_module, NULL, err);
	struct cpu_usage *self;

	if (!context)
		return NULL;
	self = xcalloc(1, sizeof(*self));
	self->pass = pass;
	self->context = context;
	self->filter = &((const struct query *)query)->filter.task;
	self->is_filtered = !filter_is_empty(&((const struct query *)query)->filter);
	context_listen(context, (struct context_listener){ on_slice, on_departure, self });
	return self;
}

static void destroy(void *state)
{
	struct cpu_usage *self = state;

	vec_fini(&self->cpus);
	vec_fini(&self->threads);
	vec_fini(&self->entries);
	table_fini(&self->open_entries);
	table_fini(&self->open_cpus);
	free(self);
}

static void usage_add(struct usage *sum, const struct usage *part)
{
	sum->run_ns = add_saturating(sum->run_ns, part->run_ns);
	sum->switches += part->switches;
	sum->preemptions += part->preemptions;
	sum->migrations += part->migrations;
}

static int compare_entry_cpus(const void *left, const void *right)
{
	return COMPARE(((const struct usage_key *)left)->cpu,
		       ((const struct usage_key *)right)->cpu);
}

/* By instance, and then by CPU. Counting the first is several times as quick as comparing. */
static void sort_entries(struct cpu_usage *self)
{
	size_t instances = self->pass->threads.all.count;
	uint32_t *ends = xcalloc(instances + 1, sizeof(*ends));

	vec_each(entry, &self->open_entries)
		ends[entry->key.instance + 1]++;
	for (size_t i = 1; i < instances; i++)
		ends[i] += ends[i - 1];
	vec_reserve(&self->entries, self->open_entries.count);
	self->entries.count = self->open_entries.count;
	vec_each(entry, &self->open_entries)
		self->entries.items[ends[entry->key.instance]++] = *entry;
	table_fini(&self->open_entries);
	for (size_t i = 0, first = 0; i < instances; first = ends[i++])
		qsort(self->entries.items + first, ends[i] - first, sizeof(struct usage_entry),
		      compare_entry_cpus);
	free(ends);
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread_usage *a = left, *b = right;

	if (a->usage.run_ns != b->usage.run_ns)
		return COMPARE(b->usage.run_ns, a->usage.run_ns);
	/* Which thread was met first depends on the events that the command reads. */
	if (a->tid != b->tid)
		return COMPARE(a->tid, b->tid);
	return COMPARE(a->first_entry, b->first_entry);
}

static int compare_cpus(const void *left, const void *right)
{
	return COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

static void sum_by_thread(struct cpu_usage *self)
{
	const struct usage_entry *latest = NULL;
	struct thread_usage *row = NULL;

	sort_entries(self);
	vec_each(entry, &self->entries) {
		if (!latest || latest->key.instance != entry->key.instance) {
			row = vec_add(&self->threads);
			row->first_entry = entry - self->entries.items;
			row->tid = thread_of(self, entry->thread)->tid;
			latest = entry;
		}
		if (entry->last_ns > latest->last_ns)
			latest = entry;
		row->thread = latest->thread;
		row->entry_count++;
		usage_add(&row->usage, &entry->usage);
	}
	vec_sort(&self->threads, compare_threads);
}

static void sum_by_cpu(struct cpu_usage *self)
{
	vec_each(entry, &self->entries) {
		struct one_cpu_usage *cpu = table_get(&self->open_cpus, &entry->key.cpu);
		struct usage usage = entry->usage;

		cpu->known_ns += usage.run_ns;
		if (!thread_of(self, entry->thread)->tid) {
			cpu->idle_ns += usage.run_ns;
			usage.run_ns = 0;
		}
		usage_add(&cpu->usage, &usage);
		usage_add(&self->total, &usage);
	}
	vec_each(cpu, &self->open_cpus) {
		cpu->unknown_ns = elapsed(cpu->known_ns, self->span_ns);
		if (cpu->key != CPU_UNKNOWN)
			vec_push(&self->cpus, *cpu);
	}
	vec_sort(&self->cpus, compare_cpus);
}

static int finish(void *state, UNUSED struct error *err)
{
	struct cpu_usage *self = state;
	const struct reader_stats *stats = perf_reader_stats(self->pass->reader);

	self->facts = *context_facts(self->context);
	self->span_ns =
		time_windows_inside_ns(&self->filter->time, stats->first_ns, stats->last_ns);
	sum_by_thread(self);
	sum_by_cpu(self);
	return 0;
}

static bool wanted(const struct pass *pass, const struct query *query)
{
	return query->sections && context_is_recorded(pass);
}

static bool found(const void *state)
{
	const struct cpu_usage *usage = state;

	return usage->facts.switches > usage->facts.unplaced;
}

const struct module cpu_usage_module = {
	.name = "cpu-usage",
	.create = create,
	.finish = finish,
	.destroy = destroy,
	.wanted = wanted,
	.found = found,
};
