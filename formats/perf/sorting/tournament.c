#include "formats/perf/sorting/tournament.h"

#define LEAST_WIDTH 2

void tournament_fini(struct tournament *tournament)
{
	free(tournament->times_ns);
	free(tournament->leaves);
	free(tournament->runs);
	vec_fini(&tournament->free_leaves);
	*tournament = (struct tournament){ 0 };
}

static void add_leaf(struct tournament *tournament, const struct run *run)
{
	size_t leaf = tournament->free_leaves.items[--tournament->free_leaves.count];

	tournament->runs[leaf] = *run;
	tournament->count++;
	tournament_replay(tournament, (struct contender){ run->at->time_ns, leaf });
}

static void resize(struct tournament *tournament, size_t width)
{
	struct tournament old = *tournament;

	*tournament = (struct tournament){
		.times_ns = xcalloc_apart(2 * width, sizeof(*old.times_ns)),
		.leaves = xcalloc_apart(2 * width, sizeof(*old.leaves)),
		.runs = xcalloc_apart(2 * width, sizeof(*old.runs)),
		.width = width,
	};
	for (size_t i = 0; i < width; i++) {
		tournament->times_ns[i] = tournament->times_ns[width + i] = TIME_NEVER;
		vec_push(&tournament->free_leaves, width + i);
	}
	for (size_t i = old.width; i < 2 * old.width; i++)
		if (old.times_ns[i] != TIME_NEVER)
			add_leaf(tournament, &old.runs[i]);
	tournament_fini(&old);
}

void tournament_add(struct tournament *tournament, const struct run *run)
{
	if (!tournament->free_leaves.count)
		resize(tournament, MAX(2 * tournament->width, LEAST_WIDTH));
	add_leaf(tournament, run);
}

void tournament_remove(struct tournament *tournament, size_t leaf)
{
	tournament_replay(tournament, (struct contender){ TIME_NEVER, leaf });
	vec_push(&tournament->free_leaves, leaf);
	tournament->count--;
	if (tournament->width > LEAST_WIDTH && tournament->count <= tournament->width / 4)
		resize(tournament, tournament->width / 2);
}
