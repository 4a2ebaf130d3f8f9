/* The section of `report` that gives estimated counts, where only a sample of events was recorded.
 */
#include "analyzer/modules/contention/estimates.h"

#include "analyzer/engine/waits.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/sections.h"

#define ROWS_SHOWN 20

struct estimated_row {
	struct estimated_key {
		uint64_t address;
		const char *caller;
	} key;
	uint64_t samples, waits;
};

static int most_first(const void *a, const void *b)
{
	const struct estimated_row *x = a, *y = b;

	if (x->waits != y->waits)
		return COMPARE(y->waits, x->waits);
	if (x->key.address != y->key.address)
		return COMPARE(x->key.address, y->key.address);
	return strcmp(x->key.caller ? x->key.caller : "", y->key.caller ? y->key.caller : "");
}

static void write_row(const struct analysis *analysis, const struct estimated_row *row,
		      struct sheet *sheet)
{
	uint32_t id = waits_find_lock(analysis->waits, row->key.address, NO_ID);
	const struct lock *lock = id == NO_ID ? NULL : &analysis->profile.locks.items[id];
	char *name = lock && lock->name.name ? lock_label(&analysis->profile, lock) : NULL;

	sheet_row(sheet, (struct value[]){ value_count(row->waits), value_count(row->samples),
					   value_text(lock ? lock_type_name(lock->type) : NULL),
					   value_address(row->key.address), value_text(name),
					   value_text(row->key.caller) });
	free(name);
}

static void write_rows(const struct estimates *estimates, const struct analysis *analysis,
		       size_t most, struct sheet *sheet)
{
	TABLE(struct estimated_row) rows = { 0 };

	vec_each(estimate, &estimates->all) {
		struct estimated_key key = {
			estimate->key.address,
			analysis->profile.stacks.items[estimate->key.stack].caller
		};
		struct estimated_row *row = table_get(&rows, &key);

		row->samples += estimate->samples;
		row->waits = add_saturating(row->waits, estimate->waits);
	}
	vec_sort(&rows, most_first);
	for (size_t i = 0; i < MIN(rows.count, most); i++)
		write_row(analysis, &rows.items[i], sheet);
	sheet_end(sheet);
	table_fini(&rows);
}

static const struct column columns[] = {
	{ "estimated_waits", "about" }, { "samples", "samples" }, { "type", "type" },
	{ "address", "address" },	{ "name", "lock" },	  { "caller", "caller" },
};

static void write_text(const void *state, const struct analysis *analysis, struct out *out)
{
	if (!((const struct estimates *)state)->all.count)
		return;
	out_char(out, '\n');
	out_paragraph(out, STYLE_BOLD, 0, "Estimated numbers of waits, before any filter");
	write_rows(state, analysis, ROWS_SHOWN, sheet_text(out, columns, ARRAY_SIZE(columns)));
}

static void write_json(const void *state, const struct analysis *analysis, struct jw *json)
{
	write_rows(state, analysis, SIZE_MAX,
		   sheet_json(json, "estimates", columns, ARRAY_SIZE(columns)));
}

const struct section estimates_section = { &estimates_module, write_text, write_json };
