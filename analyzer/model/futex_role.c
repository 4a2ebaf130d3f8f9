#include "analyzer/model/futex_role.h"

#include "analyzer/model/profile.h"

static const struct {
	const char *name, *word;
} roles[ROLE_COUNT] = {
	[ROLE_MUTEX] = { "mutex", "mutex" },
	[ROLE_RWLOCK] = { "rwlock", "rwlock" },
	[ROLE_MONITOR] = { "monitor", "monitor" },
	[ROLE_CONDITION] = { "condition wait", "condition" },
	[ROLE_JOIN] = { "thread join", "join" },
	[ROLE_BARRIER] = { "barrier", "barrier" },
	[ROLE_SEMAPHORE] = { "semaphore", "semaphore" },
	[ROLE_IDLE] = { "idle", "idle" },
};

const char *futex_role_name(enum futex_role role)
{
	return roles[role].name;
}

enum futex_role futex_role_named(const char *name)
{
	for (enum futex_role role = ROLE_MUTEX; name && role < ROLE_COUNT; role++)
		if (!strcmp(name, roles[role].name) || !strcmp(name, roles[role].word))
			return role;
	return ROLE_UNKNOWN;
}

enum futex_role lock_role(const struct lock *lock)
{
	return futex_role_named(lock->facts.role);
}

bool lock_is_idle(const struct lock *lock)
{
	return role_is_idle(lock_role(lock));
}

bool lock_role_is_unknown(const struct lock *lock)
{
	return lock->type == LOCK_FUTEX && !lock->facts.role;
}

bool profile_has_set_aside(const struct profile *profile)
{
	vec_each(group, &profile->groups)
		if (group->set_aside && group->key.state == WAIT_COMPLETED)
			return true;
	return false;
}
