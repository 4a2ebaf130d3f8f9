#include "analyzer/render/etm.h"

#define MISSING_SHOWN 10

/* Returns how many functions it left out. */
static size_t write_rows(const struct page *page, const struct etm_functions *functions,
			 size_t most)
{
	static const struct column columns[] = {
		THREAD_COLUMNS,	      { "instructions", "instructions" },
		{ NULL, "share" },    { "function", "function" },
		{ "module", "file" },
	};
	struct sheet *sheet = page_sheet(page, "functions", columns, ARRAY_SIZE(columns));
	size_t rank = 0, left_out = 0;

	vec_each(row, &functions->rows) {
		rank = row > functions->rows.items && row[-1].key.thread == row->key.thread
			       ? rank + 1
			       : 0;
		left_out += rank >= most;
		if (rank < most)
			sheet_row(sheet,
				  (struct value[]){
					  THREAD_VALUES(&row->who), value_count(row->instructions),
					  value_share(share_of(row->instructions,
							       row->thread_instructions)),
					  value_text(row->function), value_text(row->module) });
	}
	sheet_end(sheet);
	return left_out;
}

static void write_missing(const struct page *page, const struct etm_functions *functions,
			  size_t most)
{
	static const struct column columns[] = { { "times", "times" },
						 { "code", "reached, and could not be read" } };
	struct sheet *sheet = page_sheet(page, "missing_code", columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < MIN(most, functions->missing.count); i++)
		sheet_row(sheet, (struct value[]){ value_count(functions->missing.items[i].times),
						   value_text(functions->missing.items[i].key) });
	sheet_end(sheet);
}

static void write_text(const struct page *page, const struct etm_functions *functions, size_t most)
{
	size_t more = 0;

	out_paragraph(page->out, STYLE_BOLD, 0, "Instructions by function");
	out_paragraph(page->out, STYLE_PLAIN, 2,
		      "  %s instruction%s, from following %s of the trace's %s branches.",
		      as_count(functions->instructions).text, plural(functions->instructions),
		      as_count(functions->followed_branches).text,
		      as_count(functions->branches).text);
	if (functions->rows.count) {
		out_char(page->out, '\n');
		more = write_rows(page, functions, most);
	}
	if (more)
		out_paragraph(page->out, STYLE_DIM, 2,
			      "  and %s more; -E N shows N for each thread", as_count(more).text);
	if (functions->missing.count) {
		out_char(page->out, '\n');
		write_missing(page, functions, MISSING_SHOWN);
		out_paragraph(page->out, STYLE_WARNING, 2,
			      "  Instructions there are not counted. Give the traced files with "
			      "--symfs or "
			      "--buildid-dir, and the kernel with --vmlinux.");
	}
}

void etm_write_functions(const struct page *page, const struct etm_functions *functions,
			 size_t most)
{
	if (page->format == FORMAT_TEXT) {
		write_text(page, functions, most);
		return;
	}
	if (page->format == FORMAT_JSON) {
		jw_uint(page->json, "packets", functions->packets);
		jw_uint(page->json, "instructions", functions->instructions);
		jw_uint(page->json, "branches", functions->branches);
		jw_uint(page->json, "followed_branches", functions->followed_branches);
		write_missing(page, functions, SIZE_MAX);
	}
	write_rows(page, functions, most);
}
