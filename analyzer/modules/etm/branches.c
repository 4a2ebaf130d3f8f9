#include "analyzer/modules/etm/branches.h"

#include "formats/output/out.h"

#define FILES_OFFERED 8

struct lane {
	struct etm_step last;
	bool has_last;
	struct etm_edge_key range; /* that `last` is in, but for its end */
};

struct traced_file {
	uint32_t key;
};

struct counting {
	VEC(struct lane) lanes; /* by the index of the source */
	TABLE(struct etm_edge) edges;
};

static void count(struct counting *job, struct etm_edge_key key)
{
	if (key.file != NO_ID)
		table_get(&job->edges, &key)->count++;
}

static uint64_t last_instruction(const struct etm_step *step)
{
	return step->file_address + (step->end - step->start) -
	       (step->instructions ? step->last_size : 0);
}

static void close_range(struct counting *job, struct lane *lane)
{
	if (lane->has_last && lane->range.to >= lane->range.from)
		count(job, lane->range);
	lane->has_last = false;
}

static void count_branch(struct counting *job, const struct etm_step *from,
			 const struct etm_step *to)
{
	uint64_t source = last_instruction(from), target = to->file_address;

	if (from->file == to->file) {
		count(job, (struct etm_edge_key){ source, target, to->file, ETM_EDGE_BRANCH });
		return;
	}
	count(job, (struct etm_edge_key){ source, ETM_OTHER_FILE, from->file, ETM_EDGE_BRANCH });
	count(job, (struct etm_edge_key){ ETM_OTHER_FILE, target, to->file, ETM_EDGE_BRANCH });
}

/* An exception ends a range at the instruction that will start the next, so no edge is lost. */
static void on_step(void *state, const struct etm_track *track, const struct etm_step *step)
{
	struct counting *job = state;
	struct lane *lane = vec_get(&job->lanes, track->source->index);
	const struct etm_step *last = &lane->last;
	bool follows = lane->has_last && step->join == ETM_JOIN_DIRECT && step->is_in_time;
	enum cs_ending ending = follows ? last->ending : CS_ENDS_UNKNOWN;

	if (ending == CS_JUMPS || ending == CS_CALLS || ending == CS_RETURNS)
		count_branch(job, last, step);
	if (ending != CS_GOES_ON || step->start != last->end || step->name != last->name ||
	    step->file != last->file) {
		close_range(job, lane);
		lane->range = (struct etm_edge_key){
			.from = step->file_address,
			.file = step->file,
			.kind = ending == CS_RETURNS ? ETM_EDGE_RETURNED_RANGE : ETM_EDGE_RANGE,
		};
	}
	lane->range.to = last_instruction(step);
	lane->last = *step;
	lane->has_last = step->is_in_time;
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static bool is_meant(const char *path, const char *binary)
{
	const char *name = base_name(path), *suffix = strstr(name, ".so");

	if (binary)
		return !strcmp(path, binary) || !strcmp(name, binary);
	return *name != '[' && !(suffix && (!suffix[3] || suffix[3] == '.'));
}

static int choose_file(const struct counting *job, const struct etm_follower *follower,
		       const char *binary, uint32_t *chosen, struct error *err)
{
	const struct pass *pass = follower->sideband->pass;
	const char *missed = etm_most_missed(follower);
	TABLE(struct traced_file) files = { 0 };
	struct out *list = out_open_memory();
	size_t meant = 0;

	vec_each(edge, &job->edges)
		(void)table_get(&files, &edge->key.file);
	vec_each(file, &files) {
		const char *path = maps_path(pass->maps, file->key);

		if (is_meant(path, binary) && !meant++)
			*chosen = file->key;
		if (file - files.items < FILES_OFFERED)
			out_printf(list, "%s%s", file == files.items ? "; it has " : ", ", path);
	}
	if (!meant && missed)
		out_printf(list, "; %s could not be read (try --symfs or --buildid-dir)", missed);
	table_fini(&files);

	char *text = out_take(list, NULL);

	if (meant > 1)
		(void)error_set(err,
				"%s: a profile is of one program, so choose with --binary or -p%s",
				pass->meta->name, text);
	else if (!meant)
		(void)error_set(err, "%s: the selected trace has no code of %s%s", pass->meta->name,
				binary ? binary : "a program", text);
	free(text);
	return meant == 1 ? 0 : -1;
}

static int compare_edges(const void *left, const void *right)
{
	const struct etm_edge_key *a = left, *b = right;

	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

int etm_count_branches(struct etm_follower *follower, const char *binary, struct etm_edges *edges,
		       struct error *err)
{
	struct counting job = { 0 };
	uint32_t file = NO_ID;
	int result;

	follower->step = on_step;
	follower->context = &job;
	result = etm_follow(follower, err);
	vec_each(lane, &job.lanes)
		close_range(&job, lane);
	if (!result)
		result = choose_file(&job, follower, binary, &file, err);
	vec_each(edge, &job.edges)
		if (edge->key.file == file)
			vec_push(edges, *edge);
	vec_sort(edges, compare_edges);
	vec_fini(&job.lanes);
	table_fini(&job.edges);
	return result;
}
