#include "analyzer/render/html/long_waits.h"

#include "analyzer/modules/holders/single_waits.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/holders/hold_profile.h"
#include "analyzer/render/holders/words.h"

/* Twice as many are held between two prunings. */
#define BLAMED_WAITS_MAX 10000

struct blamed_wait {
	struct single_wait single;
	bool has_many_holders; /* they have one name, and the pass does not tell them apart */
};

struct group_floor {
	uint64_t ns;   /* a shorter wait is not among the hold group's longest */
	uint32_t kept; /* during a pruning */
};

struct wait_holders {
	VEC(struct blamed_wait) waits;
	VEC(struct group_floor) floors; /* by hold group */
	uint64_t floor_ns;		/* a shorter wait was dropped for want of room */
	size_t prune_at;
};

void long_waits_offer(struct long_waits *waits, const struct wait *wait)
{
	size_t at = waits->count;

	while (at && wait_is_longer(wait, &waits->items[at - 1]))
		at--;
	if (at == LONG_WAITS_MAX)
		return;
	waits->count = MIN(waits->count + 1, LONG_WAITS_MAX);
	memmove(waits->items + at + 1, waits->items + at, (waits->count - 1 - at) * sizeof(*wait));
	waits->items[at] = *wait;
}

static int longest_first(const void *a, const void *b)
{
	const struct wait *x = &((const struct blamed_wait *)a)->single.wait;
	const struct wait *y = &((const struct blamed_wait *)b)->single.wait;

	return wait_is_longer(y, x) - wait_is_longer(x, y);
}

static void prune(struct wait_holders *holders)
{
	struct group_floor *floors = holders->floors.items;
	size_t kept = 0;

	vec_sort(&holders->waits, longest_first);
	vec_each(blamed, &holders->waits)
		floors[blamed->single.wait.hold_group].kept = 0;
	vec_each(blamed, &holders->waits) {
		struct group_floor *floor = &floors[blamed->single.wait.hold_group];
		uint64_t ns = wait_length_ns(&blamed->single.wait);

		if (floor->kept == LONG_WAITS_MAX)
			continue;
		if (kept == BLAMED_WAITS_MAX) {
			holders->floor_ns = ns + 1;
			break;
		}
		if (++floor->kept == LONG_WAITS_MAX)
			floor->ns = ns + 1;
		holders->waits.items[kept++] = *blamed;
	}
	holders->waits.count = kept;
	holders->prune_at = 2 * MAX(kept, (size_t)LONG_WAITS_MAX);
}

static bool has_many_holders(const struct holder *holder, struct wait_holds rest)
{
	for (const struct hold_interval *interval; (interval = wait_holds_next(&rest));)
		if (interval->holder.id == holder->id && interval->holder.thread != holder->thread)
			return true;
	return false;
}

static void on_blamed(void *context, const struct wait *wait, const struct wait_holds *holds)
{
	struct wait_holders *holders = context;
	uint64_t ns = wait_length_ns(wait);

	if (ns < holders->floor_ns || wait->state != WAIT_COMPLETED)
		return;
	if (ns < vec_get(&holders->floors, wait->hold_group)->ns)
		return;

	struct blamed_wait *blamed = vec_add(&holders->waits);

	blamed->single = single_wait_of(wait, holds);
	blamed->has_many_holders = has_many_holders(&blamed->single.behind.holder, *holds);
	if (holders->waits.count >= holders->prune_at)
		prune(holders);
}

struct wait_holders *wait_holders_watch(struct pass *pass)
{
	struct wait_holders *holders = xcalloc(1, sizeof(*holders));

	blame_listen(pass_state(pass, &blame_module),
		     (struct blame_listener){ on_blamed, holders });
	return holders;
}

void wait_holders_free(struct wait_holders *holders)
{
	if (!holders)
		return;
	vec_fini(&holders->waits);
	vec_fini(&holders->floors);
	free(holders);
}

static const struct blamed_wait *find_blamed(const struct wait_holders *holders,
					     const struct wait *wait)
{
	vec_each(blamed, &holders->waits) {
		const struct wait *other = &blamed->single.wait;

		if (other->begin_ns == wait->begin_ns && other->end_ns == wait->end_ns &&
		    other->thread == wait->thread && other->lock == wait->lock)
			return blamed;
	}
	return NULL;
}

static char *holder_name(const struct profile *profile, const struct blamed_wait *blamed)
{
	const struct holder *holder = &blamed->single.behind.holder;

	if (holder->thread == NO_ID)
		return xstrdup(holder_cause_label(holder->evidence));

	char *one = blamed_label(profile, holder);
	char *name =
		xasprintf("%s%s", one, blamed->has_many_holders ? " and others of that name" : "");

	free(one);
	return name;
}

static void write_holder(const struct profile *profile, const struct blamed_wait *blamed,
			 bool in_full, struct html_page *page)
{
	const struct single_wait *single = &blamed->single;
	const struct holder *holder = &single->behind.holder;
	struct hold_profile holds = { 0 };

	jw_object(&page->json, "holder");
	html_take_text(page, "name", holder_name(profile, blamed));
	jw_uint(&page->json, "ns", sum_of_activities(single->held.activity_ns));
	if (holder->thread != NO_ID)
		html_take_text(page, "state", activities_label(single->held.activity_ns));
	if (holder->thread != NO_ID && in_full) {
		hold_profile_of_wait(&holds, profile, &single->wait, holder->thread);
		html_take_sentence(page, "doing", hold_profile_label(&holds));
		html_take_sentence(page, "stack",
				   callers_label(profile, &profile->stacks.items[holder->stack]));
		hold_profile_fini(&holds);
	}
	jw_end(&page->json);
}

void long_wait_to_page(const struct wait *wait, const struct wait_holders *holders,
		       const struct profile *profile, const struct time_axis *axis, bool in_full,
		       struct html_page *page, const char *key)
{
	const struct blamed_wait *blamed = find_blamed(holders, wait);
	const struct stack *stack = &profile->stacks.items[wait->stack];
	struct jw *json = &page->json;

	jw_object(json, key);
	jw_int(json, "begin", (int64_t)(wait->begin_ns - axis->first_ns));
	jw_uint(json, "ns", wait_length_ns(wait));
	jw_id(json, "cpu", wait->cpu);
	html_take_text(page, "task", thread_label(&profile->threads.items[wait->thread]));
	html_take_text(page, "lock", lock_label(profile, &profile->locks.items[wait->lock]));
	html_text(page, "caller", stack->caller);
	if (in_full)
		html_take_sentence(page, "stack", callers_label(profile, stack));
	if (blamed && blamed->single.behind.holder.evidence != HOLDER_UNKNOWN)
		write_holder(profile, blamed, in_full, page);
	else
		jw_null(json, "holder");
	jw_end(json);
	if (!blamed)
		notes_add(&page->omissions, "The holders of some single waits were not kept; "
					    "`plockan report --worst 20` has them.");
}
