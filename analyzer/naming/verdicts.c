#include "analyzer/naming/verdicts.h"

#include "analyzer/naming/parts.h"

#define DISSENT_ONE_IN 100

struct weight {
	uint64_t count, ns;
};

/* The weight of the clues that name a known lock itself, and of those that name a kind of it. */
struct support {
	struct weight direct, through_kinds;
	bool is_listed;
};

/* Some waits say that a lock is this process's or CPU's; NO_ID if they say that it is several's. */
struct ballot {
	uint32_t value;
	struct weight weight;
};

struct jury {
	const struct profile *profile;
	const struct rules *rules;
	struct clues *clues;

	/* The cells of lock i are cell_ids[starts[i]] up to cell_ids[starts[i + 1]]. */
	uint32_t *starts, *cell_ids;

	/* For the lock in hand; `supports` is zeroed again after each. */
	struct support *supports;
	VEC(uint32_t) listed;
	VEC(struct ballot) ballots;
};

static void weight_add(struct weight *sum, struct weight more)
{
	sum->count = add_saturating(sum->count, more.count);
	sum->ns = add_saturating(sum->ns, more.ns);
}

static struct weight weight_of(const struct cell *cell)
{
	return (struct weight){ MAX(cell->stats.count, 1), cell->stats.total_ns };
}

static bool carries(struct weight part, struct weight all)
{
	return elapsed(part.count, all.count) <= all.count / DISSENT_ONE_IN &&
	       elapsed(part.ns, all.ns) <= all.ns / DISSENT_ONE_IN;
}

/* The lock that a cell's clue is about; NO_ID for a wait_lock at the address of its own lock. */
static uint32_t subject_of(const struct profile *profile, const struct cell *cell)
{
	const struct lock *lock = &profile->locks.items[cell->key.lock];

	if (cell->key.type == LOCK_SPINLOCK &&
	    (lock->type == LOCK_RT_MUTEX || lock->type == LOCK_SEMAPHORE))
		return NO_ID;
	return is_second_address(lock) ? lock->name.part_of : cell->key.lock;
}

static void group_cells(struct jury *jury)
{
	const struct profile *profile = jury->profile;
	uint32_t *ends = jury->starts = xcalloc(profile->locks.count + 1, sizeof(*ends));
	uint32_t subject;

	jury->cell_ids = xcalloc(profile->cells.count, sizeof(*jury->cell_ids));
	vec_each(cell, &profile->cells)
		if ((subject = subject_of(profile, cell)) != NO_ID)
			ends[subject]++;
	for (size_t i = 0; i < profile->locks.count; i++)
		ends[i + 1] += ends[i];
	for (size_t i = profile->cells.count; i--;)
		if ((subject = subject_of(profile, &profile->cells.items[i])) != NO_ID)
			jury->cell_ids[--ends[subject]] = i;
}

#define each_cell_of(at, jury, lock)                                                               \
	/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */                             \
	for (uint32_t at = (jury)->starts[lock]; (at) < (jury)->starts[(lock) + 1]; (at)++)

static const struct cell *cell_at(const struct jury *jury, uint32_t at)
{
	return &jury->profile->cells.items[jury->cell_ids[at]];
}

static struct clue *clue_at(const struct jury *jury, uint32_t at)
{
	return &jury->clues->all.items[jury->clues->of_cell[jury->cell_ids[at]]];
}

static uint32_t parent_of(const struct jury *jury, uint32_t known_lock)
{
	return rules_lock(jury->rules, known_lock)->parent;
}

static struct support *support_of(struct jury *jury, uint32_t known_lock)
{
	struct support *support = &jury->supports[known_lock];

	if (!support->is_listed)
		vec_push(&jury->listed, known_lock);
	support->is_listed = true;
	return support;
}

/* A clue counts once for a general lock, however many of its kinds it names. */
static void add_support(struct jury *jury, const struct clue *clue, struct weight weight)
{
	for (int i = 0; i < clue->count; i++) {
		uint32_t parent = parent_of(jury, clue->candidates[i]);
		bool is_counted = false;

		if (parent != NO_ID && clue_find(clue, parent) >= 0)
			continue;
		weight_add(&support_of(jury, clue->candidates[i])->direct, weight);
		for (int j = 0; j < i; j++)
			is_counted |= parent_of(jury, clue->candidates[j]) == parent;
		if (parent != NO_ID && !is_counted)
			weight_add(&support_of(jury, parent)->through_kinds, weight);
	}
}

/* The weight of the clues that allow a known lock. */
static struct weight allowance_of(const struct jury *jury, uint32_t known_lock)
{
	uint32_t parent = parent_of(jury, known_lock);
	struct weight sum = jury->supports[known_lock].direct;

	weight_add(&sum, parent != NO_ID ? jury->supports[parent].direct
					 : jury->supports[known_lock].through_kinds);
	return sum;
}

/* Of the listed locks with this parent, the one that most clues allow; NO_ID if it is a tie. */
static uint32_t leader_under(const struct jury *jury, uint32_t parent, struct weight all)
{
	uint32_t leader = NO_ID;
	uint64_t most = 0;

	vec_each(id, &jury->listed) {
		uint64_t count = allowance_of(jury, *id).count;

		if (parent_of(jury, *id) != parent || count < most)
			continue;
		leader = count > most ? *id : NO_ID;
		most = count;
	}
	return leader != NO_ID && carries(allowance_of(jury, leader), all) ? leader : NO_ID;
}

static void identify(struct jury *jury, uint32_t lock, struct verdict *verdict)
{
	struct weight all = { 0 };

	verdict->by_user = false;
	each_cell_of(at, jury, lock)
		verdict->by_user |= clue_at(jury, at)->by_user;
	each_cell_of(at, jury, lock) {
		const struct clue *clue = clue_at(jury, at);

		if (clue->count && !clue->open && clue->by_user == verdict->by_user) {
			weight_add(&all, weight_of(cell_at(jury, at)));
			add_support(jury, clue, weight_of(cell_at(jury, at)));
		}
	}
	verdict->lock = leader_under(jury, NO_ID, all);
	if (verdict->lock != NO_ID) {
		uint32_t kind = leader_under(jury, verdict->lock, all);

		verdict->lock = kind != NO_ID ? kind : verdict->lock;
	}
	vec_each(id, &jury->listed)
		jury->supports[*id] = (struct support){ 0 };
	jury->listed.count = 0;
}

static bool has_mixed_types(const struct jury *jury, uint32_t lock)
{
	struct weight all = { 0 }, alike = { 0 };

	each_cell_of(at, jury, lock) {
		const struct cell *cell = cell_at(jury, at);

		weight_add(&all, weight_of(cell));
		if (cell->key.type == LOCK_UNKNOWN ||
		    cell->key.type == jury->profile->locks.items[cell->key.lock].type)
			weight_add(&alike, weight_of(cell));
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

static struct lesson_key lesson_key_of(const struct jury *jury, uint32_t lock,
				       const struct clue *clue)
{
	return (struct lesson_key){ clue->site, jury->profile->locks.items[lock].recording,
				    clue->type };
}

static bool is_ambiguous(const struct clue *clue)
{
	return clue->count + clue->open > 1;
}

static void learn_from(const struct jury *jury, uint32_t lock, uint32_t known_lock,
		       lesson_table *lessons)
{
	each_cell_of(at, jury, lock) {
		const struct clue *clue = clue_at(jury, at);
		struct lesson_key key = lesson_key_of(jury, lock, clue);
		struct lesson *lesson;

		if (!is_ambiguous(clue))
			continue;
		lesson = table_get(lessons, &key);
		lesson->lock = !lesson->is_set || lesson->lock == known_lock ? known_lock : NO_ID;
		lesson->is_set = true;
	}
}

/* Gives the lock's cells narrower clues of their own, since other recordings share the old ones. */
static bool apply_lessons(struct jury *jury, uint32_t lock, const lesson_table *lessons)
{
	bool has_changed = false;

	each_cell_of(at, jury, lock) {
		struct clue clue = *clue_at(jury, at);
		struct lesson_key key = lesson_key_of(jury, lock, &clue);
		const struct lesson *lesson =
			is_ambiguous(&clue) ? table_find(lessons, &key) : NULL;
		int place = lesson ? clue_find(&clue, lesson->lock) : -1;

		if (place < 0)
			continue;
		clue.candidates[0] = clue.candidates[place];
		clue.instances[0] = clue.instances[place];
		clue.count = 1;
		clue.open = false;
		jury->clues->of_cell[jury->cell_ids[at]] = jury->clues->all.count;
		vec_push(&jury->clues->all, clue);
		has_changed = true;
	}
	return has_changed;
}

/*
 * A function may take several locks, but each of its call instructions takes one. So once a lock
 * is known, it explains the others that were waited for at the same instruction.
 */
static void identify_by_call_sites(struct jury *jury, struct verdict *verdicts)
{
	size_t count = jury->profile->locks.count;
	lesson_table lessons = { 0 };

	for (uint32_t lock = 0; lock < count; lock++)
		if (verdicts[lock].lock != NO_ID)
			learn_from(jury, lock, verdicts[lock].lock, &lessons);
	for (uint32_t lock = 0; lock < count; lock++)
		if (verdicts[lock].lock == NO_ID && !verdicts[lock].is_mixed &&
		    apply_lessons(jury, lock, &lessons))
			identify(jury, lock, &verdicts[lock]);
	table_fini(&lessons);
}

/* Adds the processes or the CPU whose lock a cell's stack shows this to be, if it says. */
static void cast_ballots(struct jury *jury, uint32_t at, uint32_t known_lock,
			 enum instance instance)
{
	const struct profile *profile = jury->profile;
	const struct cell *cell = cell_at(jury, at);
	const struct clue *clue = clue_at(jury, at);
	int place = clue_find(clue, known_lock);
	struct ballot ballot = { NO_ID, weight_of(cell) };
	const struct process_share *share;

	if (place < 0 || !(clue->instances[place] & instance))
		return;
	if (instance == INSTANCE_LOCAL) {
		ballot.value = cell->only_cpu == CPU_UNKNOWN ? NO_ID : (uint32_t)cell->only_cpu;
		vec_push(&jury->ballots, ballot);
		return;
	}

	size_t shares = shares_of(&profile->shares, jury->cell_ids[at], &share);

	for (size_t i = 0; i < shares; i++) {
		struct weight part = { share[i].count, share[i].total_ns };

		if (share[i].process != NO_ID)
			vec_push(&jury->ballots, (struct ballot){ share[i].process, part });
		ballot.weight.count -= part.count;
		ballot.weight.ns = elapsed(part.ns, ballot.weight.ns);
	}
	if (!cell->has_many_processes && cell->key.thread != NO_ID)
		ballot.value = profile->threads.items[cell->key.thread].process;
	if (cell->has_many_processes ? ballot.weight.count : ballot.value != NO_ID)
		vec_push(&jury->ballots, ballot);
}

/* Finds the majority by Boyer and Moore's vote, and then checks how large it is. */
static uint32_t agreed_instance(struct jury *jury, uint32_t lock, uint32_t known_lock,
				enum instance instance, bool *is_disputed)
{
	struct weight all = { 0 }, agreeing = { 0 };
	uint32_t leader = NO_ID;
	uint64_t lead = 0;

	jury->ballots.count = 0;
	each_cell_of(at, jury, lock)
		cast_ballots(jury, at, known_lock, instance);
	vec_each(ballot, &jury->ballots) {
		uint64_t count = ballot->weight.count;

		weight_add(&all, ballot->weight);
		if (ballot->value == leader) {
			lead = add_saturating(lead, count);
		} else if (count > lead) {
			leader = ballot->value;
			lead = count - lead;
		} else {
			lead -= count;
		}
	}
	vec_each(ballot, &jury->ballots)
		if (ballot->value == leader)
			weight_add(&agreeing, ballot->weight);
	*is_disputed = all.count && (leader == NO_ID || !carries(agreeing, all));
	return *is_disputed ? NO_ID : leader;
}

static void find_instance(struct jury *jury, uint32_t lock, struct verdict *verdict)
{
	bool has_many_cpus;
	uint32_t cpu = agreed_instance(jury, lock, verdict->lock, INSTANCE_LOCAL, &has_many_cpus);

	verdict->cpu = cpu == NO_ID ? CPU_UNKNOWN : (int32_t)cpu;
	verdict->owner =
		agreed_instance(jury, lock, verdict->lock, INSTANCE_OWN, &verdict->has_many_owners);
}

struct verdict *reach_verdicts(const struct profile *profile, const struct rules *rules,
			       struct clues *clues)
{
	struct verdict *verdicts = xcalloc(profile->locks.count, sizeof(*verdicts));
	struct jury jury = { .profile = profile, .rules = rules, .clues = clues };

	jury.supports = xcalloc(rules->locks.count, sizeof(*jury.supports));
	group_cells(&jury);
	for (uint32_t lock = 0; lock < profile->locks.count; lock++) {
		verdicts[lock].lock = NO_ID;
		verdicts[lock].is_mixed = has_mixed_types(&jury, lock);
		if (!verdicts[lock].is_mixed)
			identify(&jury, lock, &verdicts[lock]);
	}
	identify_by_call_sites(&jury, verdicts);
	for (uint32_t lock = 0; lock < profile->locks.count; lock++)
		find_instance(&jury, lock, &verdicts[lock]);
	free(jury.starts);
	free(jury.cell_ids);
	free(jury.supports);
	vec_fini(&jury.listed);
	vec_fini(&jury.ballots);
	return verdicts;
}
