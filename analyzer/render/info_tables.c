#include "analyzer/render/info_tables.h"

#include "analyzer/analysis/questions.h"

#define INDENT 2
#define DETAIL_INDENT 6

/* By bit of attr.sample_type. */
static const char *const sample_field_names[] = {
	"ip",
	"tid",
	"time",
	"addr",
	"read",
	"callchain",
	"id",
	"cpu",
	"period",
	"stream_id",
	"raw",
	"branch_stack",
	"regs_user",
	"stack_user",
	"weight",
	"data_src",
	"identifier",
	"transaction",
	"regs_intr",
	"phys_addr",
	"aux",
	"cgroup",
	"data_page_size",
	"code_page_size",
	"weight_struct",
};

void info_write_title(const struct info_page *page, const char *title)
{
	out_char(page->out, '\n');
	out_paragraph(page->out, STYLE_BOLD, 0, "%s", title);
}

static struct sheet *open_table(const struct info_page *page, const char *key, const char *title,
				const struct column *columns, size_t count)
{
	struct sheet *sheet;

	if (page->json)
		return sheet_json(page->json, key, columns, count);
	info_write_title(page, title);
	sheet = sheet_text(page->out, columns, count);
	sheet_fit(sheet, INDENT);
	return sheet;
}

static const char *pmu_name(const struct perf_meta *meta, uint32_t type)
{
	static const char *const fixed[] = { "hardware", "software", "tracepoint",
					     "cache",	 "raw",	     "breakpoint" };

	vec_each(pmu, &meta->pmus)
		if (pmu->type == type)
			return pmu->name;
	return type < ARRAY_SIZE(fixed) ? fixed[type] : NULL;
}

static const char *format_origin(const struct perf_event *event)
{
	if (event->format)
		return event->format->inferred ? "inferred" : "read";
	return event->attr.type == PERF_TYPE_TRACEPOINT ? "missing" : NULL;
}

/* How the event is sampled, for free(). */
static char *sampling_of(const struct perf_attr *attr)
{
	if (attr->flags & PERF_ATTR_FREQ)
		return xasprintf("%s Hz", as_count(attr->sample_period).text);
	if (attr->sample_period > 1)
		return xasprintf("1 in %s", as_count(attr->sample_period).text);
	return xstrdup(attr->sample_period ? "every one" : "none");
}

static const char *stacks_of(const struct perf_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		return "dwarf";
	return attr->sample_type & PERF_SAMPLE_CALLCHAIN ? "chain" : NULL;
}

static void write_sample_fields(const struct info_page *page, struct sheet *sheet, uint64_t type)
{
	struct out *line = out_open_memory();
	char *text;

	if (page->json)
		jw_array(page->json, "sample_fields");
	for (size_t bit = 0; bit < ARRAY_SIZE(sample_field_names); bit++) {
		if (!(type >> bit & 1))
			continue;
		out_printf(line, " %s", sample_field_names[bit]);
		if (page->json)
			jw_string(page->json, NULL, sample_field_names[bit]);
	}
	if (page->json)
		jw_end(page->json);
	text = out_take(line, NULL);
	sheet_detail(sheet, STYLE_DIM, DETAIL_INDENT, "     %s", text);
	free(text);
}

void info_write_events(const struct info_page *page)
{
	static const struct column columns[] = {
		{ "name", "event" },	  { "samples", "samples" }, { NULL, "sampled" },
		{ "stacks", "stacks" },	  { "pmu", "PMU" },	    { "format", "format" },
		{ "type", NULL },	  { "config", NULL },	    { "period", NULL },
		{ "frequency_hz", NULL },
	};
	struct sheet *sheet = open_table(page, "events", "Events", columns, ARRAY_SIZE(columns));

	vec_each(entry, &page->meta->events) {
		const struct perf_event *event = *entry;
		const struct perf_attr *attr = &event->attr;
		bool by_frequency = attr->flags & PERF_ATTR_FREQ;
		struct value rate = value_count(attr->sample_period);
		char *sampling = sampling_of(attr);

		sheet_row(sheet, (struct value[]){
					 value_styled(value_text(event->name), STYLE_NAME),
					 value_count(page->stats->samples.items[event->index]),
					 value_text(sampling),
					 value_text(stacks_of(attr)),
					 value_text(pmu_name(page->meta, attr->type)),
					 value_text(format_origin(event)),
					 value_count(attr->type),
					 value_address(attr->config),
					 by_frequency ? value_null() : rate,
					 by_frequency ? rate : value_null(),
				 });
		if (page->verbose)
			write_sample_fields(page, sheet, attr->sample_type);
		free(sampling);
	}
	sheet_end(sheet);
}

static struct value time_if_known(uint64_t ns)
{
	return ns ? value_timestamp(ns) : value_null();
}

void info_write_loss(const struct info_page *page)
{
	static const struct column columns[] = {
		{ "cpu", "CPU" },	 { "records", "records" }, { "gaps", "gaps" },
		{ "first_ns", "first" }, { "last_ns", "last" },
	};
	uint64_t unplaced = page->stats->lost;
	struct sheet *sheet;

	if (!page->json && !page->stats->loss.count)
		return;
	sheet = open_table(page, "loss", "Lost records (`plockan dump --type LOST` lists each gap)",
			   columns, ARRAY_SIZE(columns));
	vec_each(loss, &page->stats->loss) {
		sheet_row(sheet,
			  (struct value[]){ value_id(loss->cpu), value_count(loss->records),
					    value_count(loss->gaps), time_if_known(loss->first_ns),
					    time_if_known(loss->last_ns) });
		unplaced -= MIN(unplaced, loss->records);
	}
	if (unplaced)
		sheet_detail(sheet, STYLE_PLAIN, INDENT,
			     "  and %s that only LOST_SAMPLES records count, at no known time",
			     as_count(unplaced).text);
	sheet_end(sheet);
}

void info_write_build_ids(const struct info_page *page)
{
	static const struct column columns[] = { { "build_id", "build ID" }, { "path", "file" } };
	struct sheet *sheet;

	if (!page->json && !(page->verbose && page->inventory->files.count))
		return;
	if (page->json) {
		sheet = sheet_json(page->json, "build_ids", columns, ARRAY_SIZE(columns));
	} else {
		/* Not fitted to the page: neither column is of use when it is cut. */
		info_write_title(page, "Build IDs");
		sheet = sheet_text(page->out, columns, ARRAY_SIZE(columns));
	}
	vec_each(file, &page->inventory->files)
		sheet_row(sheet, (struct value[]){ value_text(file->key.build_id),
						   value_text(file->key.path) });
	sheet_end(sheet);
}

/* A capture can map hundreds of these, and few questions need any of them. */
static bool is_mapped_file(const struct symbol_source *source)
{
	return !strcmp(source->kind, "user file") || !strcmp(source->kind, "module");
}

static void write_sources_as_text(const struct info_page *page, const struct symbol_source *sources,
				  size_t count)
{
	size_t taken = 0, rejected = 0;

	info_write_title(page, "Symbols");
	if (!symbolizer_has_kernel(page->pass->symbolizer))
		out_paragraph(page->out, STYLE_WARNING, 0, "  none for the kernel");
	for (const struct symbol_source *at = sources; count--; at++)
		if (is_mapped_file(at) && !page->verbose)
			++*(at->taken ? &taken : &rejected);
		else
			out_paragraph(page->out, at->taken ? STYLE_PLAIN : STYLE_WARNING, 12,
				      "  %-8s  %s %s: %s", at->taken ? "taken" : "rejected",
				      at->kind, at->path, at->reason);
	if (taken || rejected)
		out_printf(page->out,
			   "  modules and programs: %zu taken, %zu rejected or not found (-v lists "
			   "them)\n",
			   taken, rejected);
}

void info_write_symbol_sources(const struct info_page *page)
{
	static const struct column columns[] = {
		{ "kind", NULL }, { "path", NULL }, { "taken", NULL }, { "reason", NULL }
	};
	const struct symbol_source *sources;
	size_t count = symbolizer_sources(page->pass->symbolizer, &sources);
	struct sheet *sheet;

	if (!page->json) {
		write_sources_as_text(page, sources, count);
		return;
	}
	sheet = sheet_json(page->json, "symbol_sources", columns, ARRAY_SIZE(columns));
	for (const struct symbol_source *at = sources; count--; at++)
		sheet_row(sheet, (struct value[]){ value_text(at->kind), value_text(at->path),
						   value_bool(at->taken), value_text(at->reason) });
	sheet_end(sheet);
}

static void write_questions_as_text(const struct info_page *page, const struct prospect *answers)
{
	size_t answered = 0;

	for (size_t i = 0; i < QUESTION_COUNT; i++) {
		if (answers[i].needs)
			continue;
		if (!answered++)
			info_write_title(page, "It can answer");
		out_printf(page->out, "  %-52s plockan %s\n", answers[i].question,
			   answers[i].command);
	}
	if (answered < QUESTION_COUNT)
		info_write_title(page, "It cannot answer these; under each is what to record with");
	for (size_t i = 0; i < QUESTION_COUNT; i++) {
		if (!answers[i].needs)
			continue;
		out_printf(page->out, "  %s\n", answers[i].question);
		out_paragraph(page->out, STYLE_DIM, DETAIL_INDENT, "%*s%s", DETAIL_INDENT, "",
			      answers[i].needs);
	}
}

void info_write_questions(const struct info_page *page)
{
	static const struct column columns[] = {
		{ "key", NULL },     { "question", NULL }, { "answerable", NULL },
		{ "command", NULL }, { "needs", NULL },
	};
	struct prospect answers[QUESTION_COUNT];
	struct sheet *sheet;

	answer_questions(page->inventory, answers);
	if (!page->json) {
		write_questions_as_text(page, answers);
		return;
	}
	sheet = sheet_json(page->json, "questions", columns, ARRAY_SIZE(columns));
	for (const struct prospect *at = answers; at < answers + QUESTION_COUNT; at++)
		sheet_row(sheet, (struct value[]){ value_text(at->key), value_text(at->question),
						   value_bool(!at->needs), value_text(at->command),
						   value_text(at->needs) });
	sheet_end(sheet);
}
