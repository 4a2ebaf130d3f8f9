/* The section of `report` that divides futex waits by what each futex is used as. */
#include "analyzer/modules/futex/futex.h"
#include "analyzer/render/sections.h"
#include "formats/output/sheet.h"

static void write_roles(const struct futex *futex, const struct profile *profile,
			struct sheet *sheet)
{
	struct wait_stats stats[ROLE_MIXED] = { 0 };

	vec_each(group, &profile->groups)
		if (group->key.type == LOCK_FUTEX && group_counts(group))
			stats_merge(&stats[futex_role_of(futex, group->key.lock) % ROLE_MIXED],
				    &group->stats);
	for (size_t i = 1; i <= ROLE_MIXED; i++) {
		struct wait_stats *role = &stats[i % ROLE_MIXED];
		struct value values[] = { value_text(futex_role_names[i]),
					  value_text(futex_role_names[i] ? futex_role_names[i]
									 : "unknown"),
					  value_count(role->count), value_duration(role->total_ns),
					  value_duration(role->max_ns) };

		if (role->count)
			sheet_row(sheet, values);
		stats_fini(role);
	}
	sheet_end(sheet);
}

static const struct column columns[] = {
	{ "role", NULL },	  { NULL, "futex used as" },
	{ "contended", "count" }, { "wait_total_ns", "total" },
	{ "wait_max_ns", "max" },
};

static void write_text(const void *state, const struct analysis *analysis, struct out *out)
{
	vec_each(group, &analysis->profile.groups) {
		if (group->key.type == LOCK_FUTEX && group_counts(group)) {
			out_char(out, '\n');
			write_roles(state, &analysis->profile,
				    sheet_text(out, columns, ARRAY_SIZE(columns)));
			return;
		}
	}
}

static void write_json(const void *state, const struct analysis *analysis, struct jw *json)
{
	write_roles(state, &analysis->profile,
		    sheet_json(json, "futex_roles", columns, ARRAY_SIZE(columns)));
}

const struct section futex_section = { &futex_module, write_text, write_json };
