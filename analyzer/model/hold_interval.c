#include "analyzer/model/hold_interval.h"

const char *activity_name(enum activity activity)
{
	static const char *const names[ACTIVITY_COUNT] = { NULL, "running", "preempted", "asleep",
							   "waiting for a lock" };

	return names[activity];
}
