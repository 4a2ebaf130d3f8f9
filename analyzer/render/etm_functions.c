#include "analyzer/render/etm.h"

#define MISSING_SHOWN 10

/* Returns how many functions it left out. */
static size_t write_rows(const struct page *page, const struct etm_follower *follower,
			 const struct etm_functions *functions, size_t most)
{
	static const struct column columns[] = {
		THREAD_COLUMNS,	      { "instructions", "instructions" },
		{ NULL, "share" },    { "function", "function" },
		{ "module", "file" },
	};
	struct sheet *sheet = page_sheet(page, "functions", columns, ARRAY_SIZE(columns));
	size_t rank = 0, left_out = 0;

	vec_each(row, functions) {
		const struct etm_name_key *name = &follower->names.items[row->key.name].key;

		rank = row > functions->items && row[-1].key.thread == row->key.thread ? rank + 1
										       : 0;
		left_out += rank >= most;
		if (rank < most)
			sheet_row(sheet,
				  (struct value[]){
					  THREAD_VALUES(
						  &follower->threads.items[row->key.thread].who),
					  value_count(row->instructions),
					  value_share(share_of(row->instructions,
							       row->thread_instructions)),
					  value_text(name->function), value_text(name->module) });
	}
	sheet_end(sheet);
	return left_out;
}

static int compare_missing(const void *left, const void *right)
{
	const struct etm_name *a = left, *b = right;

	return a->times_missed != b->times_missed ? COMPARE(b->times_missed, a->times_missed)
						  : strcmp(a->key.module, b->key.module);
}

static void write_missing(const struct page *page, const struct etm_follower *follower, size_t most)
{
	static const struct column columns[] = { { "times", "times" },
						 { "code", "reached, and could not be read" } };
	struct sheet *sheet = page_sheet(page, "missing_code", columns, ARRAY_SIZE(columns));
	VEC(struct etm_name) missing = { 0 };

	vec_each(name, &follower->names)
		if (name->times_missed)
			vec_push(&missing, *name);
	vec_sort(&missing, compare_missing);
	for (size_t i = 0; i < MIN(most, missing.count); i++)
		sheet_row(sheet, (struct value[]){ value_count(missing.items[i].times_missed),
						   value_text(missing.items[i].key.module) });
	sheet_end(sheet);
	vec_fini(&missing);
}

static void write_text(const struct page *page, const struct etm_follower *follower,
		       const struct etm_functions *functions, size_t most)
{
	size_t more = 0;

	out_paragraph(page->out, STYLE_BOLD, 0, "Instructions by function");
	out_paragraph(page->out, STYLE_PLAIN, 2,
		      "  %s instruction%s, from following %s of the trace's %s branches.",
		      as_count(follower->instructions).text, plural(follower->instructions),
		      as_count(follower->followed_branches).text,
		      as_count(follower->branches).text);
	if (functions->count) {
		out_char(page->out, '\n');
		more = write_rows(page, follower, functions, most);
	}
	if (more)
		out_paragraph(page->out, STYLE_DIM, 2,
			      "  and %s more; -E N shows N for each thread", as_count(more).text);
	if (etm_most_missed(follower)) {
		out_char(page->out, '\n');
		write_missing(page, follower, MISSING_SHOWN);
		out_paragraph(page->out, STYLE_WARNING, 2,
			      "  Instructions there are not counted. Give the traced files with "
			      "--symfs or --buildid-dir, and the kernel with --vmlinux. --modules "
			      "needs none of them.");
	}
}

void etm_write_functions(const struct page *page, const struct etm_follower *follower,
			 const struct etm_functions *functions, size_t most)
{
	if (page->format == FORMAT_TEXT) {
		write_text(page, follower, functions, most);
		return;
	}
	if (page->format == FORMAT_JSON) {
		jw_uint(page->json, "packets", follower->packets);
		jw_uint(page->json, "instructions", follower->instructions);
		jw_uint(page->json, "branches", follower->branches);
		jw_uint(page->json, "followed_branches", follower->followed_branches);
		write_missing(page, follower, SIZE_MAX);
	}
	write_rows(page, follower, functions, most);
}
