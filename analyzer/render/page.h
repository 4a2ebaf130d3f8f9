/*
 * A page is an open output in text, JSON or CSV. It serves commands whose output is a few tables
 * with some text between them, so that they describe each table once for all three formats.
 */
#ifndef ANALYZER_RENDER_PAGE_H
#define ANALYZER_RENDER_PAGE_H

#include "analyzer/model/threads.h"
#include "formats/output/sheet.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_MARKDOWN,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_TRACE,
	FORMAT_HTML,
	FORMAT_BOLT,
};

struct output_options {
	enum format format;
	const char *path; /* for out_open */
};

struct page {
	enum format format;
	struct out *out;
	struct jw *json; /* an open object, for FORMAT_JSON */
};

/* Opens the output, and for JSON starts the document in `json`. */
int page_open(struct page *page, struct jw *json, const struct output_options *options,
	      const char *command, struct error *err);

/* Names the filter options, which may be NULL, at the top of text or JSON. */
void page_name_filters(const struct page *page, const char *filters);

/* Ends and closes the output if `result` is not negative, and else abandons it. See out_finish. */
int page_finish(const struct page *page, int result, struct error *err);

/* `key` names the table in JSON. Text is indented and fitted to the page. */
struct sheet *page_sheet(const struct page *page, const char *key, const struct column *columns,
			 size_t count);

/* A thread as columns, and their values. */
/* clang-format off */
#define THREAD_COLUMNS { "pid", "pid" }, { "tid", "tid" }, { "comm", "comm" }
/* clang-format on */
#define THREAD_VALUES(thread)                                                                      \
	value_id((thread)->pid), value_id((thread)->tid), value_text((thread)->comm)

extern const struct thread unknown_thread;

/* The thread with an id, or unknown_thread for NO_ID. */
const struct thread *thread_or_unknown(const struct threads *threads, uint32_t id);

#endif
