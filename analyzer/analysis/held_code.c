#include "analyzer/analysis/held_code.h"

#include "decoders/aux_target.h"

struct span_list {
	struct etm_span *items;
	size_t count, capacity;
};

struct held_code {
	const struct etm_sideband *sideband;
	VEC(struct span_list) lists;
};

static void *create(struct pass *pass, UNUSED const void *config, struct error *err)
{
	struct held_code held = { .sideband = pass_add(pass, &etm_sideband_module, NULL, err) };

	pass->follows_code = true;
	return held.sideband ? xmemdup(&held, sizeof(held)) : NULL;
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
	free(held);
}

static const struct module held_code_module = {
	.name = "held-code",
	.create = create,
	.destroy = destroy,
};

int held_code_watch(struct pass *pass, struct error *err)
{
	return !aux_event(pass->meta) || pass_add(pass, &held_code_module, NULL, err) ? 0 : -1;
}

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
