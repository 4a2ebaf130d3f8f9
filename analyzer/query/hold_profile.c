#include "analyzer/query/hold_profile.h"

#include "analyzer/model/frame_roles.h"

/* Samples are many and their stacks few, so each stack is read once. */
struct hold_site {
	struct hold_site_key {
		uint32_t stack, asleep;
	} key;
	uint32_t function; /* plus one */
};

static bool is_scheduler(const char *function)
{
	return strstr(function, "schedule") || !strcmp(function, "context_switch");
}

/* Where a CPU sample hit, or what called the scheduler. */
static const char *function_of(const struct profile *profile, const struct hold_sample *sample)
{
	const struct stack *stack = &profile->stacks.items[sample->stack];

	for (size_t depth = 0; depth < stack->depth; depth++) {
		const char *function = stack_frame(profile, stack, depth)->function;

		if (!function || !sample->asleep ||
		    !(is_scheduler(function) || frame_role_of(function) == FRAME_TRACING))
			return function;
	}
	return NULL;
}

void hold_profile_add(struct hold_profile *holds, const struct profile *profile,
		      const struct hold_sample *sample, uint64_t ns)
{
	struct hold_site_key site_key = { sample->stack, sample->asleep };
	struct hold_site *site = table_get(&holds->sites, &site_key);

	if (!site->function) {
		struct hold_function_key key = { function_of(profile, sample), sample->asleep };

		site->function = table_id(&holds->functions, &key) + 1;
	}

	struct hold_function *function = &holds->functions.items[site->function - 1];

	function->ns = add_saturating(function->ns, ns);
	holds->total_ns = add_saturating(holds->total_ns, ns);
	if (ns > function->longest_ns) {
		function->longest_ns = ns;
		function->stack = sample->stack;
	}
}

static int most_first(const void *a, const void *b)
{
	const struct hold_function *x = a, *y = b;

	return x->ns != y->ns ? COMPARE(y->ns, x->ns) : COMPARE(x->stack, y->stack);
}

void hold_profile_sort(struct hold_profile *holds)
{
	vec_sort(&holds->functions, most_first);
}

bool *selected_locks(const struct profile *profile)
{
	bool *selected = xcalloc(profile->locks.count, sizeof(bool));

	vec_each(group, &profile->groups)
		selected[group->key.lock] |= group_counts(group);
	return selected;
}

void hold_profile_of_selection(struct hold_profile *holds, const struct profile *profile,
			       const struct time_windows *windows)
{
	bool *selected = selected_locks(profile);

	vec_each(sample, &profile->hold_samples)
		if (hold_sample_is_selected(sample, selected, windows))
			hold_profile_add(holds, profile, sample, sample->ns);
	hold_profile_sort(holds);
	free(selected);
}

void hold_profile_of_wait(struct hold_profile *holds, const struct profile *profile,
			  const struct wait *wait, uint32_t holder)
{
	const struct thread *threads = profile->threads.items;

	vec_each(sample, &profile->hold_samples) {
		uint64_t ns = elapsed(MAX(sample->time_ns, wait->begin_ns),
				      MIN(sample->time_ns + sample->ns, wait->end_ns));

		if (ns && sample->lock == wait->lock &&
		    threads[sample->thread].instance == threads[holder].instance)
			hold_profile_add(holds, profile, sample, ns);
	}
	hold_profile_sort(holds);
}

void hold_profile_fini(struct hold_profile *holds)
{
	table_fini(&holds->functions);
	table_fini(&holds->sites);
}
