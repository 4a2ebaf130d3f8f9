#include "analyzer/render/etm.h"

#include <stdio.h>

#include "analyzer/render/etm_words.h"
#include "analyzer/render/sections.h"

#define SECTION_THREADS 5

/* clang-format off */
#define AMOUNT_COLUMNS \
	{ "bytes", "bytes" }, { "packets", "packets" }, { "branches", "branches" }, \
	{ "time_ns", NULL }, { "ticks", NULL }
#define AMOUNT_VALUES(summary, amount) \
	value_bytes((amount)->bytes), value_count((amount)->packets), \
	value_count((amount)->branches), ns_of(summary, amount), ticks_of(summary, amount)

/* For people, who get whichever time there is, and the levels in a few words. */
#define BRIEF_COLUMNS(summary) { NULL, time_title(summary) }, { NULL, levels_title(summary) }
#define BRIEF_VALUES(summary, figures) \
	time_of(summary, &(figures)->total), value_text(levels_of(summary, figures).text)
/* clang-format on */

struct reason {
	const char *name, *words;
};

static const struct reason doubts[ETM_DOUBT_COUNT] = {
	[ETM_DOUBT_BEFORE_ID] = { "before-id", "packets between a sync and the first context ID" },
	[ETM_DOUBT_OVERFLOW] = { "overflow",
				 "packets after the unit overflowed, before the next ID" },
	[ETM_DOUBT_NO_EVIDENCE] = { "no-evidence", "no context IDs, and no record says who ran" },
};

static const struct reason losses[ETM_LOSS_COUNT] = {
	[ETM_LOSS_UNSYNCED] = { "before-sync", "before the first sync of a slice" },
	[ETM_LOSS_DAMAGED] = { "damaged", "damaged, and skipped to the next sync" },
	[ETM_LOSS_CUT] = { "cut", "padding, or a packet cut by the end of a slice" },
	[ETM_LOSS_NO_TRACE_ID] = { "no-trace-id", "before the frames named a source" },
	[ETM_LOSS_FOREIGN] = { "other-source", "from a source that is not a CPU's trace unit" },
	[ETM_LOSS_UNREADABLE] = { "unreadable", "in an unknown format, or from an unknown CPU" },
	[ETM_LOSS_MISSING] = { "missing", "written, but not in the capture" },
};

static enum cs_clock clock_of(const struct etm_summary *summary)
{
	return summary->sideband->trace.clock;
}

static struct value ns_of(const struct etm_summary *summary, const struct etm_amount *amount)
{
	return clock_of(summary) == CS_CLOCK_CONVERTS ? value_duration(amount->time) : value_null();
}

static struct value ticks_of(const struct etm_summary *summary, const struct etm_amount *amount)
{
	return clock_of(summary) == CS_CLOCK_UNRELATED ? value_count(amount->time) : value_null();
}

static struct value time_of(const struct etm_summary *summary, const struct etm_amount *amount)
{
	return clock_of(summary) == CS_CLOCK_CONVERTS ? ns_of(summary, amount)
						      : ticks_of(summary, amount);
}

static const char *time_title(const struct etm_summary *summary)
{
	if (clock_of(summary) == CS_CLOCK_NONE)
		return NULL;
	return clock_of(summary) == CS_CLOCK_CONVERTS ? "time" : "ticks";
}

static const char *levels_title(const struct etm_summary *summary)
{
	return summary->figures.total.time ? "time by level" : "bytes by level";
}

struct levels {
	char text[CS_LEVELS * (sizeof(struct figure) + 8)];
};

/* Shares of what is at a known level, such as "EL0 97.5%, EL2 2.5%". */
static struct levels levels_of(const struct etm_summary *summary, const struct etm_figures *figures)
{
	uint64_t parts[CS_LEVELS], whole = 0;
	struct levels levels = { "-" };
	size_t used = 0;

	for (size_t level = 0; level < CS_LEVELS; level++) {
		const struct etm_amount *amount = &figures->by_level[level];

		parts[level] = summary->figures.total.time ? amount->time : amount->bytes;
		whole = add_saturating(whole, parts[level]);
	}
	for (size_t level = 0; level < CS_LEVELS; level++)
		if (parts[level])
			used += snprintf(levels.text + used, sizeof(levels.text) - used,
					 "%sEL%zu %s", used ? ", " : "", level,
					 as_percent(share_of(parts[level], whole)).text);
	return levels;
}

static struct value level_value(size_t level)
{
	return level == CS_LEVEL_UNKNOWN ? value_null() : value_int(level);
}

static void write_levels_json(const struct page *page, const struct etm_summary *summary,
			      const struct etm_figures *figures)
{
	static const struct column columns[] = { { "el", NULL }, AMOUNT_COLUMNS };
	struct sheet *sheet = page_sheet(page, "levels", columns, ARRAY_SIZE(columns));

	for (size_t level = 0; level < ARRAY_SIZE(figures->by_level); level++)
		if (figures->by_level[level].packets)
			sheet_row(sheet,
				  (struct value[]){
					  level_value(level),
					  AMOUNT_VALUES(summary, &figures->by_level[level]) });
	sheet_end(sheet);
}

static void write_cpus(const struct page *page, const struct etm_summary *summary)
{
	const struct column columns[] = {
		{ "cpu", "cpu" },	{ "unit", "unit" },
		AMOUNT_COLUMNS,		{ "unattributed_packets", NULL },
		BRIEF_COLUMNS(summary),
	};
	struct sheet *sheet = page_sheet(page, "cpus", columns, ARRAY_SIZE(columns));

	vec_each(cpu, &summary->cpus) {
		sheet_row(sheet, (struct value[]){ value_id(cpu->cpu),
						   value_text(cs_unit_name(cpu->unit).text),
						   AMOUNT_VALUES(summary, &cpu->figures.total),
						   value_count(cpu->unattributed_packets),
						   BRIEF_VALUES(summary, &cpu->figures) });
		if (page->format == FORMAT_JSON)
			write_levels_json(page, summary, &cpu->figures);
	}
	sheet_end(sheet);
}

static void write_entries_json(const struct page *page, const struct etm_summary *summary,
			       const struct etm_thread *thread)
{
	static const struct column columns[] = { { "cpu", NULL }, AMOUNT_COLUMNS };
	struct sheet *sheet = page_sheet(page, "cpus", columns, ARRAY_SIZE(columns));
	const struct etm_entry *entry = &summary->entries.items[thread->first_entry];

	for (size_t left = thread->entry_count; left; left--, entry++) {
		sheet_row(sheet, (struct value[]){ value_id(entry->key.cpu),
						   AMOUNT_VALUES(summary, &entry->figures.total) });
		write_levels_json(page, summary, &entry->figures);
	}
	sheet_end(sheet);
}

static void write_threads(const struct page *page, const struct etm_summary *summary, size_t most)
{
	const struct column columns[] = {
		THREAD_COLUMNS, { NULL, "cpus" }, AMOUNT_COLUMNS, BRIEF_COLUMNS(summary)
	};
	struct sheet *sheet = page_sheet(page, "threads", columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < MIN(most, summary->threads.count); i++) {
		const struct etm_thread *thread = &summary->threads.items[i];

		sheet_row(sheet, (struct value[]){ THREAD_VALUES(&thread->who),
						   value_count(thread->entry_count),
						   AMOUNT_VALUES(summary, &thread->figures.total),
						   BRIEF_VALUES(summary, &thread->figures) });
		if (page->format == FORMAT_JSON) {
			write_levels_json(page, summary, &thread->figures);
			write_entries_json(page, summary, thread);
		}
	}
	sheet_end(sheet);
}

static void write_unattributed(const struct page *page, const struct etm_summary *summary)
{
	static const struct column columns[] = {
		{ "reason", NULL },
		{ "bytes", "bytes" },
		{ "packets", "packets" },
		{ "branches", "branches" },
		{ NULL, "given to no thread" },
	};
	struct sheet *sheet = page_sheet(page, "unattributed", columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < ETM_DOUBT_COUNT; i++) {
		const struct etm_amount *amount = &summary->unattributed[i];

		if (amount->packets)
			sheet_row(sheet, (struct value[]){ value_text(doubts[i].name),
							   value_bytes(amount->bytes),
							   value_count(amount->packets),
							   value_count(amount->branches),
							   value_text(doubts[i].words) });
	}
	for (size_t i = 0; i < ETM_LOSS_COUNT; i++)
		if (summary->losses.bytes[i])
			sheet_row(sheet, (struct value[]){ value_text(losses[i].name),
							   value_bytes(summary->losses.bytes[i]),
							   value_null(), value_null(),
							   value_text(losses[i].words) });
	sheet_end(sheet);
}

static uint64_t unattributed_bytes(const struct etm_summary *summary)
{
	uint64_t bytes = etm_unattributed(summary).bytes;

	for (size_t i = 0; i < ETM_LOSS_COUNT; i++)
		bytes = add_saturating(bytes, summary->losses.bytes[i]);
	return bytes;
}

static void write_csv(const struct page *page, const struct etm_summary *summary, size_t most)
{
	static const struct column columns[] = {
		{ "cpu", NULL }, THREAD_COLUMNS, { "el", NULL }, AMOUNT_COLUMNS
	};
	struct sheet *sheet = page_sheet(page, NULL, columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < MIN(most, summary->threads.count); i++) {
		const struct etm_thread *thread = &summary->threads.items[i];
		const struct etm_entry *entry = &summary->entries.items[thread->first_entry];

		for (size_t left = thread->entry_count; left; left--, entry++)
			for (size_t level = 0; level <= CS_LEVELS; level++)
				if (entry->figures.by_level[level].packets)
					sheet_row(
						sheet,
						(struct value[]){
							value_id(entry->key.cpu),
							THREAD_VALUES(&thread->who),
							level_value(level),
							AMOUNT_VALUES(
								summary,
								&entry->figures.by_level[level]) });
	}
	sheet_end(sheet);
}

static void write_busiest(const struct page *page, const struct etm_summary *summary, size_t most,
			  const char *remedy)
{
	size_t more = elapsed(most, summary->threads.count);

	if (!summary->threads.count)
		return;
	out_char(page->out, '\n');
	write_threads(page, summary, most);
	if (more)
		out_paragraph(page->out, STYLE_DIM, 2, "  and %s more thread%s; %s",
			      as_count(more).text, plural(more), remedy);
}

static void write_text(const struct page *page, const struct etm_summary *summary, size_t most)
{
	uint64_t conflicts = summary->verdicts[ETM_CONFLICTS];

	etm_describe_text(page->out, summary);
	if (summary->cpus.count) {
		out_char(page->out, '\n');
		write_cpus(page, summary);
	}
	write_busiest(page, summary, most, "-E N shows N");
	if (unattributed_bytes(summary)) {
		out_char(page->out, '\n');
		write_unattributed(page, summary);
	}
	if (conflicts && !summary->keeps_changes) {
		out_char(page->out, '\n');
		out_paragraph(page->out, STYLE_BOLD, 0, "%s",
			      conflicts > ETM_CONFLICTS_KEPT
				      ? "The first conflicts (--list shows all)"
				      : "Conflicts");
		etm_write_changes(page, summary);
	}
}

void etm_write_summary(const struct page *page, const struct etm_summary *summary, size_t most)
{
	if (page->format == FORMAT_TEXT) {
		write_text(page, summary, most);
	} else if (page->format == FORMAT_CSV) {
		write_csv(page, summary, most);
	} else {
		etm_describe_json(page->json, summary);
		jw_uint(page->json, "damaged_places", summary->losses.damages);
		jw_uint(page->json, "truncated_slices", summary->losses.truncated);
		jw_uint(page->json, "collided_slices", summary->losses.collided);
		write_unattributed(page, summary);
		write_cpus(page, summary);
		write_threads(page, summary, most);
	}
}

static void write_section(struct out *out, const struct etm_summary *summary)
{
	etm_describe_text(out, summary);
	if (unattributed_bytes(summary))
		out_paragraph(out, STYLE_PLAIN, 2,
			      "  %s was given to no thread; `plockan etm` says why.",
			      as_bytes(unattributed_bytes(summary)).text);
	write_busiest(&(struct page){ FORMAT_TEXT, out, NULL }, summary, SECTION_THREADS,
		      "see `plockan etm`");
}

static void write_change(struct sheet *sheet, const struct etm_summary *summary, int32_t cpu,
			 const struct etm_change *change)
{
	bool conflicts = change->verdict == ETM_CONFLICTS,
	     bounded = change->latest_ns != UINT64_MAX;
	const struct thread *other = thread_or_unknown(&summary->sideband->pass->threads,
						       conflicts ? change->switched_in : NO_ID);

	sheet_row(sheet,
		  (struct value[]){
			  value_id(cpu),
			  change->time_ns ? value_timestamp(change->time_ns) : value_null(),
			  bounded && change->earliest_ns
				  ? value_duration(change->latest_ns - change->earliest_ns)
				  : value_null(),
			  change->earliest_ns ? value_timestamp(change->earliest_ns) : value_null(),
			  bounded ? value_timestamp(change->latest_ns) : value_null(),
			  THREAD_VALUES(&change->who),
			  value_styled(value_text(etm_verdict_name(change->verdict)),
				       conflicts ? STYLE_BAD : STYLE_PLAIN),
			  value_id(other->tid), value_text(other->comm) });
}

void etm_write_changes(const struct page *page, const struct etm_summary *summary)
{
	bool has_time = etm_has_time(summary->sideband),
	     conflicts = summary->verdicts[ETM_CONFLICTS];
	const struct column columns[] = {
		{ "cpu", "cpu" },
		{ "time_ns", has_time ? "time" : NULL },
		{ NULL, has_time ? "within" : NULL },
		{ "earliest_ns", NULL },
		{ "latest_ns", has_time ? NULL : "before" },
		THREAD_COLUMNS,
		{ "check", "check" },
		{ "switched_in_tid", conflicts ? "switches say" : NULL },
		{ "switched_in_comm", conflicts ? "" : NULL },
	};
	struct sheet *sheet = page_sheet(page, "contexts", columns, ARRAY_SIZE(columns));

	vec_each(cpu, &summary->cpus)
		vec_each(change, &cpu->changes)
			write_change(sheet, summary, cpu->cpu, change);
	sheet_end(sheet);
}

static void write_section_text(const void *state, UNUSED const struct analysis *analysis,
			       struct out *out)
{
	out_char(out, '\n');
	write_section(out, state);
}

static void write_section_json(const void *state, UNUSED const struct analysis *analysis,
			       struct jw *json)
{
	jw_object(json, "etm");
	etm_write_summary(&(struct page){ FORMAT_JSON, json->out, json }, state, SIZE_MAX);
	jw_end(json);
}

const struct section etm_section = { &etm_module, write_section_text, write_section_json };
