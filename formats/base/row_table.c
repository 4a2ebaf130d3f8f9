#include "formats/base/row_table.h"

void row_table_fini(struct row_table *table)
{
	vec_each(page, &table->pages)
		spill_drop(table->spill, *page);
	vec_fini(&table->pages);
	free(table->last_page);
}

void row_table_turn_page(struct row_table *table)
{
	if (table->last_page)
		vec_push(&table->pages,
			 spill_put(table->spill, table->last_page, ROW_PAGE_SIZE - table->room));
	else
		table->last_page = xmalloc(ROW_PAGE_SIZE);
	table->room = ROW_PAGE_SIZE;
}

void row_scan_fini(struct row_scan *scan)
{
	free(scan->buffer);
}

bool row_scan_turn_page(struct row_scan *scan, bool backwards)
{
	size_t index = backwards ? scan->table->pages.count - scan->pages_read : scan->pages_read;
	const struct row_table *table = scan->table;
	struct spilled page = { .memory = table->last_page, .size = ROW_PAGE_SIZE - table->room };

	if (!table->last_page || scan->pages_read > table->pages.count)
		return false;
	if (index < table->pages.count)
		page = table->pages.items[index];
	scan->pages_read++;
	if (!page.memory) {
		scan->buffer = scan->buffer ? scan->buffer : xmalloc(ROW_PAGE_SIZE);
		spill_get(table->spill, page, scan->buffer);
	}
	scan->at = page.memory ? page.memory : scan->buffer;
	scan->end = scan->at + page.size;
	return true;
}
