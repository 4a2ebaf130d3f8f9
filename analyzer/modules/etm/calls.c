#include "analyzer/modules/etm/calls.h"

#include "analyzer/modules/etm/paths.h"

/* A stack that would grow deeper starts afresh, as after a loss. */
#define DEPTH_MAX 4096

struct stack_frame {
	uint32_t name, stack;
	uint64_t return_address; /* in its caller; 0 if unknown */
	bool is_handler;	 /* of an exception */
};

/* One thread's path, as far as it has been read. */
struct replay {
	struct etm_calls *calls;
	const struct etm_follower *follower;
	const struct etm_stretch *stretch;
	struct etm_visit last;
	VEC(struct stack_frame) frames; /* outermost first */

	struct etm_call open; /* still gaining instructions */
	bool is_open, stopped;
	VEC(struct etm_call) newest; /* a ring, for calls->last */
	uint64_t closed;
};

void etm_calls_fini(struct etm_calls *calls)
{
	table_fini(&calls->stacks);
}

static void hand_over(struct replay *replay, const struct etm_call *call)
{
	if (!replay->stopped)
		replay->stopped = !replay->calls->call(replay->calls->context, call);
}

static void close_call(struct replay *replay)
{
	uint64_t last = replay->calls->last;

	if (!replay->is_open)
		return;
	if (!last)
		hand_over(replay, &replay->open);
	else if (replay->closed < last)
		vec_push(&replay->newest, replay->open);
	else
		replay->newest.items[replay->closed % last] = replay->open;
	replay->closed++;
	replay->is_open = false;
}

static void end_thread(struct replay *replay)
{
	close_call(replay);
	for (size_t i = 0; i < replay->newest.count; i++)
		hand_over(replay,
			  &replay->newest.items[(replay->closed + i) % replay->newest.count]);
	replay->newest.count = replay->frames.count = replay->closed = 0;
}

static void open_call(struct replay *replay, enum etm_event event, const struct etm_visit *visit,
		      size_t depth)
{
	bool is_hole = event == ETM_TRACE_OFF || event == ETM_TRACE_LOST;

	close_call(replay);
	replay->is_open = true;
	replay->open = (struct etm_call){
		.event = event,
		.thread = replay->stretch->thread,
		.name = is_hole ? NO_ID : replay->frames.items[depth].name,
		.stack = replay->frames.items[depth].stack,
		.depth = depth,
		.cpu = replay->stretch->cpu,
		.address = visit->start,
		.time_ns = visit->time_ns,
		.earliest_ns = visit->earliest_ns,
		.latest_ns = visit->latest_ns,
		.end_ns = visit->time_ns,
	};
}

static size_t shown_depth(const struct replay *replay)
{
	uint64_t levels = replay->calls->levels;

	return (levels ? MIN(replay->frames.count, levels) : replay->frames.count) - 1;
}

static bool is_missing(const struct replay *replay, uint32_t name)
{
	return replay->follower->names.items[name].key.is_missing;
}

/* `event` is ETM_EVENT_COUNT if the thread has stayed in its function. */
static void report(struct replay *replay, enum etm_event event, const struct etm_visit *visit)
{
	size_t depth = shown_depth(replay);
	const struct etm_call *open = &replay->open;
	bool is_hidden = depth + 1 < replay->frames.count;
	bool is_same = replay->is_open && open->name != NO_ID && open->depth == depth &&
		       open->stack == replay->frames.items[depth].stack;

	if (!visit->is_in_time) {
		close_call(replay);
		return;
	}
	if (is_missing(replay, visit->name)) {
		if (!replay->is_open || open->name != visit->name) {
			open_call(replay, ETM_NO_CODE, visit, depth);
			replay->open.name = visit->name;
		}
	} else if (is_hidden || event == ETM_EVENT_COUNT) {
		if (!is_same || open->event == ETM_NO_CODE)
			open_call(replay, ETM_START, visit, depth);
	} else if (event != ETM_RETURN || !is_same || open->event == ETM_NO_CODE ||
		   depth + 1 != replay->calls->levels) {
		open_call(replay, event, visit, depth);
	}
	replay->open.instructions += visit->instructions;
	replay->open.end_ns = MAX(replay->open.end_ns, visit->end_ns);
}

static void report_hole(struct replay *replay, enum etm_event event, const struct etm_visit *visit)
{
	if (visit->is_in_time && replay->is_open)
		open_call(replay, event, visit, shown_depth(replay));
}

static void push(struct replay *replay, struct stack_frame frame)
{
	size_t count = replay->frames.count;
	struct etm_stack_key key = { count ? replay->frames.items[count - 1].stack : NO_ID,
				     frame.name };

	frame.stack = table_id(&replay->calls->stacks, &key);
	vec_push(&replay->frames, frame);
}

static enum etm_event restart(struct replay *replay, const struct etm_visit *visit)
{
	replay->frames.count = 0;
	push(replay, (struct stack_frame){ .name = visit->name });
	return ETM_START;
}

/* The innermost frame goes on in another function, and will return where it would have. */
static void rename_top(struct replay *replay, uint32_t name)
{
	struct stack_frame frame = replay->frames.items[replay->frames.count - 1];

	if (frame.name == name)
		return;
	frame.name = name;
	replay->frames.count--;
	push(replay, frame);
}

static enum etm_event enter(struct replay *replay, const struct etm_visit *visit)
{
	const struct etm_visit *last = &replay->last;
	bool is_handler = last->ending == CS_TAKES_EXCEPTION;
	bool will_return = is_handler || last->ending == CS_CALLS;

	if (replay->frames.count == DEPTH_MAX)
		return restart(replay, visit);
	push(replay, (struct stack_frame){ .name = visit->name,
					   .return_address = will_return ? last->end : 0,
					   .is_handler = is_handler });
	return is_handler ? ETM_EXCEPTION : ETM_CALL;
}

/* Leaves the frames as far as the one that returns to this address, if there is one. */
static bool return_by_address(struct replay *replay, const struct etm_visit *visit)
{
	for (size_t i = replay->frames.count; --i;) {
		if (replay->frames.items[i].return_address == visit->start) {
			replay->frames.count = i;
			rename_top(replay, visit->name);
			return true;
		}
	}
	return false;
}

/* The same by the function, among the outermost `count` frames, as after longjmp. */
static bool return_by_name(struct replay *replay, const struct etm_visit *visit, size_t count)
{
	for (; count; count--) {
		if (replay->frames.items[count - 1].name == visit->name) {
			replay->frames.count = count;
			return true;
		}
	}
	return false;
}

/* A return to no known caller leaves nothing of the stack to rely on. */
static enum etm_event leave(struct replay *replay, const struct etm_visit *visit)
{
	if (return_by_address(replay, visit) ||
	    return_by_name(replay, visit, replay->frames.count - 1))
		return ETM_RETURN;
	/* The kernel delivers a signal by returning to its handler, and that returns to a stub. */
	for (size_t i = replay->frames.count; --i;) {
		if (replay->frames.items[i].is_handler &&
		    (replay->last.ending == CS_LEAVES_EXCEPTION || i + 1 == replay->frames.count)) {
			replay->frames.count = i + 1;
			rename_top(replay, visit->name);
			return ETM_JUMP;
		}
	}
	restart(replay, visit);
	return ETM_RETURN;
}

/* After code that was not seen, only the address says where in the stack the thread is. */
static enum etm_event reappear(struct replay *replay, const struct etm_visit *visit)
{
	const struct etm_visit *last = &replay->last;
	bool was_missing = is_missing(replay, last->name);

	if (last->ending == CS_CALLS && visit->start == last->end)
		return ETM_RETURN;
	if (return_by_address(replay, visit))
		return ETM_RETURN;
	if (visit->is_entry)
		return enter(replay, visit);
	if (return_by_name(replay, visit, replay->frames.count))
		return ETM_START;
	if (!was_missing || !is_missing(replay, visit->name))
		return restart(replay, visit);
	rename_top(replay, visit->name);
	return ETM_JUMP;
}

static enum etm_event go_on(struct replay *replay, const struct etm_visit *visit)
{
	switch (replay->last.ending) {
	case CS_CALLS:
	case CS_TAKES_EXCEPTION:
		return enter(replay, visit);
	case CS_RETURNS:
	case CS_LEAVES_EXCEPTION:
		return leave(replay, visit);
	case CS_ENDS_UNKNOWN:
		return reappear(replay, visit);
	default:
		if (visit->name == replay->last.name)
			return ETM_EVENT_COUNT;
		/* Some code returns with a plain indirect branch. */
		if (visit->start == replay->frames.items[replay->frames.count - 1].return_address)
			return leave(replay, visit);
		rename_top(replay, visit->name);
		return ETM_JUMP;
	}
}

/*
 * A thread that goes on at the very instruction where it stopped has missed nothing, unless trace
 * was dropped: in the kernel, all its turns end and start at one place.
 */
static enum etm_event move(struct replay *replay, const struct etm_visit *visit)
{
	const struct etm_visit *last = &replay->last;

	if (!replay->frames.count)
		return restart(replay, visit);
	if (visit->start == last->end && !visit->follows_loss &&
	    (last->ending == CS_TAKES_EXCEPTION || last->ending == CS_GOES_ON)) {
		rename_top(replay, visit->name);
		return visit->name == last->name ? ETM_EVENT_COUNT : ETM_JUMP;
	}
	if (visit->join == ETM_JOIN_DIRECT)
		return go_on(replay, visit);
	if (visit->join == ETM_JOIN_GAP && !visit->follows_loss) {
		report_hole(replay, ETM_TRACE_OFF, visit);
		return reappear(replay, visit);
	}
	report_hole(replay, ETM_TRACE_LOST, visit);
	return restart(replay, visit);
}

int etm_list_calls(struct etm_calls *calls, struct etm_follower *follower, struct error *err)
{
	struct etm_visit *visits = xcalloc(ETM_STRETCH_MAX, sizeof(*visits));
	struct replay replay = { .calls = calls, .follower = follower };
	struct etm_paths paths = { 0 };
	int result = etm_paths_gather(&paths, follower, err);

	for (size_t i = 0; i < paths.stretches.count && !result && !replay.stopped; i++) {
		const struct etm_stretch *stretch = &paths.stretches.items[i];
		size_t count = etm_paths_read(&paths, stretch, visits);

		if (i && stretch[-1].thread != stretch->thread)
			end_thread(&replay);
		replay.stretch = stretch;
		for (const struct etm_visit *visit = visits; visit < visits + count; visit++) {
			report(&replay, move(&replay, visit), visit);
			replay.last = *visit;
		}
	}
	end_thread(&replay);
	vec_fini(&replay.frames);
	vec_fini(&replay.newest);
	etm_paths_fini(&paths);
	free(visits);
	return result;
}
