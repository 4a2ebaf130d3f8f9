#include "analyzer/render/etm.h"

static bool is_same_thread(const struct etm_module_row *a, const struct etm_module_row *b)
{
	return a->key.tid == b->key.tid && a->key.instance == b->key.instance;
}

void etm_write_modules(const struct page *page, const struct etm_module_rows *rows, size_t most)
{
	static const struct column columns[] = {
		THREAD_COLUMNS,	      { "branches", "branches" }, { NULL, "share" },
		{ "bytes", "bytes" }, { "module", "module" },
	};
	size_t rank = 0, left_out = 0;
	struct sheet *sheet;

	if (page->format == FORMAT_TEXT) {
		out_paragraph(page->out, STYLE_BOLD, 0, "Branches by module");
		out_paragraph(
			page->out, STYLE_PLAIN, 2,
			"  Inferred: each counts for the module of the last address before it.");
		out_char(page->out, '\n');
	}
	sheet = page_sheet(page, "modules", columns, ARRAY_SIZE(columns));
	vec_each(row, rows) {
		rank = row > rows->items && is_same_thread(row - 1, row) ? rank + 1 : 0;
		left_out += rank >= most;
		if (rank < most)
			sheet_row(
				sheet,
				(struct value[]){
					THREAD_VALUES(&row->who), value_count(row->branches),
					value_share(share_of(row->branches, row->thread_branches)),
					value_bytes(row->bytes), value_text(row->module) });
	}
	sheet_end(sheet);
	if (left_out && page->format == FORMAT_TEXT)
		out_paragraph(page->out, STYLE_DIM, 2,
			      "  and %s more; -E N shows N for each thread",
			      as_count(left_out).text);
}
