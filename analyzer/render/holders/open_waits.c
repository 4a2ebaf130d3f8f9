/* The section of `report` on the waits that never ended, and on cycles among them. */
#include "analyzer/modules/holders/stuck.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/holders/wait_list.h"
#include "analyzer/render/holders/words.h"
#include "analyzer/render/sections.h"

#define WAITS_SHOWN 5
#define CYCLES_SHOWN 3
#define LINKS_SHOWN 8
#define INDENT 2

struct listing {
	const struct analysis *analysis;
	const struct profile *profile;
	const struct wait *waits;
	struct stuck stuck;
};

static struct listing listing_of(const struct analysis *analysis)
{
	struct listing listing = { analysis, &analysis->profile,
				   .waits = analysis->profile.open_waits.items };

	stuck_find(&listing.stuck, analysis_state(analysis, &blame_module), listing.profile);
	return listing;
}

static bool is_selected(const struct listing *listing, uint32_t index)
{
	return listing->profile->groups.items[listing->waits[index].group].selected;
}

struct cycle {
	size_t length;
	uint64_t lasted_ns;	   /* since the last of its waits began */
	uint64_t longest_ended_ns; /* of the completed waits for its locks */
	bool selected;
};

static struct cycle cycle_from(const struct listing *listing, uint32_t first)
{
	struct cycle cycle = { .lasted_ns = UINT64_MAX };
	uint32_t at = first;

	do {
		cycle.length++;
		cycle.lasted_ns = MIN(cycle.lasted_ns, wait_length_ns(&listing->waits[at]));
		cycle.longest_ended_ns = MAX(cycle.longest_ended_ns,
					     listing->stuck.waits.items[at].longest_ended_ns);
		cycle.selected |= is_selected(listing, at);
		at = listing->stuck.waits.items[at].next;
	} while (at != first);
	return cycle;
}

/* Last owners are often stale, so a busy and healthy machine shows young cycles by chance. */
static bool is_young(const struct cycle *cycle)
{
	return cycle->lasted_ns <= cycle->longest_ended_ns;
}

static void write_claim(const struct cycle *cycle, struct out *out)
{
	if (is_young(cycle))
		heading_line(
			out, "Cycle", STYLE_WARNING,
			"too young to tell a possible deadlock from chance: %s tasks seem to "
			"wait for each other, for the last %s, but waits of up to %s for these "
			"locks did end",
			as_count(cycle->length).text, as_duration(cycle->lasted_ns).text,
			as_duration(cycle->longest_ended_ns).text);
	else
		heading_line(out, "Cycle", STYLE_BAD,
			     "possible deadlock: %s tasks wait for each other, for the last %s",
			     as_count(cycle->length).text, as_duration(cycle->lasted_ns).text);
}

static void write_link(const struct listing *listing, uint32_t index, enum style style,
		       struct out *out)
{
	const struct profile *profile = listing->profile;
	const struct wait *wait = &listing->waits[index];
	const struct last_owner *owner = &listing->stuck.waits.items[index].owner;
	char *task = task_in_label(profile, wait->thread, wait->stack);
	char *lock = lock_label(profile, &profile->locks.items[wait->lock]);
	char *other = task_in_label(profile, owner->thread, owner->stack);

	heading_line(out, "", style, "%s waits for %s, last seen taken by %s", task, lock, other);
	free(task);
	free(lock);
	free(other);
}

static void write_cycles(const struct listing *listing, struct out *out)
{
	size_t count = 0;

	vec_each(first, &listing->stuck.cycles) {
		struct cycle cycle = cycle_from(listing, *first);
		uint32_t at = *first;

		if (!cycle.selected || ++count > CYCLES_SHOWN)
			continue;
		write_claim(&cycle, out);
		for (size_t i = 0; i < MIN(cycle.length, LINKS_SHOWN); i++) {
			write_link(listing, at, is_young(&cycle) ? STYLE_WARNING : STYLE_BAD, out);
			at = listing->stuck.waits.items[at].next;
		}
	}
	if (count > CYCLES_SHOWN)
		heading_line(out, "", STYLE_BAD, "and %s more; --format json lists all",
			     as_count(count - CYCLES_SHOWN).text);
}

/* Many waits for one lock have one owner, which is named under the first of them. */
static bool is_first_for_lock(const struct listing *listing, const uint32_t *shown, size_t count)
{
	for (size_t i = 0; i + 1 < count; i++)
		if (listing->waits[shown[i]].lock == listing->waits[shown[count - 1]].lock &&
		    listing->stuck.waits.items[shown[i]].owner.time_ns)
			return false;
	return true;
}

static void write_owner(const struct listing *listing, uint32_t index, struct sheet *sheet)
{
	const struct stuck_wait *waits = listing->stuck.waits.items, *wait = &waits[index];
	const struct profile *profile = listing->profile;
	const struct last_owner *root = wait->last == NO_ID ? NULL : &waits[wait->last].owner;
	const char *doing = activity_name(wait->activity);
	char *owner = task_in_label(profile, wait->owner.thread, wait->owner.stack);
	char *root_label = root && wait->last != index && root->time_ns
				   ? task_in_label(profile, root->thread, root->stack)
				   : NULL;

	sheet_detail(sheet, STYLE_DIM, 12, "%*slast seen taken at %s by %s%s%s%s%s", 10, "",
		     as_timestamp(wait->owner.time_ns).text, owner, doing ? ", now " : "",
		     doing ? doing : "", root_label ? "; the root is " : "",
		     root_label ? root_label : "");
	free(owner);
	free(root_label);
}

static void write_waits(const struct listing *listing, const uint32_t *shown, size_t count,
			struct out *out)
{
	struct sheet *sheet = wait_sheet_text(out, INDENT);

	for (size_t i = 0; i < count; i++) {
		struct single_wait single =
			single_wait_of(&listing->waits[shown[i]], &(struct wait_holds){ 0 });
		size_t from = i - MIN(i, WAITS_SHOWN);

		wait_sheet_row(sheet, listing->analysis, &single);
		if (listing->stuck.waits.items[shown[i]].owner.time_ns &&
		    is_first_for_lock(listing, shown + from, i - from + 1))
			write_owner(listing, shown[i], sheet);
	}
	sheet_end(sheet);
}

void open_waits_to_text(const struct analysis *analysis, uint64_t most, struct out *out)
{
	struct listing listing = listing_of(analysis);
	VEC(uint32_t) selected = { 0 };
	size_t unsure = 0;

	for (uint32_t i = 0; i < listing.stuck.waits.count; i++) {
		if (!is_selected(&listing, i))
			continue;
		vec_push(&selected, i);
		unsure += listing.waits[i].end_maybe_lost;
	}
	if (selected.count) {
		out_char(out, '\n');
		heading_line(out, "Open", STYLE_WARNING,
			     "%s wait%s had not ended when the capture stopped%s%s",
			     as_count(selected.count).text, plural(selected.count),
			     unsure ? ", or the end was lost" : "",
			     selected.count > most ? "; the longest:" : "");
		write_waits(&listing, selected.items, MIN(selected.count, most), out);
		write_cycles(&listing, out);
	}
	vec_fini(&selected);
	stuck_fini(&listing.stuck);
}

static void write_text(UNUSED const void *blame, const struct analysis *analysis, struct out *out)
{
	open_waits_to_text(analysis, WAITS_SHOWN, out);
}

static void owner_to_json(const struct listing *listing, uint32_t index, struct jw *json,
			  const char *key)
{
	const struct last_owner *owner =
		index == NO_ID ? NULL : &listing->stuck.waits.items[index].owner;

	if (!owner || !owner->time_ns) {
		jw_null(json, key);
		return;
	}
	jw_object(json, key);
	task_in_to_json(listing->profile, owner->thread, owner->stack, json);
	jw_uint(json, "time_ns", owner->time_ns);
	jw_bool(json, "shared", owner->shared);
	jw_string(json, "activity", activity_name(listing->stuck.waits.items[index].activity));
	jw_end(json);
}

static void wait_to_json(const struct listing *listing, uint32_t index, struct sheet *sheet,
			 struct jw *json)
{
	const struct profile *profile = listing->profile;
	const struct wait *wait = &listing->waits[index];
	struct single_wait single = single_wait_of(wait, &(struct wait_holds){ 0 });

	wait_sheet_row(sheet, listing->analysis, &single);
	jw_bool(json, "end_maybe_lost", wait->end_maybe_lost);
	stack_to_json(profile, &profile->stacks.items[wait->stack], json, "frames");
	owner_to_json(listing, index, json, "last_taker");
	owner_to_json(listing, listing->stuck.waits.items[index].last, json, "root_taker");
}

static void cycle_to_json(const struct listing *listing, uint32_t at, struct jw *json)
{
	struct cycle cycle = cycle_from(listing, at);

	if (!cycle.selected)
		return;
	jw_object(json, NULL);
	jw_uint(json, "lasted_ns", cycle.lasted_ns);
	jw_bool(json, "young", is_young(&cycle));

	struct sheet *sheet = wait_sheet_json(json, "waits");

	for (size_t i = 0; i < cycle.length; i++, at = listing->stuck.waits.items[at].next)
		wait_to_json(listing, at, sheet, json);
	sheet_end(sheet);
	jw_end(json);
}

static void write_json(UNUSED const void *blame, const struct analysis *analysis, struct jw *json)
{
	struct listing listing = listing_of(analysis);
	struct sheet *sheet = wait_sheet_json(json, "open_waits");

	for (uint32_t i = 0; i < listing.stuck.waits.count; i++)
		if (is_selected(&listing, i))
			wait_to_json(&listing, i, sheet, json);
	sheet_end(sheet);
	jw_array(json, "cycles");
	vec_each(first, &listing.stuck.cycles)
		cycle_to_json(&listing, *first, json);
	jw_end(json);
	stuck_fini(&listing.stuck);
}

const struct section open_waits_section = { &blame_module, write_text, write_json };
