#include "analyzer/render/info.h"

#include "analyzer/model/wall_clock.h"
#include "analyzer/render/info_tables.h"
#include "analyzer/render/record_fields.h"
#include "analyzer/symbols/search.h"

#define LABEL_WIDTH 11

static const char *form_of(const struct perf_meta *meta)
{
	if (meta->is_directory)
		return "directory";
	return meta->is_pipe ? "pipe" : "file";
}

static const char *byte_order_of(const struct perf_meta *meta)
{
	return meta->swap != HOST_IS_BIG_ENDIAN ? "big" : "little";
}

static bool is_overwrite(const struct perf_meta *meta)
{
	vec_each(event, &meta->events)
		if ((*event)->attr.flags & PERF_ATTR_WRITE_BACKWARD)
			return true;
	return false;
}

static const char *clock_name(uint32_t id)
{
	static const char *const names[] = {
		[0] = "CLOCK_REALTIME", [1] = "CLOCK_MONOTONIC", [4] = "CLOCK_MONOTONIC_RAW",
		[7] = "CLOCK_BOOTTIME", [11] = "CLOCK_TAI",
	};

	return id < ARRAY_SIZE(names) ? names[id] : NULL;
}

/* "perf" is the kernel's own clock for events, which is used unless -k names another. */
static const char *clock_of(const struct perf_meta *meta)
{
	if (meta->clock.known)
		return clock_name(meta->clock.clockid);
	vec_each(event, &meta->events)
		if ((*event)->attr.flags & PERF_ATTR_USE_CLOCKID)
			return clock_name((*event)->attr.clockid);
	return "perf";
}

/* Empty if it is not known. */
static struct figure start_of(const struct info_page *page)
{
	uint64_t first_ns = page->stats->first_ns;

	return first_ns ? as_wall_time(page->meta, first_ns) : (struct figure){ "" };
}

static uint64_t total_records(const struct reader_stats *stats)
{
	uint64_t total = 0;

	vec_each(count, &stats->records)
		total += count->count;
	return total;
}

static struct info_page page_of(const struct inventory *inventory, struct out *out)
{
	return (struct info_page){ .inventory = inventory,
				   .pass = inventory->pass,
				   .meta = inventory->pass->meta,
				   .stats = perf_reader_stats(inventory->pass->reader),
				   .out = out };
}

/*
 * Text. A line is a label and whichever of its parts the capture has.
 */

struct line {
	struct out *text;
	const char *separator; /* owed before the next part */
};

static struct line line_open(void)
{
	return (struct line){ out_open_memory(), "" };
}

PRINTF_LIKE(2) static void line_add(struct line *line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *part = xvasprintf(format, args);
	va_end(args);

	out_printf(line->text, "%s%s", line->separator, part);
	line->separator = ", ";
	free(part);
}

static void line_add_text(struct line *line, const char *text)
{
	if (text && *text)
		line_add(line, "%s", text);
}

static void line_add_count(struct line *line, uint64_t count, const char *noun, const char *rest)
{
	if (count)
		line_add(line, "%s %s%s %s", as_count(count).text, noun, plural(count), rest);
}

static void line_close(struct line *line, const struct info_page *page, const char *label,
		       enum style style)
{
	char *text = out_take(line->text, NULL);

	if (*text)
		out_paragraph(page->out, style, LABEL_WIDTH, "%-*s%s", LABEL_WIDTH, label, text);
	free(text);
}

static void write_form_line(const struct info_page *page)
{
	struct line line = line_open();

	line_add(&line, "%s: %s form", page->meta->name, form_of(page->meta));
	line_add(&line, "%s-endian", byte_order_of(page->meta));
	line_add_text(&line, page->stats->compressed ? "compressed" : NULL);
	line_add_text(&line, is_overwrite(page->meta) ? "overwrite rings" : NULL);
	if (page->meta->is_simpleperf)
		line_add(&line, "written by simpleperf");
	else if (page->meta->perf_version && *page->meta->perf_version)
		line_add(&line, "written by perf %s", page->meta->perf_version);
	line_close(&line, page, "Capture", STYLE_PLAIN);
}

static void write_host_lines(const struct info_page *page)
{
	const struct perf_meta *meta = page->meta;
	struct build_id id = maps_kernel(page->pass->maps).id;
	struct line line = line_open();

	line_add_text(&line, meta->hostname);
	line_add_text(&line, meta->arch);
	line_add_count(&line, meta->cpus_online, "CPU", "online");
	line_add_text(&line, meta->cpu_description);
	if (meta->total_memory_kb)
		line_add(&line, "%s of memory",
			 as_bytes(MIN(meta->total_memory_kb, UINT64_MAX / 1024) * 1024).text);
	line_close(&line, page, "Host", STYLE_PLAIN);

	line = line_open();
	line_add_text(&line, meta->os_release);
	if (id.size)
		line_add(&line, "build ID %s", build_id_text(&id).text);
	line_close(&line, page, "Kernel", STYLE_PLAIN);
}

static void write_list_lines(const struct info_page *page)
{
	struct line line = line_open();

	vec_each(word, &page->meta->command_line) {
		line_add(&line, !**word || strpbrk(*word, " *;&|") ? "'%s'" : "%s", *word);
		line.separator = " ";
	}
	line_close(&line, page, "Command", STYLE_PLAIN);

	line = line_open();
	vec_each(pmu, &page->meta->pmus)
		line_add_text(&line, pmu->name);
	line_close(&line, page, "PMUs", STYLE_PLAIN);

	line = line_open();
	line_add_count(&line, page->inventory->files.count, "file",
		       page->verbose ? "(listed below)" : "(-v lists them)");
	line_close(&line, page, "Build IDs", STYLE_PLAIN);
}

static void write_time_lines(const struct info_page *page)
{
	const struct reader_stats *stats = page->stats;
	const char *clock = clock_of(page->meta);
	struct line line = line_open();

	if (stats->last_ns) {
		line_add(&line, "%s", as_duration(elapsed(stats->first_ns, stats->last_ns)).text);
		line_add(&line, "from %s to %s (clock: %s)", as_timestamp(stats->first_ns).text,
			 as_timestamp(stats->last_ns).text, clock ? clock : "unknown");
	} else {
		line_add(&line, "unknown: no record has a time");
	}
	line_close(&line, page, "Duration", STYLE_PLAIN);

	line = line_open();
	line_add_text(&line, start_of(page).text);
	line_close(&line, page, "Started", STYLE_PLAIN);
}

static void write_trace_line(const struct info_page *page)
{
	const struct cs_trace *trace = &page->inventory->trace;
	struct line line = line_open();

	line_add_text(&line, trace->kind);
	if (trace->kind || trace->saved_bytes)
		line_add(&line, "%s", as_bytes(trace->saved_bytes).text);
	line_close(&line, page, "Trace", STYLE_PLAIN);
}

static void write_state_lines(const struct info_page *page)
{
	const struct reader_stats *stats = page->stats;
	bool flawed = pass_is_flawed(page->pass);
	struct line line = line_open();

	line_add_text(&line, flawed ? NULL : "whole, and nothing was lost");
	line_add_text(&line, stats->damaged ? "part is missing or unreadable" : NULL);
	line_add_count(&line, stats->bad_records, "damaged record", "stepped over");
	line_add_count(&line, stats->lost, "record", "lost while recording");
	line_add_count(&line, stats->out_of_order, "record", "too late to be put in order");
	line_close(&line, page, "State", flawed ? STYLE_WARNING : STYLE_PLAIN);

	line = line_open();
	line_add_count(&line, stats->unknown_records, "record", "of unknown type");
	line_add_count(&line, stats->unknown_features, "feature", "of unknown kind");
	line_add_count(&line, stats->longer_attrs, "attr", "with an unknown tail");
	line_close(&line, page, "Unread", STYLE_PLAIN);
}

static void write_record_counts(const struct info_page *page)
{
	static const struct column columns[] = { { NULL, "type" }, { NULL, "count" } };
	struct sheet *sheet;

	info_write_title(page, "Records");
	sheet = sheet_text(page->out, columns, ARRAY_SIZE(columns));
	sheet_fit(sheet, 2);
	vec_each(count, &page->stats->records) {
		struct figure name = record_type_label(count->type);

		sheet_row(sheet,
			  (struct value[]){ value_text(name.text), value_count(count->count) });
	}
	sheet_row(sheet, (struct value[]){ value_text("in all"),
					   value_count(total_records(page->stats)) });
	sheet_end(sheet);
}

void info_write_text(const struct inventory *inventory, bool verbose, struct out *out)
{
	struct info_page page = page_of(inventory, out);

	page.verbose = verbose;
	write_form_line(&page);
	write_host_lines(&page);
	write_list_lines(&page);
	write_time_lines(&page);
	write_trace_line(&page);
	write_state_lines(&page);
	info_write_events(&page);
	write_record_counts(&page);
	info_write_loss(&page);
	info_write_build_ids(&page);
	info_write_symbol_sources(&page);
	info_write_questions(&page);
}

/*
 * JSON
 */

static void write_if_known(struct jw *json, const char *key, bool known, uint64_t value)
{
	if (known)
		jw_uint(json, key, value);
	else
		jw_null(json, key);
}

static void write_form_members(const struct info_page *page, struct jw *json)
{
	const struct perf_meta *meta = page->meta;

	jw_string(json, "capture", meta->name);
	jw_string(json, "form", form_of(meta));
	jw_string(json, "byte_order", byte_order_of(meta));
	jw_bool(json, "compressed", page->stats->compressed);
	jw_bool(json, "overwrite", is_overwrite(meta));
	jw_string(json, "recorder", meta->is_simpleperf ? "simpleperf" : "perf");
	jw_string(json, "perf_version", meta->perf_version);
	jw_array(json, "command_line");
	vec_each(word, &meta->command_line)
		jw_string(json, NULL, *word);
	jw_end(json);
}

static void write_host_members(const struct info_page *page, struct jw *json)
{
	const struct perf_meta *meta = page->meta;
	struct build_id id = maps_kernel(page->pass->maps).id;

	jw_string(json, "hostname", meta->hostname);
	jw_string(json, "arch", meta->arch);
	jw_string(json, "kernel", meta->os_release);
	jw_string(json, "kernel_build_id", id.size ? build_id_text(&id).text : NULL);
	jw_string(json, "cpu_description", meta->cpu_description);
	write_if_known(json, "cpus_online", meta->cpus_online, meta->cpus_online);
	write_if_known(json, "cpus_available", meta->cpus_available, meta->cpus_available);
	write_if_known(json, "memory_kb", meta->total_memory_kb, meta->total_memory_kb);
	jw_array(json, "pmus");
	vec_each(pmu, &meta->pmus) {
		jw_object(json, NULL);
		jw_string(json, "name", pmu->name);
		jw_uint(json, "type", pmu->type);
		jw_end(json);
	}
	jw_end(json);
}

static void write_time_members(const struct info_page *page, struct jw *json)
{
	const struct reader_stats *stats = page->stats;
	struct figure start = start_of(page);

	jw_string(json, "clock", clock_of(page->meta));
	write_if_known(json, "first_ns", stats->last_ns, stats->first_ns);
	write_if_known(json, "last_ns", stats->last_ns, stats->last_ns);
	write_if_known(json, "duration_ns", stats->last_ns,
		       elapsed(stats->first_ns, stats->last_ns));
	jw_string(json, "started", *start.text ? start.text : NULL);
}

static void write_stats_members(const struct info_page *page, struct jw *json)
{
	const struct reader_stats *stats = page->stats;

	jw_object(json, "records");
	vec_each(count, &stats->records)
		jw_uint(json, record_type_label(count->type).text, count->count);
	jw_end(json);
	jw_string(json, "trace", page->inventory->trace.kind);
	jw_uint(json, "trace_bytes", page->inventory->trace.saved_bytes);
	jw_bool(json, "damaged", stats->damaged || stats->bad_records);
	jw_uint(json, "bad_records", stats->bad_records);
	jw_uint(json, "out_of_order", stats->out_of_order);
	jw_uint(json, "unknown_records", stats->unknown_records);
	jw_uint(json, "unknown_features", stats->unknown_features);
	jw_uint(json, "longer_attrs", stats->longer_attrs);
	jw_uint(json, "lost", stats->lost);
}

void info_write_json(const struct inventory *inventory, struct out *out)
{
	struct info_page page = page_of(inventory, out);
	const struct notes *warnings = pass_warnings(page.pass);
	struct jw json;

	page.json = &json;
	page.verbose = true;
	jw_document(&json, out, "info");
	write_form_members(&page, &json);
	write_host_members(&page, &json);
	write_time_members(&page, &json);
	info_write_events(&page);
	write_stats_members(&page, &json);
	info_write_loss(&page);
	info_write_build_ids(&page);
	info_write_symbol_sources(&page);
	info_write_questions(&page);
	jw_array(&json, "warnings");
	vec_each(line, &warnings->lines)
		jw_string(&json, NULL, *line);
	jw_end(&json);
	jw_end(&json);
}
