/* Asks the symbols what they know about each kernel lock, while they are at hand. */
#include "analyzer/engine/pass.h"
#include "analyzer/model/functions.h"
#include "analyzer/naming/naming.h"

/* When each lock was waited for; a module's address can change its meaning. */
static struct place *find_places(const struct profile *profile)
{
	struct place *places = xcalloc(profile->locks.count, sizeof(*places));

	for (size_t id = 0; id < profile->locks.count; id++)
		places[id] = (struct place){ .address = profile->locks.items[id].address,
					     .first_ns = UINT64_MAX };
	vec_each(group, &profile->groups) {
		struct place *place = &places[group->key.lock];

		place->first_ns = MIN(place->first_ns, group->first_ns);
		place->last_ns = MAX(place->last_ns, MAX(group->first_ns, group->last_ns));
	}
	return places;
}

static void find_symbols(struct profile *profile, struct symbolizer *symbolizer)
{
	struct place *places = find_places(profile);

	for (size_t id = 0; id < profile->locks.count; id++) {
		struct lock *lock = &profile->locks.items[id];
		struct data_symbol symbol;

		if (lock->process != NO_ID || !symbolize_data(symbolizer, &places[id], &symbol))
			continue;
		lock->facts.symbol = intern_string(&profile->strings, symbol.name);
		lock->facts.symbol_offset = symbol.offset;
		lock->facts.symbol_member = intern_string(&profile->strings, symbol.member);
	}
	free(places);
}

/* The kernel's image and its modules lie closer together than this. On 32 bits everything does. */
#define STATIC_REACH (UINT64_C(1) << 32)

static void find_dynamic(struct profile *profile, const struct maps *maps)
{
	uint64_t text = maps_kernel(maps).anchor_address;

	vec_each(lock, &profile->locks)
		lock->facts.is_dynamic =
			text && !lock->facts.symbol &&
			MAX(text, lock->address) - MIN(text, lock->address) >= STATIC_REACH;
}

struct call_reader {
	struct profile *profile;
	struct symbolizer *symbolizer;
	struct functions functions;
	struct call {
		bool is_read;
		const char *member;
	} * calls; /* by frame */
};

static const char *member_passed_by(struct call_reader *reader, const struct wait_group *group,
				    uint32_t frame)
{
	struct call *call = &reader->calls[frame];
	struct place place = { .address = reader->profile->frames.items[frame].address,
			       .first_ns = group->first_ns,
			       .last_ns = MAX(group->first_ns, group->last_ns),
			       .is_return = true };

	if (!call->is_read)
		call->member = intern_string(&reader->profile->strings,
					     symbolizer_lock_argument(reader->symbolizer, &place));
	call->is_read = true;
	return call->member;
}

/*
 * The lock is what the first function outside its primitives passes in, or what that was passed if
 * it is a wrapper. A spinning wait inside another lock's primitive is for a lock of that
 * primitive's, and the frames beyond are about the other lock.
 */
static const char *member_waited_for(struct call_reader *reader, const struct wait_group *group)
{
	const struct profile *profile = reader->profile;
	const struct stack *stack = &profile->stacks.items[group->key.stack];

	for (uint32_t depth = 1; depth < stack->depth; depth++) {
		const struct function *function = function_at(&reader->functions, stack, depth);
		bool is_foreign =
			group->key.type == LOCK_SPINLOCK && function->implements > LOCK_SPINLOCK;
		const char *member;

		if (!function->key.name || function->key.user)
			break;
		if (stack_frame(profile, stack, depth)->inlined ||
		    function->role == FRAME_TRACING ||
		    (function->implements != LOCK_UNKNOWN && !is_foreign))
			continue;
		member = member_passed_by(reader, group,
					  profile->stack_frames.items[stack->first + depth]);
		if (member || is_foreign || function->role != FRAME_LOCKING)
			return member;
	}
	return NULL;
}

/* Whether "wait_queue_head.lock" can be what a helper sees of "eventfd_ctx.wqh.lock". */
static bool is_inner_view(const char *inner, const char *whole)
{
	const char *member = strchr(inner, '.'), *last = strrchr(whole, '.');

	return member && last && last != strchr(whole, '.') && !strcmp(member, last);
}

static void find_call_members(struct profile *profile, struct symbolizer *symbolizer)
{
	struct call_reader reader = { .profile = profile, .symbolizer = symbolizer };
	bool *is_disputed = xcalloc(profile->locks.count, sizeof(*is_disputed));

	reader.calls = xcalloc(profile->frames.count, sizeof(*reader.calls));
	functions_init(&reader.functions, profile);
	vec_each(group, &profile->groups) {
		struct lock *lock = &profile->locks.items[group->key.lock];
		const char *known = lock->facts.call_member, *member;

		if (group->key.type != lock->type || lock->process != NO_ID ||
		    is_disputed[group->key.lock])
			continue;
		member = member_waited_for(&reader, group);
		if (!member || member == known || (known && is_inner_view(member, known)))
			continue;
		is_disputed[group->key.lock] = known && !is_inner_view(known, member);
		lock->facts.call_member = is_disputed[group->key.lock] ? NULL : member;
	}
	functions_fini(&reader.functions);
	free(reader.calls);
	free(is_disputed);
}

void naming_gather_facts(struct profile *profile, struct pass *pass)
{
	find_symbols(profile, pass->symbolizer);
	find_dynamic(profile, pass->maps);
	find_call_members(profile, pass->symbolizer);
}
