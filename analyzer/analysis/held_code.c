#include "analyzer/analysis/held_code.h"

#include "decoders/aux_target.h"

struct span_list {
	struct etm_span *items;
	size_t count, capacity;
};

struct longest_wait {
	struct longest_wait_key {
		uint32_t hold_group, instance;
	} key;
	struct single_wait single;
};

struct held_code {
	const struct etm_sideband *sideband;
	TABLE(struct longest_wait) longest;
	VEC(struct span_list) lists;
};

static void on_blamed(void *state, const struct wait *wait, const struct wait_holds *holds)
{
	struct held_code *held = state;
	struct longest_wait_key key = { .hold_group = wait->hold_group };
	struct single_wait single, *longest;

	if (wait->state != WAIT_COMPLETED)
		return;
	single = single_wait_of(wait, holds);
	if (single.behind.holder.thread == NO_ID)
		return;
	key.instance = single.behind.instance;
	longest = &table_get(&held->longest, &key)->single;
	if (wait_length_ns(wait) >= wait_length_ns(&longest->wait))
		*longest = single;
}

static void *create(struct pass *pass, UNUSED const void *query, struct error *err)
{
	const struct etm_sideband *sideband = pass_add(pass, &etm_sideband_module, NULL, err);
	struct blame *blame = pass_state(pass, &blame_module);
	struct held_code *held;

	if (!sideband)
		return NULL;
	held = xcalloc(1, sizeof(*held));
	held->sideband = sideband;
	pass->follows_code = true;
	if (blame)
		blame_listen(blame, (struct blame_listener){ on_blamed, held });
	return held;
}

static void destroy(void *state)
{
	struct held_code *held = state;

	vec_each(list, &held->lists) {
		vec_each(span, list)
			etm_span_fini(span);
		vec_fini(list);
	}
	vec_fini(&held->lists);
	table_fini(&held->longest);
	free(held);
}

static bool wanted(const struct pass *pass, const struct query *query)
{
	return query->holders && aux_event(pass->meta);
}

const struct module held_code_module = {
	.name = "held-code",
	.create = create,
	.destroy = destroy,
	.wanted = wanted,
};

/* 0 if there is none. The idle tasks cannot be told apart by their tid, so they count as none. */
static int32_t holder_tid(const struct pass *pass, const struct single_wait *single)
{
	uint32_t thread = single->behind.holder.thread;

	if (thread == NO_ID || single->hold_begin_ns == single->hold_end_ns)
		return 0;
	return MAX(threads_get(&pass->threads, thread)->tid, 0);
}

void held_code_find(struct pass *pass, struct single_waits *waits)
{
	struct held_code *held = pass_state(pass, &held_code_module);
	const struct etm_span *next;
	struct span_list *spans;
	struct error err;

	if (!held || !held->sideband->trace.is_readable)
		return;
	spans = vec_add(&held->lists);
	vec_each(single, waits)
		if (holder_tid(pass, single))
			vec_push(spans,
				 (struct etm_span){ holder_tid(pass, single), single->hold_begin_ns,
						    .end_ns = single->hold_end_ns });
	if (!spans->count)
		return;
	if (etm_functions_between(held->sideband, spans->items, spans->count, &err)) {
		notes_add(&pass->warnings, "%s: the trace cannot say what the holders ran: %s",
			  pass->meta->name, err.message);
		return;
	}
	pass_warnings(pass); /* of the files that were looked for */
	next = spans->items;
	vec_each(single, waits)
		if (holder_tid(pass, single))
			single->ran = next++;
}

const struct etm_span *held_code_of_longest(struct pass *pass, const struct profile *profile,
					    const char *class, uint32_t instance)
{
	const struct held_code *held = pass_state(pass, &held_code_module);
	struct single_wait found = { .behind.holder.thread = NO_ID };

	if (!held)
		return NULL;
	vec_each(longest, &held->longest) {
		const struct wait *wait = &longest->single.wait;

		if (longest->key.instance == instance &&
		    profile->groups.items[wait->group].selected &&
		    !strcmp(profile->locks.items[wait->lock].name.class, class) &&
		    wait_length_ns(wait) >= wait_length_ns(&found.wait))
			found = longest->single;
	}
	held_code_find(pass, &(struct single_waits){ &found, 1, 1 });
	return found.ran;
}
