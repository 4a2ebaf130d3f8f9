/*
 * A million stacks would make millions of nodes, so the tree is grown a level at a time, and only
 * under the branches that are still among the heaviest.
 */
#include "analyzer/render/html/flame.h"

#include "analyzer/model/frame_roles.h"
#include "analyzer/render/html/frames.h"
#include "formats/output/units.h"

#define BRANCHES_MAX 5000
#define DEPTH_MAX 128
#define UNKNOWN_CODE "[unknown]" /* as level_stacks calls it in a diff */

/* A stack, on its way up the tree. */
struct climber {
	struct flame_stack *of;
	uint32_t depth;	 /* of the next frame to take */
	uint32_t branch; /* that it has reached, or NO_ID */
	uint32_t bud;	 /* that it is trying for; NO_ID once it has stopped */
};

struct branch {
	struct flame_key key; /* its parent is a branch */
	double weight;	      /* with all that is under it */
	uint32_t id;	      /* of a bud, its branch; of a branch, its node; or NO_ID */
};

struct frame_look {
	uint32_t name;
	bool is_set, is_tracing;
	bool is_vague;	 /* it has no name but its file's, and a run of those is shown as one */
	bool is_unknown; /* not even its file is known, so it joins any such run */
};

struct grower {
	struct flame *flame;
	const struct profile *profile;
	struct frame_look *looks; /* numbered like profile->frames */
	VEC(struct climber) climbers;
	VEC(struct branch) branches;
	TABLE(struct branch) buds; /* the candidates for the next level */
	double floor;		   /* a branch must be heavier than this */
};

static uint32_t name_id(struct flame *flame, const char *name)
{
	return intern_bytes(&flame->names, name, strlen(name));
}

static char *name_of(const struct frame *frame)
{
	if (frame->function)
		return xstrdup(frame->function);
	if (!frame->user)
		return xstrdup(as_address(frame->address).text);
	if (!frame->module)
		return xstrdup(UNKNOWN_CODE);

	const char *slash = strrchr(frame->module, '/');

	return xasprintf("[%s]", slash ? slash + 1 : frame->module);
}

/* NULL beyond the outermost frame. */
static const struct frame_look *look_at(struct grower *grower, const struct stack *stack,
					size_t depth)
{
	if (depth >= stack->depth)
		return NULL;

	const struct frame *frame = stack_frame(grower->profile, stack, depth);
	struct frame_look *look = &grower->looks[frame - grower->profile->frames.items];

	if (!look->is_set) {
		char *name = name_of(frame);

		*look = (struct frame_look){
			.name = name_id(grower->flame, name),
			.is_set = true,
			.is_tracing =
				!frame->user && frame_role_of(frame->function) == FRAME_TRACING,
			.is_vague = frame_is_nameless(frame),
			.is_unknown = !strcmp(name, UNKNOWN_CODE),
		};
		free(name);
	}
	return look;
}

static bool continues_run(const struct frame_look *taken, const struct frame_look *next)
{
	return taken->is_vague && (next->is_unknown || next->name == taken->name);
}

/* Moves on from the class or frame that the climber has taken, to the next that is shown. */
static void advance(struct grower *grower, struct climber *climber)
{
	const struct stack *stack = climber->of->stack;
	const struct frame_look *taken =
		climber->branch == NO_ID ? NULL : look_at(grower, stack, climber->depth++);
	const struct frame_look *next;

	while ((next = look_at(grower, stack, climber->depth)) &&
	       (taken ? continues_run(taken, next) : next->is_tracing))
		climber->depth++;
}

static bool has_arrived(const struct climber *climber)
{
	return climber->branch != NO_ID && climber->depth >= climber->of->stack->depth;
}

static void sprout(struct grower *grower)
{
	vec_each(climber, &grower->climbers) {
		if (climber->bud == NO_ID)
			continue;

		const struct flame_stack *of = climber->of;
		struct flame_key key = {
			climber->branch,
			climber->branch == NO_ID ? name_id(grower->flame, of->class)
						 : look_at(grower, of->stack, climber->depth)->name,
		};

		climber->bud = table_id(&grower->buds, &key);
		grower->buds.items[climber->bud].weight += of->ns[0] + of->ns[1];
	}
}

static int heaviest_first(const void *a, const void *b)
{
	return COMPARE(*(const double *)b, *(const double *)a);
}

static void raise_floor(struct grower *grower)
{
	VEC(double) weights = { 0 };

	vec_each(branch, &grower->branches)
		if (branch->weight > grower->floor)
			vec_push(&weights, branch->weight);
	vec_each(bud, &grower->buds)
		if (bud->weight > grower->floor)
			vec_push(&weights, bud->weight);
	if (weights.count > BRANCHES_MAX) {
		vec_sort(&weights, heaviest_first);
		grower->floor = weights.items[BRANCHES_MAX];
	}
	vec_fini(&weights);
}

/* Turns the heavy buds into branches, and returns whether any climber goes on from there. */
static bool climb(struct grower *grower)
{
	bool more = false;

	vec_each(bud, &grower->buds) {
		bud->id = bud->weight > grower->floor ? grower->branches.count : NO_ID;
		if (bud->id != NO_ID)
			vec_push(&grower->branches, *bud);
	}
	vec_each(climber, &grower->climbers) {
		if (climber->bud >= grower->buds.count)
			continue;

		uint32_t branch = grower->buds.items[climber->bud].id;

		if (branch != NO_ID) {
			advance(grower, climber);
			climber->branch = branch;
		}
		if (branch == NO_ID || has_arrived(climber))
			climber->bud = NO_ID;
		more |= climber->bud != NO_ID;
	}
	table_fini(&grower->buds);
	return more;
}

/* The floor may have risen over a branch since it grew. It then stands for its parent's rest. */
static void make_nodes(struct grower *grower)
{
	struct flame *flame = grower->flame;

	vec_each(branch, &grower->branches) {
		uint32_t parent = branch->key.parent;
		struct flame_key key = {
			parent == NO_ID ? NO_ID : grower->branches.items[parent].id,
			branch->weight > grower->floor ? branch->key.name : NO_ID,
		};
		bool in_rest =
			key.parent != NO_ID && flame->nodes.items[key.parent].key.name == NO_ID;

		branch->id = in_rest ? key.parent : table_id(&flame->nodes, &key);
	}
}

static uint32_t node_of(struct grower *grower, const struct climber *climber)
{
	struct flame *flame = grower->flame;
	uint32_t node =
		climber->branch == NO_ID ? NO_ID : grower->branches.items[climber->branch].id;
	struct flame_key rest = { node, NO_ID };

	if (node != NO_ID && (flame->nodes.items[node].key.name == NO_ID || has_arrived(climber)))
		return node;
	return table_id(&flame->nodes, &rest);
}

static void settle(struct grower *grower)
{
	struct flame *flame = grower->flame;

	vec_each(climber, &grower->climbers) {
		uint32_t id = node_of(grower, climber);
		struct flame_node *node = &flame->nodes.items[id];

		for (size_t side = 0; side < FLAME_SIDES; side++)
			node->ns[side] += climber->of->ns[side];
		flame->pruned |= node->key.name == NO_ID;
		climber->of->node = id;
	}
}

void flame_build(struct flame *flame, const struct profile *profile)
{
	struct grower grower = { .flame = flame, .profile = profile, .floor = -1 };
	bool more = true;

	grower.looks = xcalloc(profile->frames.count, sizeof(*grower.looks));
	vec_each(stack, &flame->stacks)
		vec_push(&grower.climbers, (struct climber){ .of = stack, .branch = NO_ID });
	for (size_t level = 0; more && level <= DEPTH_MAX; level++) {
		sprout(&grower);
		raise_floor(&grower);
		more = climb(&grower);
	}
	make_nodes(&grower);
	settle(&grower);
	free(grower.looks);
	vec_fini(&grower.climbers);
	vec_fini(&grower.branches);
}

void flame_fini(struct flame *flame)
{
	vec_fini(&flame->stacks);
	table_fini(&flame->nodes);
	interner_fini(&flame->names);
}

void flame_to_page(const struct flame *flame, struct html_page *page, const char *key)
{
	struct jw *json = &page->json;

	jw_array(json, key);
	vec_each(node, &flame->nodes) {
		uint32_t name = node->key.name;

		jw_array(json, NULL);
		jw_int(json, NULL, node->key.parent == NO_ID ? -1 : (int64_t)node->key.parent);
		html_text(page, NULL,
			  name == NO_ID ? NULL : flame->names.entries.items[name].bytes);
		for (size_t side = 0; side < flame->sides; side++)
			html_amount(page, NULL, node->ns[side]);
		jw_end(json);
	}
	jw_end(json);
	if (flame->pruned)
		notes_add(
			&page->omissions,
			"A flame graph keeps its %s heaviest frames, to a depth of %d; the others' "
			"time is under [smaller stacks].",
			as_count(BRANCHES_MAX).text, DEPTH_MAX);
}
