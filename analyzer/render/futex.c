#include "analyzer/render/futex.h"

#include "analyzer/modules/futex/futex.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/sections.h"
#include "formats/output/sheet.h"

struct tally {
	uint64_t count, ns;
};

static void tally_add(struct tally *tally, const struct wait_group *group)
{
	tally->count = add_saturating(tally->count, group->stats.count);
	tally->ns = add_saturating(tally->ns, group->stats.total_ns);
}

void futex_notes_to_text(const struct profile *profile, struct out *out)
{
	struct tally idle = { 0 }, unknown = { 0 };

	vec_each(group, &profile->groups) {
		if (group->set_aside && group->key.state == WAIT_COMPLETED)
			tally_add(&idle, group);
		else if (group_counts(group) &&
			 lock_role_is_unknown(&profile->locks.items[group->key.lock]))
			tally_add(&unknown, group);
	}
	if (idle.count || unknown.count)
		out_char(out, '\n');
	if (idle.count)
		heading_line(out, "Idle", STYLE_PLAIN,
			     "%s in %s wait%s set aside as not contention; see --by role",
			     as_duration(idle.ns).text, as_count(idle.count).text,
			     plural(idle.count));
	if (unknown.count)
		heading_line(out, "Unknown", STYLE_PLAIN,
			     "%s in %s futex wait%s of unknown role, which may be idle threads; "
			     "see plockan-futex(7)",
			     as_duration(unknown.ns).text, as_count(unknown.count).text,
			     plural(unknown.count));
}

static void write_json(UNUSED const void *state, const struct analysis *analysis, struct jw *json)
{
	static const struct column columns[] = {
		{ "role", NULL },
		{ "contended", NULL },
		{ "wait_total_ns", NULL },
		{ "wait_max_ns", NULL },
	};
	const struct profile *profile = &analysis->profile;
	struct sheet *sheet = sheet_json(json, "futex_roles", columns, ARRAY_SIZE(columns));
	struct wait_stats stats[ROLE_COUNT] = { 0 };

	vec_each(group, &profile->groups)
		if (group->key.type == LOCK_FUTEX && group_counts(group))
			stats_merge(&stats[lock_role(&profile->locks.items[group->key.lock])],
				    &group->stats);
	/* ROLE_UNKNOWN comes last. */
	for (size_t i = 1; i <= ROLE_COUNT; i++) {
		struct wait_stats *role = &stats[i % ROLE_COUNT];
		struct value values[] = { value_text(futex_role_name(i % ROLE_COUNT)),
					  value_count(role->count), value_duration(role->total_ns),
					  value_duration(role->max_ns) };

		if (role->count)
			sheet_row(sheet, values);
		stats_fini(role);
	}
	sheet_end(sheet);
}

const struct section futex_section = { .module = &futex_module, .write_json = write_json };
