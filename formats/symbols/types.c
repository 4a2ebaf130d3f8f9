#include "formats/symbols/types.h"

#include <inttypes.h>
#include <string.h>

#include "formats/base/alloc.h"

/* Damaged type information can hold cycles, so every walk is bounded. */
#define VISITS_MAX 200000

static const char *const lock_types[] = {
	"spinlock",
	"raw_spinlock",
	"qspinlock",
	"arch_spinlock_t",
	"rwlock_t",
	"rwlock",
	"qrwlock",
	"mutex",
	"rt_mutex",
	"rt_mutex_base",
	"rw_semaphore",
	"percpu_rw_semaphore",
	"semaphore",
	"pthread_mutex_t",
	"pthread_rwlock_t",
	"pthread_cond_t",
	"pthread_barrier_t",
	"sem_t",
	"condition_variable",
	"shared_mutex",
	"recursive_mutex",
};

/* Structs that are embedded all over the kernel, and say little of what their lock guards. */
static const char *const containers[] = {
	"wait_queue_head",
	"swait_queue_head",
	"completion",
	"lockref",
	"xarray",
	"idr",
	"ida",
	"maple_tree",
	"sk_buff_head",
	"socket_lock_t",
	"seqlock_t",
	"seqlock",
	"percpu_counter",
	"ratelimit_state",
	"ww_mutex",
	"klist",
	"ptr_ring",
	"rwbase_rt",
};

static bool is_among(const char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; name && i < count; i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

struct type_info type_resolve(struct type *type)
{
	const char *alias = NULL;

	for (unsigned depth = 0; type->handle && depth < TYPE_DEPTH_MAX; depth++) {
		struct type_info info = type->reader->describe(*type);

		if (info.kind != TYPE_ALIAS) {
			if (!info.name && info.kind == TYPE_STRUCT)
				info.name = alias;
			return info;
		}
		if (info.name)
			alias = info.name;
		*type = info.target;
	}
	return (struct type_info){ .kind = TYPE_OTHER };
}

uint64_t type_size(struct type type)
{
	uint64_t size = 1;

	for (unsigned depth = 0; depth < TYPE_DEPTH_MAX; depth++) {
		struct type_info info = type_resolve(&type);

		if (__builtin_mul_overflow(size, info.size, &size))
			return 0;
		if (info.kind != TYPE_ARRAY)
			return size;
		type = info.target;
	}
	return 0;
}

static bool is_lock(const struct type_info *info)
{
	return info->kind == TYPE_STRUCT &&
	       is_among(info->name, lock_types, ARRAY_SIZE(lock_types));
}

const char *type_lock_name(struct type type)
{
	struct type_info info = type_resolve(&type);

	return is_lock(&info) ? info.name : NULL;
}

struct member_search {
	const char *name;
	size_t length;
	unsigned visits;
	struct type_member found;
};

/* NOLINTNEXTLINE(misc-no-recursion): types nest, and the depth is bounded */
static bool find_member(struct member_search *search, struct type type, unsigned depth)
{
	struct type_member member;

	if (depth == TYPE_DEPTH_MAX || type_resolve(&type).kind != TYPE_STRUCT)
		return false;
	for (void *at = NULL;
	     search->visits++ < VISITS_MAX && type.reader->next_member(type, &at, &member);) {
		if (!member.name && find_member(search, member.type, depth + 1)) {
			search->found.offset += member.offset;
			return true;
		}
		if (member.name && !strncmp(member.name, search->name, search->length) &&
		    !member.name[search->length]) {
			search->found = member;
			return true;
		}
	}
	return false;
}

bool type_member_offset(struct type type, const char *path, uint64_t *offset)
{
	for (*offset = 0;; path++) {
		struct member_search search = { .name = path, .length = strcspn(path, ".") };

		if (!find_member(&search, type, 0))
			return false;
		*offset += search.found.offset;
		type = search.found.type;
		path += search.length;
		if (!*path)
			return true;
	}
}

struct descent {
	enum type_goal goal;
	struct type_path trail, *result;
	unsigned results, visits;
};

static bool is_goal(enum type_goal goal, const struct type_info *info, uint64_t offset)
{
	switch (goal) {
	case GOAL_LOCK:
		return !offset && is_lock(info);
	case GOAL_FUTEX:
		return is_lock(info) || (!offset && info->kind == TYPE_OTHER && info->size);
	default:
		return !offset && info->kind == TYPE_POINTER;
	}
}

/* `owner` is the name of the struct around an anonymous one. */
/* NOLINTNEXTLINE(misc-no-recursion): types nest, and the depth is bounded */
static void descend(struct descent *walk, struct type type, uint64_t offset, const char *owner,
		    unsigned depth)
{
	struct type_info info = type_resolve(&type);
	struct type_path *trail = &walk->trail;
	struct type_member member;
	size_t count = trail->count;

	if (depth == TYPE_DEPTH_MAX || (info.kind == TYPE_STRUCT && offset >= info.size))
		return;
	if (is_goal(walk->goal, &info, offset)) {
		*walk->result = *trail;
		walk->result->end = type;
		walk->results++;
	} else if (info.kind == TYPE_ARRAY) {
		uint64_t stride = type_size(info.target);

		if (!stride || offset / stride >= info.size)
			return;
		trail->steps[trail->count++] = (struct type_step){ .index = offset / stride };
		descend(walk, info.target, offset % stride, NULL, depth + 1);
	} else if (info.kind == TYPE_STRUCT) {
		owner = info.name ? info.name : owner;
		for (void *at = NULL;
		     walk->visits++ < VISITS_MAX && type.reader->next_member(type, &at, &member);) {
			if (member.offset > offset)
				continue;
			trail->count = count;
			if (member.name)
				trail->steps[trail->count++] =
					(struct type_step){ owner, member.name, 0 };
			descend(walk, member.type, offset - member.offset,
				member.name ? NULL : owner, depth + 1);
		}
	}
	trail->count = count;
}

bool type_find(struct type type, uint64_t offset, enum type_goal goal, struct type_path *path)
{
	struct descent walk = { .goal = goal, .result = path };

	descend(&walk, type, offset, NULL, 0);
	return walk.results == 1 && walk.visits < VISITS_MAX;
}

/* NOLINTNEXTLINE(misc-no-recursion): anonymous members nest, and the depth is bounded */
static void list_locks(struct descent *walk, struct type type, const char *lock_type,
		       unsigned depth)
{
	struct type_member member;

	if (depth == TYPE_DEPTH_MAX || type_resolve(&type).kind != TYPE_STRUCT)
		return;
	for (void *at = NULL;
	     walk->visits++ < VISITS_MAX && type.reader->next_member(type, &at, &member);) {
		const char *name = type_lock_name(member.type);

		if (!member.name) {
			list_locks(walk, member.type, lock_type, depth + 1);
		} else if (name && !strcmp(name, lock_type)) {
			walk->result->steps[0].member = member.name;
			walk->result->end = member.type;
			walk->results++;
		}
	}
}

bool type_only_lock(struct type type, const char *lock_type, struct type_path *path)
{
	struct descent walk = { .result = path };

	path->count = 1;
	path->steps[0] = (struct type_step){ .owner = type_resolve(&type).name };
	list_locks(&walk, type, lock_type, 0);
	return walk.results == 1 && walk.visits < VISITS_MAX;
}

/* Appends the steps from `first` on to `text`, which it takes over. */
static char *spell_steps(char *text, const struct type_path *path, size_t first, bool indexes)
{
	for (size_t i = first; i < path->count; i++) {
		const struct type_step *step = &path->steps[i];
		char *longer = step->member
				       ? xasprintf("%s%s%s", text, *text ? "." : "", step->member)
			       : indexes ? xasprintf("%s[%" PRIu64 "]", text, step->index)
					 : xasprintf("%s[]", text);

		free(text);
		text = longer;
	}
	return text;
}

char *type_path_text(const struct type_path *path)
{
	return path->count ? spell_steps(xstrdup(""), path, 0, true) : NULL;
}

char *type_path_role(const struct type_path *path, bool *generic)
{
	const struct type_step *root = NULL;

	*generic = true;
	for (size_t i = path->count; *generic && i--;) {
		const char *owner = path->steps[i].owner;

		if (!owner)
			continue;
		root = &path->steps[i];
		*generic = is_among(owner, containers, ARRAY_SIZE(containers)) ||
			   is_among(owner, lock_types, ARRAY_SIZE(lock_types));
	}
	return root ? spell_steps(xstrdup(root->owner), path, root - path->steps, false) : NULL;
}
