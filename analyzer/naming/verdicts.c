#include "analyzer/naming/verdicts.h"

#include "analyzer/naming/parts.h"

#define DISSENT_ONE_IN 100
#define SMALLEST_PAGE 4096

struct weight {
	uint64_t count, ns;
};

/* The weight of the matches that name a known lock itself, and of those that name a kind of it. */
struct support {
	struct weight direct, through_kinds;
	bool is_listed;
};

/* Some waits say that a lock is this process's or CPU's; NO_ID if they say that it is several's. */
struct preference {
	struct preference_key {
		uint32_t lock, value;
	} key;
	struct weight weight;
};

/* The waits for a lock at one call site, however the query has grouped them. */
struct site_waits {
	struct call_site key;
	uint32_t value; /* that they all have, or NO_ID */
	struct weight weight;
};

struct vote {
	const struct profile *profile;
	const struct rules *rules;
	struct matches *matches;

	/* The groups of lock i are group_ids[starts[i]] up to group_ids[starts[i + 1]]. */
	uint32_t *starts, *group_ids;

	/* For the lock in hand; `supports` is zeroed again after each. */
	struct support *supports;
	VEC(uint32_t) listed;

	TABLE(struct preference) preferences;
};

static void weight_add(struct weight *sum, struct weight more)
{
	sum->count = add_saturating(sum->count, more.count);
	sum->ns = add_saturating(sum->ns, more.ns);
}

static struct weight weight_of(const struct wait_group *group)
{
	return (struct weight){ MAX(group->stats.count, 1), group->stats.total_ns };
}

static bool carries(struct weight part, struct weight all)
{
	return elapsed(part.count, all.count) <= all.count / DISSENT_ONE_IN &&
	       elapsed(part.ns, all.ns) <= all.ns / DISSENT_ONE_IN;
}

/* The lock that a group's match is about; NO_ID for a wait_lock at the address of its own lock. */
static uint32_t subject_of(const struct profile *profile, const struct wait_group *group)
{
	const struct lock *lock = &profile->locks.items[group->key.lock];

	if (group->key.type == LOCK_SPINLOCK &&
	    (lock->type == LOCK_RT_MUTEX || lock->type == LOCK_SEMAPHORE))
		return NO_ID;
	return is_second_address(lock) ? lock->name.part_of : group->key.lock;
}

static void sort_groups_by_lock(struct vote *vote)
{
	const struct profile *profile = vote->profile;
	uint32_t *ends = vote->starts = xcalloc(profile->locks.count + 1, sizeof(*ends));
	uint32_t subject;

	vote->group_ids = xcalloc(profile->groups.count, sizeof(*vote->group_ids));
	vec_each(group, &profile->groups)
		if ((subject = subject_of(profile, group)) != NO_ID)
			ends[subject]++;
	for (size_t i = 0; i < profile->locks.count; i++)
		ends[i + 1] += ends[i];
	for (size_t i = profile->groups.count; i--;)
		if ((subject = subject_of(profile, &profile->groups.items[i])) != NO_ID)
			vote->group_ids[--ends[subject]] = i;
}

#define each_group_of(at, vote, lock)                                                              \
	/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */                             \
	for (uint32_t at = (vote)->starts[lock]; (at) < (vote)->starts[(lock) + 1]; (at)++)

static const struct wait_group *group_at(const struct vote *vote, uint32_t at)
{
	return &vote->profile->groups.items[vote->group_ids[at]];
}

static struct match *match_at(const struct vote *vote, uint32_t at)
{
	return &vote->matches->all.items[vote->matches->of_group[vote->group_ids[at]]];
}

static uint32_t parent_of(const struct vote *vote, uint32_t known_lock)
{
	return rules_lock(vote->rules, known_lock)->parent;
}

static struct support *support_of(struct vote *vote, uint32_t known_lock)
{
	struct support *support = &vote->supports[known_lock];

	if (!support->is_listed)
		vec_push(&vote->listed, known_lock);
	support->is_listed = true;
	return support;
}

/* A match counts once for a general lock, however many of its kinds it names. */
static void add_support(struct vote *vote, const struct match *match, struct weight weight)
{
	for (int i = 0; i < match->count; i++) {
		uint32_t parent = parent_of(vote, match->candidates[i]);
		bool is_counted = false;

		if (parent != NO_ID && match_find(match, parent) >= 0)
			continue;
		weight_add(&support_of(vote, match->candidates[i])->direct, weight);
		for (int j = 0; j < i; j++)
			is_counted |= parent_of(vote, match->candidates[j]) == parent;
		if (parent != NO_ID && !is_counted)
			weight_add(&support_of(vote, parent)->through_kinds, weight);
	}
}

/* The weight of the matches that allow a known lock. */
static struct weight allowance_of(const struct vote *vote, uint32_t known_lock)
{
	uint32_t parent = parent_of(vote, known_lock);
	struct weight sum = vote->supports[known_lock].direct;

	weight_add(&sum, parent != NO_ID ? vote->supports[parent].direct
					 : vote->supports[known_lock].through_kinds);
	return sum;
}

/* Of the listed locks with this parent, the one that most matches allow; NO_ID if it is a tie. */
static uint32_t leader_under(const struct vote *vote, uint32_t parent, struct weight all)
{
	uint32_t leader = NO_ID;
	uint64_t most = 0;

	vec_each(id, &vote->listed) {
		uint64_t count = allowance_of(vote, *id).count;

		if (parent_of(vote, *id) != parent || count < most)
			continue;
		leader = count > most ? *id : NO_ID;
		most = count;
	}
	return leader != NO_ID && carries(allowance_of(vote, leader), all) ? leader : NO_ID;
}

static void identify(struct vote *vote, uint32_t lock, struct verdict *verdict)
{
	struct weight all = { 0 };

	verdict->by_user = false;
	each_group_of(at, vote, lock)
		verdict->by_user |= match_at(vote, at)->by_user;
	each_group_of(at, vote, lock) {
		const struct match *match = match_at(vote, at);

		if (match->count && !match->open && match->by_user == verdict->by_user) {
			weight_add(&all, weight_of(group_at(vote, at)));
			add_support(vote, match, weight_of(group_at(vote, at)));
		}
	}
	verdict->lock = leader_under(vote, NO_ID, all);
	if (verdict->lock != NO_ID) {
		uint32_t kind = leader_under(vote, verdict->lock, all);

		verdict->lock = kind != NO_ID ? kind : verdict->lock;
	}
	vec_each(id, &vote->listed)
		vote->supports[*id] = (struct support){ 0 };
	vote->listed.count = 0;
}

static bool has_mixed_types(const struct vote *vote, uint32_t lock)
{
	struct weight all = { 0 }, alike = { 0 };

	each_group_of(at, vote, lock) {
		const struct wait_group *group = group_at(vote, at);

		weight_add(&all, weight_of(group));
		if (group->key.type == LOCK_UNKNOWN ||
		    group->key.type == vote->profile->locks.items[group->key.lock].type)
			weight_add(&alike, weight_of(group));
	}
	return !carries(alike, all);
}

/* A call instruction, and the known lock that it was seen to take. */
struct lesson {
	struct lesson_key {
		struct call_site site;
		uint32_t recording, type;
	} key;
	uint32_t lock; /* NO_ID if it took more than one */
	bool is_set;
};

typedef TABLE(struct lesson) lesson_table;

static struct lesson_key lesson_key_of(const struct vote *vote, uint32_t lock,
				       const struct match *match)
{
	return (struct lesson_key){ match->site, vote->profile->locks.items[lock].recording,
				    match->type };
}

static bool is_ambiguous(const struct match *match)
{
	return match->count + match->open > 1;
}

static void learn_from(const struct vote *vote, uint32_t lock, uint32_t known_lock,
		       lesson_table *lessons)
{
	each_group_of(at, vote, lock) {
		const struct match *match = match_at(vote, at);
		struct lesson_key key = lesson_key_of(vote, lock, match);
		struct lesson *lesson;

		if (!is_ambiguous(match))
			continue;
		lesson = table_get(lessons, &key);
		lesson->lock = !lesson->is_set || lesson->lock == known_lock ? known_lock : NO_ID;
		lesson->is_set = true;
	}
}

/* Gives a group a narrower match of its own, since other recordings share the old one. */
static void replace_match(struct vote *vote, uint32_t at, const struct match *match)
{
	vote->matches->of_group[vote->group_ids[at]] = vote->matches->all.count;
	vec_push(&vote->matches->all, *match);
}

static bool apply_lessons(struct vote *vote, uint32_t lock, const lesson_table *lessons)
{
	bool has_changed = false;

	each_group_of(at, vote, lock) {
		struct match match = *match_at(vote, at);
		struct lesson_key key = lesson_key_of(vote, lock, &match);
		const struct lesson *lesson =
			is_ambiguous(&match) ? table_find(lessons, &key) : NULL;
		int place = lesson ? match_find(&match, lesson->lock) : -1;

		if (place < 0)
			continue;
		match.candidates[0] = match.candidates[place];
		match.instances[0] = match.instances[place];
		match.count = 1;
		match.open = false;
		replace_match(vote, at, &match);
		has_changed = true;
	}
	return has_changed;
}

/* Where in a page the locks lie that one call instruction takes. */
struct site_offsets {
	struct lesson_key key;
	uint32_t offset; /* of the latest, plus one */
	bool varies;
};

static bool rule_out_percpu(struct vote *vote, uint32_t at)
{
	struct match match = *match_at(vote, at);
	uint8_t kept = 0;

	for (uint8_t i = 0; i < match.count; i++) {
		if (rules_lock(vote->rules, match.candidates[i])->is_percpu)
			continue;
		match.candidates[kept] = match.candidates[i];
		match.instances[kept++] = match.instances[i];
	}
	if (!kept || kept == match.count)
		return false;
	match.count = kept;
	replace_match(vote, at, &match);
	return true;
}

/* An instruction whose locks lie at different offsets in their pages takes no per-CPU variable. */
static void identify_by_page_offsets(struct vote *vote, struct verdict *verdicts)
{
	const struct profile *profile = vote->profile;
	TABLE(struct site_offsets) sites = { 0 };

	for (uint32_t lock = 0; lock < profile->locks.count; lock++) {
		uint32_t offset = profile->locks.items[lock].address % SMALLEST_PAGE + 1;

		each_group_of(at, vote, lock) {
			if (verdicts[lock].lock != NO_ID || !is_ambiguous(match_at(vote, at)))
				continue;

			struct lesson_key key = lesson_key_of(vote, lock, match_at(vote, at));
			struct site_offsets *site = table_get(&sites, &key);

			site->varies |= site->offset && site->offset != offset;
			site->offset = offset;
		}
	}
	for (uint32_t lock = 0; lock < profile->locks.count; lock++) {
		bool has_changed = false;

		if (verdicts[lock].lock != NO_ID || verdicts[lock].is_mixed)
			continue;
		each_group_of(at, vote, lock) {
			struct lesson_key key = lesson_key_of(vote, lock, match_at(vote, at));
			const struct site_offsets *site = table_find(&sites, &key);

			has_changed |= site && site->varies && rule_out_percpu(vote, at);
		}
		if (has_changed)
			identify(vote, lock, &verdicts[lock]);
	}
	table_fini(&sites);
}

/*
 * A function may take several locks, but each of its call instructions takes one. So once a lock
 * is known, it explains the others that were waited for at the same instruction.
 */
static void identify_by_call_sites(struct vote *vote, struct verdict *verdicts)
{
	size_t count = vote->profile->locks.count;
	lesson_table lessons = { 0 };

	for (uint32_t lock = 0; lock < count; lock++)
		if (verdicts[lock].lock != NO_ID)
			learn_from(vote, lock, verdicts[lock].lock, &lessons);
	for (uint32_t lock = 0; lock < count; lock++)
		if (verdicts[lock].lock == NO_ID && !verdicts[lock].is_mixed &&
		    apply_lessons(vote, lock, &lessons))
			identify(vote, lock, &verdicts[lock]);
	table_fini(&lessons);
}

static bool shows_instance(const struct vote *vote, uint32_t at, uint32_t known_lock,
			   enum instance instance)
{
	const struct match *match = match_at(vote, at);
	int place = match_find(match, known_lock);

	return place >= 0 && match->instances[place] & instance;
}

static void prefer(struct vote *vote, uint32_t lock, uint32_t value, struct weight weight)
{
	struct preference_key key = { lock, value };

	weight_add(&table_get(&vote->preferences, &key)->weight, weight);
}

/* What one lock's preferences come to. */
struct outcome {
	struct weight all;
	uint32_t value; /* NO_ID unless one carries */
};

/* One for each lock, for free(). It uses the preferences up. */
static struct outcome *count_preferences(struct vote *vote)
{
	struct outcome *outcomes = xcalloc(vote->profile->locks.count, sizeof(*outcomes));

	for (size_t lock = 0; lock < vote->profile->locks.count; lock++)
		outcomes[lock].value = NO_ID;
	vec_each(preference, &vote->preferences)
		weight_add(&outcomes[preference->key.lock].all, preference->weight);
	vec_each(preference, &vote->preferences)
		if (carries(preference->weight, outcomes[preference->key.lock].all))
			outcomes[preference->key.lock].value = preference->key.value;
	table_fini(&vote->preferences);
	return outcomes;
}

/* The one CPU or process of a group, or NO_ID. */
static uint32_t only_value(const struct profile *profile, const struct wait_group *group,
			   enum instance instance)
{
	if (instance == INSTANCE_LOCAL)
		return group->only_cpu == CPU_UNKNOWN ? NO_ID : (uint32_t)group->only_cpu;
	return group->has_many_processes ? NO_ID : group_process(profile, group);
}

static bool votes_by_site(const struct profile *profile, const struct wait_group *group,
			  enum instance instance)
{
	return instance == INSTANCE_LOCAL ||
	       (!counts_owners(&group->key) &&
		(group->has_many_processes || group_process(profile, group) != NO_ID));
}

static void prefer_by_site(struct vote *vote, uint32_t lock, uint32_t known_lock,
			   enum instance instance)
{
	TABLE(struct site_waits) sites = { 0 };

	each_group_of(at, vote, lock) {
		const struct wait_group *group = group_at(vote, at);

		if (!shows_instance(vote, at, known_lock, instance) ||
		    !votes_by_site(vote->profile, group, instance))
			continue;

		struct site_waits *site = table_get(&sites, &match_at(vote, at)->site);
		uint32_t value = only_value(vote->profile, group, instance);

		site->value = !site->weight.count || site->value == value ? value : NO_ID;
		weight_add(&site->weight, weight_of(group));
	}
	vec_each(site, &sites)
		prefer(vote, lock, site->value, site->weight);
	table_fini(&sites);
}

static void find_cpus(struct vote *vote, struct verdict *verdicts)
{
	size_t count = vote->profile->locks.count;

	for (uint32_t lock = 0; lock < count; lock++)
		prefer_by_site(vote, lock, verdicts[lock].lock, INSTANCE_LOCAL);

	struct outcome *outcomes = count_preferences(vote);

	for (uint32_t lock = 0; lock < count; lock++)
		verdicts[lock].cpu =
			outcomes[lock].value == NO_ID ? CPU_UNKNOWN : (int32_t)outcomes[lock].value;
	free(outcomes);
}

struct owner_vote {
	struct vote *vote;
	uint32_t *
		lock_of_group; /* plus one, where its stack shows the lock to be the waiter's own */
};

static void prefer_owner(void *context, const struct owner_count *count)
{
	const struct owner_vote *owners = context;
	uint32_t lock = owners->lock_of_group[count->group];

	if (lock)
		prefer(owners->vote, lock - 1, count->process,
		       (struct weight){ MAX(count->count, 1), count->total_ns });
}

static void find_owners(struct vote *vote, struct verdict *verdicts)
{
	const struct profile *profile = vote->profile;
	struct owner_vote owners = { vote, xcalloc(profile->groups.count, sizeof(uint32_t)) };

	for (uint32_t lock = 0; lock < profile->locks.count; lock++) {
		prefer_by_site(vote, lock, verdicts[lock].lock, INSTANCE_OWN);
		each_group_of(at, vote, lock)
			if (counts_owners(&group_at(vote, at)->key) &&
			    shows_instance(vote, at, verdicts[lock].lock, INSTANCE_OWN))
				owners.lock_of_group[vote->group_ids[at]] = lock + 1;
	}
	profile_visit_owners(profile, prefer_owner, &owners);

	struct outcome *outcomes = count_preferences(vote);

	for (uint32_t lock = 0; lock < profile->locks.count; lock++) {
		verdicts[lock].owner = outcomes[lock].value;
		verdicts[lock].has_many_owners =
			outcomes[lock].all.count && outcomes[lock].value == NO_ID;
	}
	free(outcomes);
	free(owners.lock_of_group);
}

struct verdict *reach_verdicts(const struct profile *profile, const struct rules *rules,
			       struct matches *matches)
{
	struct verdict *verdicts = xcalloc(profile->locks.count, sizeof(*verdicts));
	struct vote vote = { .profile = profile, .rules = rules, .matches = matches };

	vote.supports = xcalloc(rules->locks.count, sizeof(*vote.supports));
	sort_groups_by_lock(&vote);
	for (uint32_t lock = 0; lock < profile->locks.count; lock++) {
		verdicts[lock].lock = NO_ID;
		verdicts[lock].is_mixed = has_mixed_types(&vote, lock);
		if (!verdicts[lock].is_mixed)
			identify(&vote, lock, &verdicts[lock]);
	}
	identify_by_call_sites(&vote, verdicts);
	identify_by_page_offsets(&vote, verdicts);
	find_cpus(&vote, verdicts);
	find_owners(&vote, verdicts);
	free(vote.starts);
	free(vote.group_ids);
	free(vote.supports);
	vec_fini(&vote.listed);
	return verdicts;
}
