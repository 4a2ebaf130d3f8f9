#include "analyzer/naming/matches.h"

#include <fnmatch.h>

/* The lock tracepoints came with it. An older release that has them is a vendor's mixture. */
#define FIRST_TRACED_VERSION 5019

/* More than any real stack has between the tracepoint and the last frame of a pattern. */
#define FRAMES_SEARCHED_MAX 256

struct matcher {
	const struct functions *functions;
	const struct rules *rules;

	/* For each function, the patterns whose first step it fits: a run in `pattern_ids`. */
	uint32_t *run_starts;
	VEC(uint32_t) pattern_ids;
};

/* All that a match depends on. */
struct question {
	uint32_t stack;
	uint32_t type;	  /* enum lock_type, of the wait */
	uint32_t version; /* of the kernel, or 0 */
	uint32_t is_dynamic;
};

/* The frames of a stack that can tell which lock it waited for. */
struct search {
	const struct matcher *matcher;
	const struct question *question;
	const struct stack *stack;
	uint32_t first, end; /* where a pattern can start */
	uint32_t limit;	     /* and how far it can reach */
	enum lock_type type; /* see match.type */
};

static void add_patterns_of(struct matcher *matcher, const char *function)
{
	const struct rules *rules = matcher->rules;
	const struct indexed_name *exact;
	size_t count = name_index_find(&rules->exact_firsts, function, &exact);

	for (size_t i = 0; i < count; i++)
		vec_push(&matcher->pattern_ids, exact[i].id);
	vec_each(entry, &rules->wildcard_firsts.entries)
		if (!fnmatch(entry->name, function, 0))
			vec_push(&matcher->pattern_ids, entry->id);
}

static void matcher_init(struct matcher *matcher, const struct functions *functions,
			 const struct rules *rules)
{
	*matcher = (struct matcher){ .functions = functions, .rules = rules };
	matcher->run_starts = xcalloc(functions->all.count + 1, sizeof(*matcher->run_starts));
	vec_reserve(&matcher->pattern_ids, functions->all.count);
	for (size_t id = 0; id < functions->all.count; id++) {
		if (functions->all.items[id].stable)
			add_patterns_of(matcher, functions->all.items[id].stable);
		matcher->run_starts[id + 1] = matcher->pattern_ids.count;
	}
}

static void matcher_fini(struct matcher *matcher)
{
	free(matcher->run_starts);
	vec_fini(&matcher->pattern_ids);
}

static const struct function *function_in(const struct search *search, uint32_t depth)
{
	return function_at(search->matcher->functions, search->stack, depth);
}

static const struct frame *frame_in(const struct search *search, uint32_t depth)
{
	return stack_frame(search->matcher->functions->profile, search->stack, depth);
}

static bool step_fits(const struct search *search, const struct step *step, uint32_t depth)
{
	const char *name = function_in(search, depth)->stable;

	for (const struct alternative *each = step->alternatives; name && each; each = each->next)
		if (!fnmatch(each->glob, name, 0))
			return true;
	return false;
}

/*
 * Whether the later steps fit the frames beyond `depth`, which fits the first. Inlined frames are
 * passed over, so that a pattern means the same with debug information as without.
 */
static bool callers_fit(const struct search *search, const struct step *step, uint32_t depth)
{
	while (step->caller) {
		if (++depth >= search->limit)
			return false;
		if (step_fits(search, step->caller, depth))
			step = step->caller;
		else if (!frame_in(search, depth)->inlined && !step_fits(search, step, depth))
			return false;
	}
	return true;
}

static bool pattern_fits(const struct search *search, const struct pattern *pattern, uint32_t depth)
{
	const struct question *question = search->question;
	const struct known_lock *lock = rules_lock(search->matcher->rules, pattern->lock);

	if (lock->key.type != search->type && lock->key.type != question->type)
		return false;
	if (lock->is_global && question->is_dynamic)
		return false;
	if (question->version &&
	    (question->version < pattern->since || question->version >= pattern->before))
		return false;

	/* Of itself, a primitive takes only raw spinlocks; a wait that sleeps is its caller's. */
	if (question->type != LOCK_SPINLOCK && pattern->length == 1 &&
	    function_in(search, depth)->implements != LOCK_UNKNOWN)
		return false;
	return callers_fit(search, pattern->first, depth);
}

int match_find(const struct match *match, uint32_t known_lock)
{
	for (int i = 0; i < match->count; i++)
		if (match->candidates[i] == known_lock)
			return i;
	return -1;
}

static void add_candidate(struct match *match, const struct rules *rules, uint32_t lock)
{
	if (match_find(match, lock) >= 0)
		return;
	if (match->count == CANDIDATES_MAX ||
	    !strcmp(rules_lock(rules, lock)->key.name, RULES_OTHER_LOCK))
		match->open = true;
	else
		match->candidates[match->count++] = lock;
}

/* A user's pattern beats a built-in one, then an inner frame an outer, then a long one a short. */
static uint64_t rank_of(const struct pattern *pattern, uint32_t depth)
{
	return (uint64_t)pattern->by_user << 48 | (uint64_t)(UINT32_MAX - depth) << 8 |
	       pattern->length;
}

typedef void pattern_visitor(const struct search *search, const struct pattern *pattern,
			     uint32_t depth, struct match *match, uint64_t *best_rank);

static void keep_if_best(const struct search *search, const struct pattern *pattern, uint32_t depth,
			 struct match *match, uint64_t *best_rank)
{
	const struct frame *frame = frame_in(search, depth);
	uint64_t rank = rank_of(pattern, depth);

	if (rank < *best_rank)
		return;
	if (rank > *best_rank) {
		*best_rank = rank;
		match->count = 0;
		match->open = false;
		match->by_user = pattern->by_user;
		match->site = (struct call_site){ frame->function, frame->offset };
	}
	add_candidate(match, search->matcher->rules, pattern->lock);
}

/* A wrapper says which lock it is, and the function that called the wrapper says whose. */
static void note_instance(const struct search *search UNUSED, const struct pattern *pattern,
			  uint32_t depth UNUSED, struct match *match, uint64_t *best_rank UNUSED)
{
	int place = match_find(match, pattern->lock);

	if (place >= 0)
		match->instances[place] |= pattern->instance;
}

static void visit_fitting(const struct search *search, pattern_visitor *visit, struct match *match)
{
	const struct matcher *matcher = search->matcher;
	uint64_t best_rank = 0;

	for (uint32_t depth = search->first; depth < search->end; depth++) {
		const uint32_t *run = &matcher->run_starts[function_id_at(matcher->functions,
									  search->stack, depth)];

		for (uint32_t i = run[0]; i < run[1]; i++) {
			const struct pattern *pattern =
				&matcher->rules->patterns.items[matcher->pattern_ids.items[i]];

			if (pattern_fits(search, pattern, depth))
				visit(search, pattern, depth, match, &best_rank);
		}
	}
}

/*
 * Ends the search at the first real function that is no part of locking. A spinning wait inside
 * another lock's primitive is for a lock of that primitive's, whatever its caller wanted.
 */
static void bound_search(struct search *search, struct match *match)
{
	for (search->end = search->first; search->end < search->limit;) {
		const struct function *function = function_in(search, search->end);
		const struct frame *frame = frame_in(search, search->end);

		if (!frame->function || frame->user != (search->type == LOCK_FUTEX))
			break;
		search->end++;
		if (search->type == LOCK_SPINLOCK && function->implements > LOCK_SPINLOCK) {
			while (frame->inlined && search->end < search->limit &&
			       (frame = frame_in(search, search->end))->function)
				search->end++;
			break;
		}
		if (!frame->inlined &&
		    (function->role == FRAME_ORDINARY || function->role == FRAME_ENTRY)) {
			match->stands_alone = true;
			break;
		}
	}
}

/* On PREEMPT_RT every sleeping wait is for an rt_mutex, and the frames say what is built on it. */
static enum lock_type type_built_on_rt_mutex(const struct search *search)
{
	for (uint32_t depth = search->first; depth < search->end; depth++) {
		const struct function *function = function_in(search, depth);

		if (function->implements == LOCK_RT_MUTEX &&
		    !strncmp(function->base, "rt_spin_", 8))
			return LOCK_SPINLOCK;
		if (function->implements != LOCK_RT_MUTEX && function->implements != LOCK_UNKNOWN)
			return function->implements;
	}

	/* down_read and the like may leave no frame, but rt_read_lock and the like always do. */
	for (uint32_t depth = search->first; depth < search->end; depth++)
		if (strstr(function_in(search, depth)->base, "rwbase_"))
			return LOCK_RWSEM;
	return LOCK_MUTEX;
}

static struct match answer(const struct matcher *matcher, const struct question *question)
{
	const struct profile *profile = matcher->functions->profile;
	struct search search = { .matcher = matcher,
				 .question = question,
				 .stack = &profile->stacks.items[question->stack],
				 .type = question->type };
	struct match match = { 0 };

	if (question->type == LOCK_FUTEX && search.stack->caller)
		search.first = search.stack->caller_depth;
	search.limit = MIN(search.stack->depth, search.first + FRAMES_SEARCHED_MAX);
	bound_search(&search, &match);
	if (question->type == LOCK_RT_MUTEX && search.end) {
		search.type = type_built_on_rt_mutex(&search);
		match.stands_alone &= search.type != LOCK_RWSEM && search.type != LOCK_RWLOCK;
	}
	match.type = search.type;
	visit_fitting(&search, keep_if_best, &match);
	visit_fitting(&search, note_instance, &match);
	return match;
}

static uint32_t *find_versions(const struct profile *profile)
{
	uint32_t *versions = xcalloc(profile->recordings.count, sizeof(*versions));

	for (size_t i = 0; i < profile->recordings.count; i++) {
		uint32_t version = profile->ignores_kernel_versions
					   ? 0
					   : kernel_version(profile->recordings.items[i].kernel);

		versions[i] = version >= FIRST_TRACED_VERSION ? version : 0;
	}
	return versions;
}

void matches_init(struct matches *matches, const struct functions *functions,
		  const struct rules *rules)
{
	const struct profile *profile = functions->profile;
	TABLE(struct { struct question key; }) questions = { 0 };
	uint32_t *versions = find_versions(profile);
	struct matcher matcher;

	*matches = (struct matches){ .of_group = xcalloc(profile->groups.count, sizeof(uint32_t)) };
	matcher_init(&matcher, functions, rules);
	for (size_t i = 0; i < profile->groups.count; i++) {
		const struct group_key *group = &profile->groups.items[i].key;
		const struct lock *lock = &profile->locks.items[group->lock];
		struct question question = { group->stack, group->type, versions[lock->recording],
					     lock->facts.is_dynamic };

		matches->of_group[i] = table_id(&questions, &question);
		if (matches->of_group[i] == matches->all.count)
			vec_push(&matches->all, answer(&matcher, &question));
	}
	matcher_fini(&matcher);
	table_fini(&questions);
	free(versions);
}

void matches_fini(struct matches *matches)
{
	vec_fini(&matches->all);
	free(matches->of_group);
}
