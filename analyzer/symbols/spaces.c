#include "analyzer/symbols/spaces.h"

/*
 * Mappings are indexed by blocks of several sizes: each goes into the one or two blocks that it
 * touches, of the smallest size that is not less than its own.
 */
#define BLOCK_BITS_FIRST 16
#define BLOCK_BITS_STEP 4
#define BLOCK_BITS_LAST 60

/* A lookup that would take more steps gives up, and its address stays unknown. */
#define STEPS_MAX 20000

/* One image of one process, from a fork or exec to the next. */
struct space {
	uint64_t start_ns;
	uint64_t block_sizes; /* bit n: it uses blocks of 2^n bytes */
	uint32_t earlier;     /* the space that its pid had before */
	uint32_t parent;      /* the space that fork copied */
	uint32_t inherited;   /* the number of changes made by then */
	uint32_t code;	      /* a list of its executable file mappings */
	uint32_t layout;      /* in spaces.layouts, plus one; 0 with no code */
};

struct space_change {
	struct mapping mapping;
	uint64_t time_ns;
};

/* Lists of changes run from the newest to the oldest. */
struct space_link {
	uint32_t change, next;
};

struct space_block {
	struct block_key {
		uint64_t number;
		uint32_t space, bits;
	} key;
	uint32_t list;
};

/* An earlier layout, and one more executable mapping. */
struct code_layout {
	struct layout_key {
		uint64_t start, end, file_offset;
		uint32_t file, earlier;
	} key;
};

struct space_owner {
	int32_t key;
	uint32_t space;
};

void spaces_fini(struct spaces *spaces)
{
	vec_fini(&spaces->spaces);
	vec_fini(&spaces->changes);
	vec_fini(&spaces->links);
	table_fini(&spaces->blocks);
	table_fini(&spaces->owners);
	table_fini(&spaces->layouts);
}

static uint32_t current_space(const struct spaces *spaces, int32_t pid)
{
	const struct space_owner *owner = table_find(&spaces->owners, &pid);

	return owner ? owner->space : NO_ID;
}

static uint32_t start_space(struct spaces *spaces, int32_t pid, uint32_t parent, uint64_t time_ns)
{
	struct space space = { .start_ns = time_ns,
			       .earlier = current_space(spaces, pid),
			       .parent = parent,
			       .inherited = spaces->changes.count,
			       .code = NO_ID,
			       .layout =
				       parent == NO_ID ? 0 : spaces->spaces.items[parent].layout };
	uint32_t id = spaces->spaces.count;

	vec_push(&spaces->spaces, space);
	table_get(&spaces->owners, &pid)->space = id;
	return id;
}

void spaces_fork(struct spaces *spaces, int32_t pid, int32_t parent_pid, uint64_t time_ns)
{
	start_space(spaces, pid, current_space(spaces, parent_pid), time_ns);
}

void spaces_exec(struct spaces *spaces, int32_t pid, uint64_t time_ns)
{
	start_space(spaces, pid, NO_ID, time_ns);
}

uint32_t spaces_layout(const struct spaces *spaces, int32_t pid)
{
	uint32_t space = current_space(spaces, pid);

	return space == NO_ID ? 0 : spaces->spaces.items[space].layout;
}

/* Code that is in no file was generated, and so is the process's own. */
static void add_to_layout(struct spaces *spaces, uint32_t id, const struct mapping *mapping)
{
	struct space *space = &spaces->spaces.items[id];
	struct layout_key key = { mapping->start, mapping->end,
				  mapping->file == NO_ID ? id : mapping->file_offset, mapping->file,
				  space->layout };

	space->layout = table_id(&spaces->layouts, &key) + 1;
}

static void push_newest_change(struct spaces *spaces, uint32_t *list)
{
	vec_push(&spaces->links, (struct space_link){ spaces->changes.count - 1, *list });
	*list = spaces->links.count - 1;
}

void spaces_map(struct spaces *spaces, int32_t pid, uint64_t time_ns, const struct mapping *mapping)
{
	struct block_key key = { .space = current_space(spaces, pid), .bits = BLOCK_BITS_FIRST };

	if (mapping->end <= mapping->start)
		return;
	if (key.space == NO_ID)
		key.space = start_space(spaces, pid, NO_ID, 0);
	while (key.bits < BLOCK_BITS_LAST && (mapping->end - mapping->start - 1) >> key.bits)
		key.bits += BLOCK_BITS_STEP;

	struct space *space = &spaces->spaces.items[key.space];

	vec_push(&spaces->changes, (struct space_change){ *mapping, time_ns });
	space->block_sizes |= UINT64_C(1) << key.bits;
	if (mapping->executable)
		add_to_layout(spaces, key.space, mapping);
	if (mapping->executable && mapping->file != NO_ID)
		push_newest_change(spaces, &space->code);
	for (key.number = mapping->start >> key.bits; key.number <= (mapping->end - 1) >> key.bits;
	     key.number++) {
		size_t known = spaces->blocks.count;
		struct space_block *block = table_get(&spaces->blocks, &key);

		if (spaces->blocks.count > known)
			block->list = NO_ID;
		push_newest_change(spaces, &block->list);
	}
}

struct lookup {
	const struct spaces *spaces;
	const struct place *place;
	unsigned steps;
};

static bool may_step(struct lookup *lookup)
{
	return ++lookup->steps < STEPS_MAX;
}

static uint32_t newest_in_list(struct lookup *lookup, uint32_t list, uint32_t limit)
{
	const struct place *place = lookup->place;

	while (list != NO_ID && may_step(lookup)) {
		const struct space_link *link = &lookup->spaces->links.items[list];
		const struct space_change *change = &lookup->spaces->changes.items[link->change];

		if (link->change < limit && change->time_ns <= place->last_ns &&
		    change->mapping.start <= place->address && place->address < change->mapping.end)
			return link->change;
		list = link->next;
	}
	return NO_ID;
}

static uint32_t newest_covering(struct lookup *lookup, uint32_t space, uint32_t limit)
{
	uint32_t newest = NO_ID;

	for (uint64_t sizes = lookup->spaces->spaces.items[space].block_sizes; sizes;
	     sizes &= sizes - 1) {
		unsigned bits = __builtin_ctzll(sizes);
		struct block_key key = { lookup->place->address >> bits, space, bits };
		const struct space_block *block = table_find(&lookup->spaces->blocks, &key);
		uint32_t found = block ? newest_in_list(lookup, block->list, limit) : NO_ID;

		if (found != NO_ID && (newest == NO_ID || found > newest))
			newest = found;
	}
	return newest;
}

/* Looks in a space, and then in what it inherited. */
static uint32_t newest_with_parents(struct lookup *lookup, uint32_t space, uint32_t limit)
{
	while (space != NO_ID && may_step(lookup)) {
		uint32_t found = newest_covering(lookup, space, limit);

		if (found != NO_ID)
			return found;
		limit = MIN(limit, lookup->spaces->spaces.items[space].inherited);
		space = lookup->spaces->spaces.items[space].parent;
	}
	return NO_ID;
}

static bool same_meaning(const struct mapping *a, const struct mapping *b)
{
	return a->file == b->file &&
	       (a->file == NO_ID || a->start - a->file_offset == b->start - b->file_offset);
}

/* Merges into `*found` all that the place meant in one space. False if they differ. */
static bool merge_covering(struct lookup *lookup, uint32_t space, const struct mapping **found)
{
	for (uint32_t id = NO_ID; (id = newest_with_parents(lookup, space, id)) != NO_ID;) {
		const struct space_change *change = &lookup->spaces->changes.items[id];

		if (*found && !same_meaning(*found, &change->mapping))
			return false;
		if (!*found)
			*found = &change->mapping;
		if (change->time_ns <= lookup->place->first_ns ||
		    id < lookup->spaces->spaces.items[space].inherited)
			break;
	}
	return true;
}

static bool merge_code_below(struct lookup *lookup, uint32_t id, const struct mapping **found)
{
	const struct spaces *spaces = lookup->spaces;
	const struct mapping *nearest = NULL;

	for (uint32_t limit = NO_ID; id != NO_ID && may_step(lookup);) {
		const struct space *space = &spaces->spaces.items[id];

		for (uint32_t at = space->code; at != NO_ID && may_step(lookup);) {
			const struct space_link *link = &spaces->links.items[at];
			const struct space_change *change = &spaces->changes.items[link->change];

			if (link->change < limit && change->time_ns <= lookup->place->last_ns &&
			    change->mapping.start <= lookup->place->address &&
			    (!nearest || change->mapping.start > nearest->start))
				nearest = &change->mapping;
			at = link->next;
		}
		limit = space->inherited;
		id = space->parent;
	}
	if (nearest && *found)
		return same_meaning(*found, nearest);
	if (nearest)
		*found = nearest;
	return true;
}

/* Asks each space that the process had while the place was seen. */
static const struct mapping *look_up(const struct spaces *spaces, const struct place *place,
				     bool (*merge)(struct lookup *, uint32_t,
						   const struct mapping **))
{
	struct lookup lookup = { .spaces = spaces, .place = place };
	const struct mapping *found = NULL;

	for (uint32_t id = current_space(spaces, place->pid); id != NO_ID && may_step(&lookup);) {
		const struct space *space = &spaces->spaces.items[id];

		if (space->start_ns <= place->last_ns && !merge(&lookup, id, &found))
			return NULL;
		if (space->start_ns <= place->first_ns)
			break;
		id = space->earlier;
	}
	return lookup.steps < STEPS_MAX ? found : NULL;
}

const struct mapping *spaces_at(const struct spaces *spaces, const struct place *place)
{
	return look_up(spaces, place, merge_covering);
}

const struct mapping *spaces_code_below(const struct spaces *spaces, const struct place *place)
{
	return look_up(spaces, place, merge_code_below);
}
