#include "analyzer/modules/etm/functions.h"

#include "analyzer/modules/etm/losses.h"
#include "analyzer/modules/etm/walk.h"
#include "formats/output/units.h"

/* What is known of the code at one place in a file, whichever process has it and where. */
struct code_place {
	const uint8_t *key;
	uint32_t name;
	uint64_t left; /* of its function; 0 if that is not known */
};

struct function_name {
	struct name_key {
		const char *function, *module;
	} key;
};

struct counted_thread {
	struct thread_key {
		int64_t tid, instance;
	} key;
	struct etm_who who;
	uint64_t instructions;
};

/* Whose the packets are that a CPU's flow is being given. */
struct lane {
	struct counting *job;
	struct cs_flow *flow;
	uint32_t thread; /* NO_ID if the filter leaves it out */
	struct place place;
	bool in_guest;

	/* The code that was last looked up. */
	uint64_t code_address;
	const uint8_t *code;
	size_t code_size;
};

struct counting {
	struct pass *pass;
	const struct cs_flow_library *library;
	const struct task_filter *filter;
	struct etm_functions *result;
	struct etm_walk walk;
	VEC(struct lane *) lanes; /* by the index of the source */
	TABLE(struct code_place) places;
	TABLE(struct function_name) names;
	TABLE(struct counted_thread) threads;
	TABLE(struct etm_function) rows;
	TABLE(struct etm_missing_code) missing;
	struct error *err;
};

void etm_functions_fini(struct etm_functions *functions)
{
	vec_fini(&functions->rows);
	vec_fini(&functions->missing);
}

static struct place place_at(const struct lane *lane, uint64_t address)
{
	struct place place = lane->place;

	place.address = address;
	place.user = true;
	place.user = maps_user_at(lane->job->pass->maps, &place);
	return place;
}

static size_t code_at(void *state, uint64_t address, const uint8_t **bytes)
{
	struct lane *lane = state;

	if (address - lane->code_address >= lane->code_size) {
		struct place place = place_at(lane, address);

		if (lane->thread == NO_ID || lane->in_guest)
			return 0;
		lane->code_address = address;
		lane->code_size = symbolizer_code(lane->job->pass->symbolizer, &place, &lane->code);
		if (!lane->code_size)
			return 0;
	}
	*bytes = lane->code + (address - lane->code_address);
	return lane->code_size - (address - lane->code_address);
}

static uint32_t name_id(struct counting *job, const char *function, const char *module)
{
	struct name_key key = { intern_string(&job->pass->strings, function),
				intern_string(&job->pass->strings, module) };

	return table_id(&job->names, &key);
}

/* Inlined code counts for the function that holds it. */
static const struct code_place *describe(struct lane *lane, uint64_t address, const uint8_t *code)
{
	struct counting *job = lane->job;
	struct code_place *known = table_find(&job->places, &code);
	struct frame frames[FRAMES_AT_MAX];
	const struct frame *frame;
	struct place place;

	if (likely(known))
		return known;
	place = place_at(lane, address);
	frame = &frames[symbolize_code(job->pass->symbolizer, &place, frames) - 1];
	known = table_get(&job->places, &code);
	known->name = name_id(job, frame->function, frame->module);
	known->left = frame->function ? elapsed(frame->offset, frame->size) : 0;
	return known;
}

static void count(struct lane *lane, uint32_t name, uint64_t instructions)
{
	struct counting *job = lane->job;
	struct etm_function_key key = { lane->thread, name };

	if (!instructions)
		return;
	table_get(&job->rows, &key)->instructions += instructions;
	job->threads.items[lane->thread].instructions += instructions;
	job->result->instructions += instructions;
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

/* Code can run off the end of one function into the next, with no branch between. */
static void on_ran(void *state, const struct cs_instructions *ran)
{
	struct lane *lane = state;
	uint64_t address = ran->start, left = ran->count;
	const uint8_t *code;
	size_t size;

	if (lane->thread == NO_ID)
		return;
	lane->job->result->followed_branches += ran->ends_in_branch;
	while (ran->has_path && left && (size = code_at(lane, address, &code))) {
		const struct code_place *place = describe(lane, address, code);
		uint64_t here = left;

		if (place->left && place->left < MIN(elapsed(address, ran->end), size))
			here = instructions_in(code, place->left, ran->thumb);
		here = MIN(MAX(here, 1), left);
		count(lane, place->name, here);
		address += place->left;
		left -= here;
	}
	if (left)
		count(lane, name_id(lane->job, NULL, NULL), left);
}

static const char *describe_missing(const struct lane *lane, uint64_t address)
{
	const struct maps *maps = lane->job->pass->maps;
	struct place place = place_at(lane, address);
	const struct mapping *mapping = maps_user_at(maps, &place);
	uint64_t kernel = maps_kernel(maps).anchor_address;

	if (lane->in_guest)
		return "[a guest]";
	if (mapping)
		return mapping->file == NO_ID ? "[anonymous memory]"
					      : maps_path(maps, mapping->file);
	if (address >> 63 || (kernel && address >= kernel))
		return "[the kernel]";
	return lane->place.pid < 0 ? "[an unknown process]" : "[no known mapping]";
}

static void on_lost(void *state, uint64_t address)
{
	struct lane *lane = state;
	const char *what;

	if (lane->thread == NO_ID)
		return;
	what = intern_string(&lane->job->pass->strings, describe_missing(lane, address));
	table_get(&lane->job->missing, &what)->times++;
}

static struct lane *lane_of(struct counting *job, const struct etm_track *track)
{
	struct lane **slot;

	vec_extend(&job->lanes, (size_t)track->source->index + 1);
	slot = &job->lanes.items[track->source->index];
	if (*slot || job->walk.stopped)
		return job->walk.stopped ? NULL : *slot;
	*slot = xcalloc(1, sizeof(**slot));
	**slot = (struct lane){ .job = job, .thread = NO_ID };
	(*slot)->flow =
		cs_flow_new(job->library, track->source->stream.unit,
			    &(struct cs_flow_client){ code_at, on_ran, on_lost, *slot }, job->err);
	job->walk.stopped = !(*slot)->flow;
	if (track->source->stream.unit->etm4.id8)
		notes_add(
			&job->pass->warnings,
			"%s: a trace unit speculates, so the last instructions before a change of "
			"thread may count for the next",
			job->pass->meta->name);
	return job->walk.stopped ? NULL : *slot;
}

static uint32_t thread_of(struct counting *job, struct etm_track *track)
{
	const struct etm_who *who = etm_track_who(track);
	struct thread_key key = { who->tid, who->tid ? who->instance : NO_ID };
	uint32_t id;

	if (!task_filter_allows_track(job->filter, track))
		return NO_ID;
	id = table_id(&job->threads, &key);
	job->threads.items[id].who = *who;
	if (!who->tid)
		job->threads.items[id].who.comm = "swapper";
	return id;
}

/* Where the host's kernel is at EL2, EL1 is a guest's, and so is the EL0 that follows it. */
static bool is_in_guest(const struct lane *lane, const struct etm_track *track)
{
	if (track->source->stream.unit->tid_field != CS_TID_IN_VMID)
		return false;
	return track->level == 1 || (lane->in_guest && track->level == 0);
}

/* What has been fed must be followed before the thread or its mappings change. */
static void update_lane(struct lane *lane, struct etm_track *track)
{
	uint64_t time_ns = etm_track_ns(track);

	cs_flow_flush(lane->flow);
	lane->thread = thread_of(lane->job, track);
	lane->in_guest = is_in_guest(lane, track);
	lane->place.pid = etm_track_who(track)->pid;
	lane->place.first_ns = time_ns ? time_ns : track->window.begin_ns;
	lane->place.last_ns = time_ns ? time_ns : track->window.end_ns;
	lane->code_size = 0;
}

static void on_packet(void *state, struct etm_track *track, const struct cs_packet *packet)
{
	struct counting *job = state;
	struct lane *lane = lane_of(job, track);

	if (!lane)
		return;
	if (packet->has_context || packet->is_gap || packet->is_loss || packet->kind == CS_ASYNC ||
	    (packet->kind == CS_TIMESTAMP && etm_has_time(job->walk.sideband)))
		update_lane(lane, track);
	job->result->packets++;
	if (lane->thread != NO_ID)
		job->result->branches += packet->branches;
	cs_flow_feed(lane->flow, packet);
}

static void on_broken(void *state, struct etm_track *track)
{
	struct lane *lane = lane_of(state, track);

	if (lane)
		cs_flow_break(lane->flow);
}

static int compare_rows(const void *left, const void *right)
{
	const struct etm_function *a = left, *b = right;

	if (a->thread_instructions != b->thread_instructions)
		return COMPARE(b->thread_instructions, a->thread_instructions);
	if (a->key.thread != b->key.thread)
		return COMPARE(a->key.thread, b->key.thread);
	if (a->instructions != b->instructions)
		return COMPARE(b->instructions, a->instructions);
	return COMPARE(a->key.name, b->key.name);
}

static int compare_missing(const void *left, const void *right)
{
	const struct etm_missing_code *a = left, *b = right;

	return a->times != b->times ? COMPARE(b->times, a->times) : strcmp(a->key, b->key);
}

static void collect(struct counting *job)
{
	struct etm_functions *result = job->result;

	vec_each(row, &job->rows) {
		const struct counted_thread *thread = &job->threads.items[row->key.thread];

		row->who = thread->who;
		row->thread_instructions = thread->instructions;
		row->function = job->names.items[row->key.name].key.function;
		row->module = job->names.items[row->key.name].key.module;
		vec_push(&result->rows, *row);
	}
	vec_each(code, &job->missing)
		vec_push(&result->missing, *code);
	vec_sort(&result->rows, compare_rows);
	vec_sort(&result->missing, compare_missing);
	/* ETMv3 reports only some of its branches as such. */
	result->branches = MAX(result->branches, result->followed_branches);
}

static void counting_fini(struct counting *job)
{
	uint64_t failures = 0;

	vec_each(lane, &job->lanes) {
		if (*lane && (*lane)->flow) {
			failures += cs_flow_failures((*lane)->flow);
			cs_flow_free((*lane)->flow);
		}
		free(*lane);
	}
	if (failures)
		notes_add(&job->pass->warnings,
			  "%s: libopencsd gave up %s time%s, each until the next sync",
			  job->pass->meta->name, as_count(failures).text, plural(failures));
	etm_walk_fini(&job->walk);
	vec_fini(&job->lanes);
	table_fini(&job->places);
	table_fini(&job->names);
	table_fini(&job->threads);
	table_fini(&job->rows);
	table_fini(&job->missing);
}

int etm_count_functions(const struct etm_sideband *sideband, const struct cs_flow_library *library,
			const struct task_filter *filter, struct etm_functions *functions,
			struct error *err)
{
	struct counting job = { sideband->pass, library, filter, functions, .err = err };
	int result;

	etm_walk_init(&job.walk, sideband,
		      &(struct etm_listener){
			      .packet = on_packet, .broken = on_broken, .context = &job });
	result = etm_walk_run(&job.walk, err);
	if (job.walk.stopped)
		result = error_context(err, "%s", job.pass->meta->name);
	etm_count_losses(sideband, job.walk.decoder);
	collect(&job);
	counting_fini(&job);
	return result;
}
