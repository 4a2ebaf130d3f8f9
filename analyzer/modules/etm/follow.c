#include "analyzer/modules/etm/follow.h"

#include "analyzer/modules/etm/losses.h"
#include "analyzer/modules/etm/position.h"
#include "formats/output/units.h"

/* With no timestamp for this many steps, they are dated by the one before. */
#define UNDATED_MAX 16384

/* What is known of the code at one place in a file, whichever process has it and where. */
struct code_place {
	const uint8_t *key;
	uint64_t left; /* of its function; 0 if that is not known */
	uint64_t file_address;
	uint32_t name, file;
	bool is_entry;
};

/* One CPU's flow, and whose the packets are that it is being given. */
struct lane {
	struct etm_follower *follower;
	struct etm_track *track;
	struct cs_flow *flow;
	struct etm_position position;
	uint32_t thread; /* NO_ID if the filter leaves it out */
	enum etm_join join;
	struct etm_step last;

	/* Unlike the end of a slice, these are known to have dropped trace. */
	uint64_t losses, damages;
	VEC(uint64_t) losses_seen; /* by thread */
	bool is_broken, was_lossy;

	/* Since the last timestamp. */
	uint64_t timestamp, branches;
	bool is_stamped;	      /* there has been no gap */
	VEC(struct etm_step) undated; /* with a timestamp unless a gap came first */

	/* The code that was last looked up. */
	uint64_t code_address;
	const uint8_t *code;
	size_t code_size;
};

static struct pass *pass_of(const struct lane *lane)
{
	return lane->follower->sideband->pass;
}

static size_t code_at(void *state, uint64_t address, const uint8_t **bytes)
{
	struct lane *lane = state;

	if (address - lane->code_address >= lane->code_size) {
		if (lane->thread == NO_ID || lane->position.in_guest)
			return 0;

		struct place place = etm_place_at(&lane->position, pass_of(lane)->maps, address);

		lane->code_address = address;
		lane->code_size = symbolizer_code(pass_of(lane)->symbolizer, &place, &lane->code);
		if (!lane->code_size)
			return 0;
	}
	*bytes = lane->code + (address - lane->code_address);
	return lane->code_size - (address - lane->code_address);
}

static uint32_t name_id(struct lane *lane, const char *function, const char *module,
			bool is_missing)
{
	struct interner *strings = &pass_of(lane)->strings;
	struct etm_name_key key = { intern_string(strings, function),
				    intern_string(strings, module), is_missing };

	return table_id(&lane->follower->names, &key);
}

static uint32_t missing_name(struct lane *lane, uint64_t address)
{
	return name_id(lane, NULL, etm_module_at(&lane->position, pass_of(lane)->maps, address),
		       true);
}

/* Inlined code counts for the function that holds it. */
static const struct code_place *describe(struct lane *lane, uint64_t address, const uint8_t *code)
{
	struct code_place *known = table_find(&lane->follower->places, &code);
	struct pass *pass = pass_of(lane);
	struct frame frames[FRAMES_AT_MAX];
	const struct frame *frame;
	struct place place;

	if (likely(known))
		return known;
	place = etm_place_at(&lane->position, pass->maps, address);
	frame = &frames[symbolize_code(pass->symbolizer, &place, frames) - 1];
	known = table_get(&lane->follower->places, &code);
	known->name = name_id(lane, frame->function, frame->module, false);
	known->left = frame->function ? elapsed(frame->offset, frame->size) : 0;
	known->is_entry = frame->function && !frame->offset;
	known->file = place.user ? maps_user_at(pass->maps, &place)->file : NO_ID;
	known->file_address = place.user ? symbolizer_file_address(pass->symbolizer, &place) : 0;
	return known;
}

static bool is_in_time(const struct etm_follower *follower, uint64_t time_ns)
{
	const struct time_windows *windows = &follower->filter->time;

	return !windows->count || (time_ns && time_windows_overlap(windows, time_ns, time_ns));
}

static void deliver(const struct lane *lane, struct etm_step *step)
{
	struct etm_follower *follower = lane->follower;

	step->is_in_time = is_in_time(follower, step->time_ns);
	if (step->is_in_time) {
		follower->instructions += step->instructions;
		follower->followed_branches += step->ends_in_branch;
		follower->branches += step->ends_in_branch;
		follower->names.items[step->name].times_missed +=
			step->ending == CS_ENDS_UNKNOWN && !step->instructions;
	}
	follower->step(follower->context, lane->track, step);
}

/*
 * Hands over the steps since the last timestamp; `next` is the one that follows them, or 0. If the
 * unit was off in between, a step goes by the timestamp that is on its side of the gap.
 */
static void date_steps(struct lane *lane, uint64_t next)
{
	const struct etm_sideband *sideband = lane->follower->sideband;
	uint64_t last = lane->timestamp, total = 0, done = 0, followed = 0;
	uint64_t last_ns = etm_ns(sideband, last), next_ns = etm_ns(sideband, next);
	bool is_smooth = last_ns && next_ns > last_ns && lane->is_stamped;
	uint64_t near = last ? last : next, near_ns = last ? last_ns : next_ns;

	vec_each(step, &lane->undated) {
		total += step->instructions;
		followed += step->ends_in_branch;
	}
	vec_each(step, &lane->undated) {
		if (!step->timestamp && next) {
			near = next;
			near_ns = next_ns;
		}
		step->timestamp = near;
		step->time_ns = near_ns;
		if (is_smooth && done < total)
			step->time_ns +=
				(uint64_t)(share_of(done, total) * (double)(next_ns - last_ns));
		else if (is_smooth && total)
			step->time_ns = next_ns;
		step->earliest_ns = last_ns ? last_ns : lane->track->window.begin_ns;
		step->latest_ns =
			next_ns && next_ns >= last_ns ? next_ns : lane->track->window.end_ns;
		done += step->instructions;
		deliver(lane, step);
	}
	/* ETMv3 reports only some of its branches as such. */
	if (is_in_time(lane->follower, last_ns))
		lane->follower->branches += elapsed(followed, lane->branches);
	lane->undated.count = lane->branches = 0;
}

static void add_step(struct lane *lane, struct etm_step step)
{
	step.thread = lane->thread;
	step.join = lane->join;
	if (step.join != ETM_JOIN_DIRECT) {
		uint64_t *seen = vec_get(&lane->losses_seen, step.thread);

		step.follows_loss = *seen != lane->losses;
		*seen = lane->losses;
	}
	step.timestamp = lane->is_stamped ? lane->timestamp : 0;
	lane->join = ETM_JOIN_DIRECT;
	lane->last = step;
	vec_push(&lane->undated, step);
}

/* A Thumb instruction has a second halfword if its first is at least 0xe800. */
static uint64_t instructions_in(const uint8_t *code, uint64_t size, bool thumb)
{
	uint64_t instructions = 0;

	if (!thumb)
		return size / 4;
	for (uint64_t at = 0; at + 1 < size; at += code[at + 1] >= 0xe8 ? 4 : 2)
		instructions++;
	return instructions;
}

static struct etm_step step_at(const struct code_place *place, uint64_t address)
{
	return (struct etm_step){ .start = address,
				  .end = address,
				  .file_address = place->file_address,
				  .name = place->name,
				  .file = place->file,
				  .is_entry = place->is_entry };
}

/* A system call can be a function's last instruction, and is still that function's. */
static void add_exception(struct lane *lane, const struct cs_instructions *ran)
{
	const struct etm_step *last = &lane->last;
	bool goes_on = lane->join == ETM_JOIN_DIRECT && last->ending == CS_GOES_ON;
	uint64_t address = ran->has_path ? ran->start : last->end;
	struct etm_step step = { .start = address, .end = address, .file = NO_ID };
	const uint8_t *code;

	if (!ran->has_path && !goes_on) {
		lane->join = MAX(lane->join, ETM_JOIN_GAP);
		return;
	}
	if (code_at(lane, address, &code))
		step = step_at(describe(lane, address, code), address);
	else
		step.name = missing_name(lane, address);
	if (goes_on && last->end == address && last->name != step.name)
		step = (struct etm_step){ address, address, .name = last->name, .file = NO_ID };
	step.ending = CS_TAKES_EXCEPTION;
	add_step(lane, step);
}

/* Code can run off the end of one function into the next, with no branch between. */
static void on_ran(void *state, const struct cs_instructions *ran)
{
	struct lane *lane = state;
	uint64_t address = ran->start, left = ran->count;
	const uint8_t *code;
	size_t size;

	if (lane->thread == NO_ID)
		return;
	if (ran->ending == CS_TAKES_EXCEPTION)
		add_exception(lane, ran);
	while (ran->has_path && left && (size = code_at(lane, address, &code))) {
		const struct code_place *place = describe(lane, address, code);
		struct etm_step step = step_at(place, address);
		uint64_t here = left;

		if (place->left && place->left < MIN(elapsed(address, ran->end), size))
			here = instructions_in(code, place->left, ran->thumb);
		step.instructions = MIN(MAX(here, 1), left);
		left -= step.instructions;
		step.end = address = left ? address + place->left : ran->end;
		step.ending = left ? CS_GOES_ON : ran->ending;
		step.ends_in_branch = !left && ran->ends_in_branch;
		step.last_size = ran->last_size;
		add_step(lane, step);
	}
	if (left)
		add_step(lane, (struct etm_step){ address, ran->end, .instructions = left,
						  .name = name_id(lane, NULL, NULL, false),
						  .file = NO_ID, .ending = CS_ENDS_UNKNOWN });
}

static void on_lost(void *state, uint64_t address)
{
	struct lane *lane = state;

	if (lane->thread != NO_ID)
		add_step(lane,
			 (struct etm_step){ address, address, .name = missing_name(lane, address),
					    .file = NO_ID, .ending = CS_ENDS_UNKNOWN });
}

static void interrupt_lane(struct lane *lane, enum etm_join join)
{
	lane->join = MAX(lane->join, join);
	lane->is_stamped = false;
}

static void on_gave_up(void *state)
{
	struct lane *lane = state;

	lane->follower->failures++;
	lane->losses++;
	interrupt_lane(lane, ETM_JOIN_LOSS);
}

static struct lane *lane_of(struct etm_follower *follower, struct etm_track *track)
{
	const struct cs_unit *unit = track->source->stream.unit;
	struct pass *pass = follower->sideband->pass;
	struct lane **slot = vec_get(&follower->lanes, track->source->index);

	if (*slot || follower->walk.stopped)
		return follower->walk.stopped ? NULL : *slot;
	*slot = xcalloc(1, sizeof(**slot));
	**slot = (struct lane){ follower, track, .thread = NO_ID, .join = ETM_JOIN_LOSS,
				.is_broken = true };
	(*slot)->flow =
		cs_flow_new(follower->library, unit,
			    &(struct cs_flow_client){ code_at, on_ran, on_lost, on_gave_up, *slot },
			    follower->err);
	follower->walk.stopped = !(*slot)->flow;
	if (unit->etm4.id8)
		notes_add(
			&pass->warnings,
			"%s: a trace unit speculates, so the last instructions before a change of "
			"thread may count for the next",
			pass->meta->name);
	return follower->walk.stopped ? NULL : *slot;
}

static uint32_t thread_of(struct etm_follower *follower, struct etm_track *track)
{
	const struct etm_who *who = etm_track_who(track);
	struct etm_thread_key key = { who->tid, who->tid ? who->instance : NO_ID };
	uint32_t id;

	if (!id_ranges_allow(&follower->filter->cpus, track->source->cpu) ||
	    !task_filter_allows_who(follower->filter, who))
		return NO_ID;
	id = table_id(&follower->threads, &key);
	follower->threads.items[id].who = *who;
	if (!who->tid)
		follower->threads.items[id].who.comm = "swapper";
	return id;
}

static void resume_lane(struct lane *lane)
{
	const struct etm_track *track = lane->track;

	lane->losses += lane->was_lossy || track->slice.is_lossy ||
			lane->damages != track->source->stream.damages;
	lane->was_lossy = track->slice.is_lossy;
	lane->damages = track->source->stream.damages;
	lane->is_broken = false;
}

/* What has been fed must be followed before the thread, its mappings or the time change. */
static void update_lane(struct lane *lane, const struct cs_packet *packet)
{
	uint32_t thread = thread_of(lane->follower, lane->track);

	cs_flow_flush(lane->flow);
	if (lane->is_broken)
		resume_lane(lane);
	lane->losses += packet->is_loss;
	if (packet->is_gap || packet->is_loss || thread != lane->thread)
		interrupt_lane(lane, packet->is_loss ? ETM_JOIN_LOSS : ETM_JOIN_GAP);
	if (packet->kind == CS_TIMESTAMP && packet->number) {
		date_steps(lane, packet->number);
		lane->timestamp = packet->number;
		lane->is_stamped = true;
	} else if (lane->undated.count >= UNDATED_MAX) {
		date_steps(lane, 0);
	}
	lane->thread = thread;
	if (packet->kind != CS_TIMESTAMP || etm_has_time(lane->follower->sideband))
		lane->code_size = 0;
	etm_position_update(&lane->position, lane->track);
}

static void on_packet(void *state, struct etm_track *track, const struct cs_packet *packet)
{
	struct etm_follower *follower = state;
	struct lane *lane = lane_of(follower, track);

	if (!lane)
		return;
	if (etm_may_move(packet) || lane->undated.count >= UNDATED_MAX)
		update_lane(lane, packet);
	follower->packets++;
	if (lane->thread != NO_ID)
		lane->branches += packet->branches;
	cs_flow_feed(lane->flow, packet);
}

static void on_broken(void *state, struct etm_track *track)
{
	struct lane *lane = lane_of(state, track);

	if (!lane)
		return;
	cs_flow_break(lane->flow);
	interrupt_lane(lane, ETM_JOIN_LOSS);
	date_steps(lane, 0);
	lane->timestamp = 0;
	lane->is_broken = true;
}

static void free_lanes(struct etm_follower *follower)
{
	vec_each(lane, &follower->lanes) {
		if (*lane) {
			cs_flow_free((*lane)->flow);
			vec_fini(&(*lane)->undated);
			vec_fini(&(*lane)->losses_seen);
		}
		free(*lane);
	}
	vec_fini(&follower->lanes);
	table_fini(&follower->places);
}

int etm_follow(struct etm_follower *follower, struct error *err)
{
	struct pass *pass = follower->sideband->pass;
	int result;

	follower->err = err;
	etm_walk_init(&follower->walk, follower->sideband,
		      &(struct etm_listener){
			      .packet = on_packet, .broken = on_broken, .context = follower });
	result = etm_walk_run(&follower->walk, err);
	if (follower->walk.stopped)
		result = error_context(err, "%s", pass->meta->name);
	etm_count_losses(follower->sideband, follower->walk.decoder);
	if (follower->failures)
		notes_add(&pass->warnings,
			  "%s: the trace could not be followed in %s place%s, each until the next "
			  "sync",
			  pass->meta->name, as_count(follower->failures).text,
			  plural(follower->failures));
	pass->flawed |= follower->failures != 0;
	free_lanes(follower);
	etm_walk_fini(&follower->walk);
	return result;
}

void etm_follower_fini(struct etm_follower *follower)
{
	table_fini(&follower->names);
	table_fini(&follower->threads);
}

const char *etm_most_missed(const struct etm_follower *follower)
{
	const struct etm_name *most = NULL;

	vec_each(name, &follower->names)
		if (name->times_missed > (most ? most->times_missed : 0))
			most = name;
	return most ? most->key.module : NULL;
}
