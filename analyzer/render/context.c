#include "analyzer/render/context.h"

#include "analyzer/render/sections.h"
#include <stdio.h>

#define SECTION_THREADS 5

/* clang-format off */
#define COUNT_COLUMNS \
	{ "switches", "switches" }, { "preemptions", "preempted" }, { "migrations", "migrations" }
/* clang-format on */
#define COUNT_VALUES(facts, usage)                                                                 \
	switch_count(facts, (usage)->switches), switch_count(facts, (usage)->preemptions),         \
		count_by_cpu(facts, (usage)->migrations)

static const struct {
	const char *name, *description;
} sources[] = {
	[CONTEXT_ANY] = { NULL, "nothing" },
	[CONTEXT_SWITCH_RECORDS] = { "records", "switch records" },
	[CONTEXT_SCHED_SWITCH] = { "sched_switch", "sched:sched_switch" },
	[CONTEXT_TRACE_STARTS] = { "itrace", "the starts and stops of hardware trace" },
};

const char *context_source_name(enum context_source source)
{
	return sources[source].name;
}

/* A stop of hardware trace is not known to be a switch. */
static struct value switch_count(const struct context_facts *facts, uint64_t count)
{
	return facts->source == CONTEXT_TRACE_STARTS ? value_null() : value_count(count);
}

static struct value count_by_cpu(const struct context_facts *facts, uint64_t count)
{
	return facts->has_cpus ? value_count(count) : value_null();
}

static void write_cpus(const struct page *page, const struct cpu_usage *usage)
{
	static const struct column columns[] = {
		{ "cpu", "cpu" },      { "run_ns", "busy" },	    { NULL, "share" },
		{ "idle_ns", "idle" }, { "unknown_ns", "unknown" }, COUNT_COLUMNS,
	};
	struct sheet *sheet = page_sheet(page, "cpus", columns, ARRAY_SIZE(columns));

	vec_each(cpu, &usage->cpus)
		sheet_row(sheet, (struct value[]){
					 value_id(cpu->key), value_duration(cpu->usage.run_ns),
					 value_share(share_of(cpu->usage.run_ns, usage->span_ns)),
					 usage->facts.per_task ? value_null()
							       : value_duration(cpu->idle_ns),
					 value_duration(cpu->unknown_ns),
					 COUNT_VALUES(&usage->facts, &cpu->usage) });
	sheet_end(sheet);
}

static void write_entries_json(const struct page *page, const struct cpu_usage *usage,
			       const struct thread_usage *row)
{
	static const struct column columns[] = { { "cpu", NULL },
						 { "run_ns", NULL },
						 COUNT_COLUMNS };
	struct sheet *sheet = page_sheet(page, "cpus", columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < row->entry_count; i++) {
		const struct usage_entry *entry = &usage->entries.items[row->first_entry + i];

		sheet_row(sheet, (struct value[]){ value_id(entry->key.cpu),
						   value_duration(entry->usage.run_ns),
						   COUNT_VALUES(&usage->facts, &entry->usage) });
	}
	sheet_end(sheet);
}

/* Returns how many threads it left out for want of room. */
static size_t write_threads(const struct page *page, const struct cpu_usage *usage,
			    const struct threads *threads, size_t most)
{
	static const struct column columns[] = {
		THREAD_COLUMNS, { "run_ns", "run time" }, { NULL, "cpus" }, COUNT_COLUMNS
	};
	struct sheet *sheet = page_sheet(page, "threads", columns, ARRAY_SIZE(columns));
	size_t count = 0;

	vec_each(row, &usage->threads) {
		const struct thread *thread = threads_get(threads, row->thread);

		if ((!thread->tid && page->format == FORMAT_TEXT) || count++ >= most)
			continue;
		sheet_row(sheet, (struct value[]){ THREAD_VALUES(thread),
						   value_duration(row->usage.run_ns),
						   count_by_cpu(&usage->facts, row->entry_count),
						   COUNT_VALUES(&usage->facts, &row->usage) });
		if (page->format == FORMAT_JSON)
			write_entries_json(page, usage, row);
	}
	sheet_end(sheet);
	return elapsed(most, count);
}

static void write_csv(const struct page *page, const struct cpu_usage *usage,
		      const struct threads *threads, size_t most)
{
	static const struct column columns[] = {
		{ "cpu", NULL }, THREAD_COLUMNS, { "run_ns", NULL }, COUNT_COLUMNS
	};
	struct sheet *sheet = page_sheet(page, NULL, columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < MIN(most, usage->threads.count); i++) {
		const struct thread_usage *row = &usage->threads.items[i];
		const struct usage_entry *entry = &usage->entries.items[row->first_entry];

		for (size_t left = row->entry_count; left; left--, entry++)
			sheet_row(sheet, (struct value[]){
						 value_id(entry->key.cpu),
						 THREAD_VALUES(threads_get(threads, row->thread)),
						 value_duration(entry->usage.run_ns),
						 COUNT_VALUES(&usage->facts, &entry->usage) });
	}
	sheet_end(sheet);
}

static void write_json(const struct page *page, const struct cpu_usage *usage,
		       const struct threads *threads, size_t most)
{
	static const struct column columns[] = { COUNT_COLUMNS };
	const struct value counts[] = { COUNT_VALUES(&usage->facts, &usage->total) };

	jw_string(page->json, "source", context_source_name(usage->facts.source));
	jw_bool(page->json, "per_task", usage->facts.per_task);
	jw_uint(page->json, "duration_ns", usage->span_ns);
	jw_uint(page->json, "run_ns", usage->total.run_ns);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		value_to_json(page->json, columns[i].key, &counts[i]);
	jw_uint(page->json, "gaps", usage->facts.gaps);
	write_cpus(page, usage);
	write_threads(page, usage, threads, most);
}

static void write_figures(struct out *out, const struct cpu_usage *usage)
{
	const struct usage *total = &usage->total;
	char switches[160] = "Traced time only", cpus[160] = "";

	if (usage->facts.source != CONTEXT_TRACE_STARTS)
		snprintf(switches, sizeof(switches), "%s switch%s (%s preempted)",
			 as_count(total->switches).text, total->switches == 1 ? "" : "es",
			 as_count(total->preemptions).text);
	if (usage->facts.has_cpus)
		snprintf(cpus, sizeof(cpus), ", with %s migration%s on %zu CPU%s,",
			 as_count(total->migrations).text, plural(total->migrations),
			 usage->cpus.count, plural(usage->cpus.count));
	out_paragraph(out, STYLE_PLAIN, 2, "  %s%s in %s, from %s.", switches, cpus,
		      as_duration(usage->span_ns).text, sources[usage->facts.source].description);
}

static void write_summary(struct out *out, const struct cpu_usage *usage)
{
	out_paragraph(out, STYLE_BOLD, 0, "Thread context");
	write_figures(out, usage);
	if (!usage->facts.has_cpus)
		out_paragraph(out, STYLE_DIM, 2,
			      "  The records do not say which CPU; `perf record --sample-cpu` adds "
			      "that.");
	else if (usage->facts.per_task)
		out_paragraph(
			out, STYLE_DIM, 2,
			"  Only the recorded tasks are seen, so the CPUs' other time is unknown.");
	if (usage->facts.gaps)
		out_paragraph(out, STYLE_WARNING, 2,
			      "  Switches are missing in %s place%s, as when only some tasks are "
			      "recorded. The time there is unknown.",
			      as_count(usage->facts.gaps).text, plural(usage->facts.gaps));
}

static void write_busiest(const struct page *page, const struct cpu_usage *usage,
			  const struct threads *threads, size_t most, const char *remedy)
{
	size_t more;

	out_char(page->out, '\n');
	more = write_threads(page, usage, threads, most);
	if (more)
		out_paragraph(page->out, STYLE_DIM, 2, "  and %s more thread%s; %s",
			      as_count(more).text, plural(more), remedy);
}

void context_write_totals(const struct page *page, const struct cpu_usage *usage,
			  const struct threads *threads, size_t most)
{
	if (page->format == FORMAT_JSON) {
		write_json(page, usage, threads, most);
	} else if (page->format == FORMAT_CSV) {
		write_csv(page, usage, threads, most);
	} else {
		write_summary(page->out, usage);
		if (usage->cpus.count) {
			out_char(page->out, '\n');
			write_cpus(page, usage);
		}
		write_busiest(page, usage, threads, most, "-E N shows N");
	}
}

struct sheet *context_open_slices(const struct page *page)
{
	static const struct column columns[] = {
		{ "cpu", "cpu" },   { "start_ns", "start" }, { "end_ns", "end" },
		{ NULL, "length" }, THREAD_COLUMNS,	     { "end", "ended" },
	};

	return page_sheet(page, "slices", columns, ARRAY_SIZE(columns));
}

void context_write_slice(struct sheet *sheet, const struct threads *threads,
			 const struct cpu_slice *slice)
{
	static const char *const ends[] = {
		[SLICE_SLEPT] = "slept", [SLICE_PREEMPTED] = "preempted",
		[SLICE_LEFT] = "left",	 [SLICE_OPEN] = "open",
		[SLICE_CUT] = "cut",
	};

	sheet_row(sheet, (struct value[]){ value_id(slice->cpu), value_timestamp(slice->start_ns),
					   value_timestamp(slice->end_ns),
					   value_duration(slice->end_ns - slice->start_ns),
					   THREAD_VALUES(threads_get(threads, slice->thread)),
					   value_text(ends[slice->end]) });
}

void context_write_moments(const struct page *page, const struct threads *threads,
			   const struct moment *moments, size_t count)
{
	static const struct column columns[] = {
		{ "cpu", "cpu" },	{ "time_ns", "time" }, THREAD_COLUMNS,
		{ "start_ns", "from" }, { "end_ns", "until" },
	};
	struct sheet *sheet = page_sheet(page, "slices", columns, ARRAY_SIZE(columns));

	for (const struct moment *at = moments; at < moments + count; at++) {
		bool known = at->thread != NO_ID;

		sheet_row(sheet,
			  (struct value[]){
				  value_id(at->cpu), value_timestamp(at->time_ns),
				  THREAD_VALUES(thread_or_unknown(threads, at->thread)),
				  known ? value_timestamp(at->slice.start_ns) : value_null(),
				  known ? value_timestamp(at->slice.end_ns) : value_null() });
		if (!known)
			sheet_detail(
				sheet, STYLE_DIM, 4,
				"    unknown: the capture's switches do not cover that moment");
	}
	sheet_end(sheet);
}

static void write_section_text(const void *state, const struct analysis *analysis, struct out *out)
{
	out_char(out, '\n');
	write_summary(out, state);
	write_busiest(&(struct page){ FORMAT_TEXT, out, NULL }, state, &analysis->pass->threads,
		      SECTION_THREADS, "see `plockan context`");
}

static void write_section_json(const void *state, const struct analysis *analysis, struct jw *json)
{
	jw_object(json, "context");
	write_json(&(struct page){ FORMAT_JSON, json->out, json }, state, &analysis->pass->threads,
		   SIZE_MAX);
	jw_end(json);
}

const struct section context_section = { &cpu_usage_module, write_section_text,
					 write_section_json };
