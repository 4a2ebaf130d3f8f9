/* Finds the descriptor, and its file or socket, that a lock's waiters were in a system call on. */
#include "analyzer/engine/waits.h"
#include "analyzer/model/system_calls.h"
#include "decoders/first_argument.h"
#include "decoders/lock_events.h"

struct use {
	struct use_key {
		uint32_t lock, stack;
		int32_t pid, descriptor;
	} key;
	uint64_t first_ns, last_ns;
};

struct descriptors {
	struct pass *pass;
	TABLE(struct use) uses;
	uint32_t lock, stack; /* of the sleeping wait that the present event opened; or NO_ID */
};

static void on_opened(void *state, const struct wait *wait)
{
	struct descriptors *self = state;

	self->lock = wait->holds_cpu || wait->type == LOCK_FUTEX ? NO_ID : wait->lock;
	self->stack = wait->stack;
}

/* The contention module has had the event. */
static void on_begin(void *state, const struct event *event)
{
	struct descriptors *self = state;

	if (self->lock == NO_ID)
		return;

	struct use_key key = { self->lock, self->stack, event->pid,
			       descriptor_of(self->pass, event) };

	self->lock = NO_ID;
	if (key.descriptor == NO_DESCRIPTOR)
		return;

	struct use *use = table_get(&self->uses, &key);

	use->first_ns = earliest_time(use->first_ns, event->time_ns);
	use->last_ns = event->time_ns;
}

/* A lock's address can be reused too, so all that is known of it has to agree. */
struct agreement {
	bool has_uses, paths_differ;
};

static void add_use(struct descriptors *self, struct profile *profile, const struct use *use,
		    struct agreement *agreement)
{
	struct lock_facts *facts = &profile->locks.items[use->key.lock].facts;
	const char *path = intern_string(
		&profile->strings,
		symbolizer_descriptor_path(self->pass->symbolizer, use->key.pid,
					   use->key.descriptor, use->first_ns, use->last_ns));
	uint32_t descriptor = use->key.descriptor + 1;

	facts->descriptor =
		!agreement->has_uses || facts->descriptor == descriptor ? descriptor : 0;
	agreement->has_uses = true;
	agreement->paths_differ |= path && facts->path && path != facts->path;
	if (path || agreement->paths_differ)
		facts->path = agreement->paths_differ ? NULL : path;
}

static int annotate(void *state, struct profile *profile, UNUSED struct error *err)
{
	struct descriptors *self = state;
	struct agreement *agreements = xcalloc(profile->locks.count, sizeof(*agreements));

	vec_each(use, &self->uses)
		if (system_call_takes_descriptor(
			    system_call_of(profile, &profile->stacks.items[use->key.stack])))
			add_use(self, profile, use, &agreements[use->key.lock]);
	free(agreements);
	return 0;
}

static void *create(struct pass *pass, const void *query, struct error *err)
{
	struct descriptors *self =
		xmemdup(&(struct descriptors){ .pass = pass, .lock = NO_ID }, sizeof(*self));

	pass->decoder.descriptor_bit = first_argument_bit(pass->meta);
	waits_listen(pass_add(pass, &waits_module, query, err),
		     (struct wait_listener){ .opened = on_opened, .context = self });
	if (!pass_listen(pass, EVENT_LOCK_BEGIN, on_begin, self, err))
		return self;
	free(self);
	return NULL;
}

static void destroy(void *state)
{
	struct descriptors *self = state;

	table_fini(&self->uses);
	free(self);
}

static bool wanted(const struct pass *pass, UNUSED const struct query *query)
{
	return pass_has_kind(pass, EVENT_LOCK_BEGIN) && pass_has_kind(pass, EVENT_LOCK_END) &&
	       has_first_argument(pass->meta,
				  &perf_meta_event(pass->meta, EVENT_CONTENTION_BEGIN)->attr);
}

const struct module descriptors_module = {
	.name = "descriptors",
	.create = create,
	.destroy = destroy,
	.wanted = wanted,
	.annotate = annotate,
};
