#include "analyzer/render/page.h"

#include "analyzer/render/heading.h"

const struct thread unknown_thread = { .pid = TID_UNKNOWN, .tid = TID_UNKNOWN };

const struct thread *thread_or_unknown(const struct threads *threads, uint32_t id)
{
	return id == NO_ID ? &unknown_thread : threads_get(threads, id);
}

int page_open(struct page *page, struct jw *json, const struct output_options *options,
	      const char *command, struct error *err)
{
	*page = (struct page){ options->format, out_open(options->path, err), json };
	if (!page->out)
		return -1;
	if (page->format == FORMAT_JSON)
		jw_document(json, page->out, command);
	return 0;
}

void page_name_filters(const struct page *page, const char *filters)
{
	if (page->format == FORMAT_JSON)
		filters_to_json(filters, page->json);
	else if (page->format == FORMAT_TEXT)
		filters_to_text(filters, page->out);
}

int page_finish(const struct page *page, int result, struct error *err)
{
	if (!page->out)
		return result;
	if (result >= 0 && page->format == FORMAT_JSON)
		jw_end(page->json);
	return out_finish(page->out, result, err);
}

struct sheet *page_sheet(const struct page *page, const char *key, const struct column *columns,
			 size_t count)
{
	struct sheet *sheet;

	if (page->format == FORMAT_JSON)
		return sheet_json(page->json, key, columns, count);
	if (page->format == FORMAT_CSV)
		return sheet_csv(page->out, columns, count);
	sheet = sheet_text(page->out, columns, count);
	sheet_fit(sheet, 2);
	return sheet;
}
