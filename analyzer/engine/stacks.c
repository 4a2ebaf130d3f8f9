#include "analyzer/engine/stacks.h"

#include "analyzer/engine/pass.h"
#include "decoders/first_argument.h"
#include "formats/perf/records/sideband.h"

#define UNWIND_DEPTH_MAX 127

/* One of the decoder's origins. */
struct known_origin {
	const struct origin *origin; /* NULL until it is met */
	uint32_t stack;		     /* NO_ID until it is needed */
	uint32_t layout;	     /* of that stack */
	uint32_t cgroup, lock_flags;
	bool has_user_frames;
};

static uint32_t keep(struct stacks *stacks, const struct origin *origin, uint32_t layout,
		     int32_t pid, uint64_t time_ns)
{
	size_t size = origin->depth * sizeof(*origin->addresses);
	uint32_t hash = hash_finish(hash_mix(hash_bytes(origin->addresses, size), layout));

	for (uint32_t probe = hash, id;
	     (id = hash_index_next(&stacks->index, hash, &probe)) != NO_ID;) {
		struct raw_stack *kept = &stacks->all.items[id];

		if (kept->depth == origin->depth && kept->kernel_depth == origin->kernel_depth &&
		    kept->layout == layout && !memcmp(kept->addresses, origin->addresses, size)) {
			kept->last_ns = MAX(kept->last_ns, time_ns);
			return id;
		}
	}
	hash_index_add(&stacks->index, hash, stacks->all.count);
	vec_push(&stacks->all,
		 (struct raw_stack){ pool_copy(&stacks->pool, origin->addresses, size),
				     origin->kernel_depth, origin->depth, layout, pid, time_ns,
				     time_ns });
	return stacks->all.count - 1;
}

void stacks_init(struct stacks *stacks)
{
	/* Room for a kernel chain and a deferred one. */
	*stacks = (struct stacks){ .draft = xcalloc(2, ORIGIN_SIZE_MAX) };
	keep(stacks, stacks->draft, 0, TID_UNKNOWN, 0);
}

void stacks_fini(struct stacks *stacks)
{
	vec_fini(&stacks->all);
	vec_fini(&stacks->by_origin);
	hash_index_fini(&stacks->index);
	pool_fini(&stacks->pool);
	free(stacks->draft);
}

/* The first kernel address and the first user address are where the CPU was; the rest follow calls.
 */
struct place stack_place(const struct raw_stack *stack, uint32_t depth)
{
	bool user = depth >= stack->kernel_depth;

	return (struct place){ .address = stack->addresses[depth],
			       .user = user,
			       .pid = user ? stack->pid : TID_UNKNOWN,
			       .first_ns = stack->first_ns,
			       .last_ns = user ? stack->first_ns : stack->last_ns,
			       .is_return = depth && depth != stack->kernel_depth };
}

static uint32_t keep_of_process(struct pass *pass, const struct origin *origin, int32_t pid,
				uint64_t time_ns)
{
	bool has_user_frames = origin->depth > origin->kernel_depth;

	return keep(&pass->stacks, origin, has_user_frames ? maps_code_layout(pass->maps, pid) : 0,
		    pid, time_ns);
}

static uint32_t cgroup_of(struct pass *pass, const struct origin *origin)
{
	return origin->cgroup ? table_id(&pass->cgroups, &origin->cgroup) : NO_ID;
}

static void unwind_user(struct pass *pass, const struct perf_record *record, struct origin *draft)
{
	struct perf_sample sample;
	struct error unused;

	if (perf_sample_parse(pass->meta, record, &sample, &unused))
		pass->unreadable++;
	else
		draft->depth +=
			symbolizer_unwind(pass->symbolizer, record, &sample,
					  draft->addresses + draft->depth, UNWIND_DEPTH_MAX);
}

static struct site read_site(struct pass *pass, const struct perf_record *record)
{
	const struct perf_attr *attr = &pass->meta->events.items[record->event]->attr;
	struct origin *draft = pass->stacks.draft;
	bool user_frames = pass->decoder.user_frames;
	struct site site = { 0 };

	origin_read_chain(draft, record, pass->meta->swap, user_frames, &site.cookie);
	draft->cgroup = perf_sample_cgroup(pass->meta, record);
	if (user_frames && attr->sample_type & PERF_SAMPLE_STACK_USER && !site.cookie &&
	    draft->depth == draft->kernel_depth)
		unwind_user(pass, record, draft);
	site.stack = keep_of_process(pass, draft, record->pid, record->time_ns);
	site.cgroup = cgroup_of(pass, draft);
	return site;
}

struct site site_of_sample(struct pass *pass, const struct perf_record *record)
{
	struct stacks *stacks = &pass->stacks;

	if (stacks->last_read != record) {
		stacks->last_site = read_site(pass, record);
		stacks->last_read = record;
	}
	return stacks->last_site;
}

static void meet_origin(struct pass *pass, uint32_t id)
{
	const struct origin *origin = shared_interner_get(&pass->decoder.origins, id).bytes;

	*vec_get(&pass->stacks.by_origin, id) =
		(struct known_origin){ .origin = origin,
				       .stack = NO_ID,
				       .lock_flags = origin->lock_flags,
				       .has_user_frames = origin->depth > origin->kernel_depth };
}

/* NULL if the event has no origin, as a begin that came whole has not, or if that is new. */
static ALWAYS_INLINE struct known_origin *met_origin(const struct pass *pass,
						     const struct event *event)
{
	const struct stacks *stacks = &pass->stacks;

	return likely(event->origin < stacks->by_origin.count &&
		      stacks->by_origin.items[event->origin].origin)
		       ? &stacks->by_origin.items[event->origin]
		       : NULL;
}

static NOINLINE struct known_origin *origin_of(struct pass *pass, const struct event *event)
{
	if (!met_origin(pass, event))
		meet_origin(pass, event->origin);
	return &pass->stacks.by_origin.items[event->origin];
}

uint32_t lock_flags_of(struct pass *pass, const struct event *event)
{
	const struct known_origin *known = met_origin(pass, event);

	if (likely(known))
		return known->lock_flags;
	return pass->record ? pass->lock_flags : origin_of(pass, event)->lock_flags;
}

static ALWAYS_INLINE struct site visit(struct stacks *stacks, const struct known_origin *known,
				       uint64_t time_ns)
{
	struct raw_stack *stack = &stacks->all.items[known->stack];

	stack->last_ns = MAX(stack->last_ns, time_ns);
	return (struct site){ known->stack, known->cgroup, 0 };
}

static NOINLINE struct site find_site(struct pass *pass, const struct event *event)
{
	struct known_origin *known = origin_of(pass, event);
	uint32_t layout = known->has_user_frames ? maps_code_layout(pass->maps, event->pid) : 0;

	if (unlikely(known->stack == NO_ID || known->layout != layout)) {
		known->stack =
			keep(&pass->stacks, known->origin, layout, event->pid, event->time_ns);
		known->layout = layout;
		known->cgroup = cgroup_of(pass, known->origin);
	}
	return visit(&pass->stacks, known, event->time_ns);
}

struct site site_of_event(struct pass *pass, const struct event *event)
{
	if (unlikely(pass->record))
		return site_of_sample(pass, pass->record);

	const struct known_origin *known = met_origin(pass, event);

	if (likely(known && known->stack != NO_ID && !known->has_user_frames))
		return visit(&pass->stacks, known, event->time_ns);
	return find_site(pass, event);
}

uint32_t stack_with_deferred(struct pass *pass, uint32_t stack, const struct perf_record *record)
{
	struct cursor frames = perf_deferred_chain_of(pass->meta, record).frames;
	struct raw_stack kernel = pass->stacks.all.items[stack];
	struct origin *draft = pass->stacks.draft;
	struct error unused;

	draft->depth = draft->kernel_depth = kernel.kernel_depth;
	memcpy(draft->addresses, kernel.addresses, kernel.kernel_depth * sizeof(uint64_t));
	for (uint64_t word; cursor_left(&frames) && !cursor_u64(&frames, &word, &unused);)
		if (word && word < PERF_CONTEXT_FIRST)
			draft->addresses[draft->depth++] = word;
	return keep_of_process(pass, draft, record->pid, record->time_ns);
}

int32_t descriptor_of(struct pass *pass, const struct event *event)
{
	return pass->record
		       ? descriptor_argument(pass->meta, pass->record, pass->decoder.descriptor_bit)
		       : origin_of(pass, event)->origin->descriptor;
}

uint32_t leaver_name_of(struct pass *pass, const struct event *event)
{
	return event->flags & EVENT_HAS_ORIGIN ? origin_of(pass, event)->origin->name : event->name;
}
