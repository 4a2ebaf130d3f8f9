#include "analyzer/modules/scheduler/mutex_sleepers.h"

#include "decoders/lock_events.h"

static NOINLINE void add_sleeper(struct mutex_sleepers *sleepers, const struct event *event)
{
	table_get(&sleepers->all, &event->tid)->mutex = event->address;
}

static NOINLINE void forget_sleeper(struct mutex_sleepers *sleepers, const struct event *event)
{
	struct mutex_sleeper *sleeper = table_find(&sleepers->all, &event->tid);

	if (sleeper && sleeper->mutex == event->address)
		table_remove(&sleepers->all, sleeper);
}

static void on_end(void *state, const struct event *event)
{
	struct mutex_sleepers *sleepers = state;

	if (sleepers->all.count)
		forget_sleeper(sleepers, event);
}

/* Any other begin on the mutex says that its waiter spins again. */
static void on_begin(void *state, const struct event *event)
{
	struct mutex_sleepers *sleepers = state;

	if (lock_flags_of(sleepers->pass, event) == CONTENTION_MUTEX)
		add_sleeper(sleepers, event);
	else
		on_end(sleepers, event);
}

/* Proxy execution came with Linux 6.17. */
void mutex_sleepers_listen(struct mutex_sleepers *sleepers, struct pass *pass)
{
	const char *release = pass->meta->os_release;
	struct error unused; /* a module that needs these events says what is wrong with them */

	sleepers->pass = pass;
	if ((!release || strverscmp(release, "6.17") >= 0) &&
	    !pass_listen(pass, EVENT_LOCK_END, on_end, sleepers, &unused))
		pass_listen(pass, EVENT_LOCK_BEGIN, on_begin, sleepers, &unused);
}

void mutex_sleepers_fini(struct mutex_sleepers *sleepers)
{
	table_fini(&sleepers->all);
}
