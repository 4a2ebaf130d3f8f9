#include "analyzer/model/wait.h"

const char *lock_type_name(enum lock_type type)
{
	static const char *const names[LOCK_TYPE_COUNT] = {
		NULL,	    "spinlock",	    "rwlock",	 "rwsem", "mutex",
		"rt-mutex", "percpu-rwsem", "semaphore", "futex",
	};

	return names[type];
}

const char *lock_mode_name(enum lock_mode mode)
{
	static const char *const names[MODE_COUNT] = { NULL, "read", "write" };

	return names[mode];
}

const char *wait_state_name(enum wait_state state)
{
	static const char *const names[WAIT_STATE_COUNT] = { "completed", "suspect", "open",
							     "unmatched_begin" };

	return names[state];
}
