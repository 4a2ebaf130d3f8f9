/*
 * The tree behind a flame graph. A lock class is at each root, and under it its call stacks from
 * the innermost frame outwards, since perf cuts a stack at its outer end. The tree has a bounded
 * number of nodes: the time of the branches that are too light goes to a nameless child of their
 * parent.
 */
#ifndef ANALYZER_RENDER_HTML_FLAME_H
#define ANALYZER_RENDER_HTML_FLAME_H

#include "analyzer/render/html/page.h"

#define FLAME_SIDES 2 /* a diff's before and after */

/* Time in one stack of one class. */
struct flame_stack {
	const char *class;
	const struct stack *stack;
	double ns[FLAME_SIDES];
	uint32_t node; /* where it ends; set by flame_build */
};

struct flame_node {
	struct flame_key {
		uint32_t parent; /* an earlier node, or NO_ID */
		uint32_t name;	 /* in flame.names; NO_ID for what was too light */
	} key;
	double ns[FLAME_SIDES]; /* of the stacks that end here */
};

/* Start one as { .sides = N }, and add its stacks. */
struct flame {
	size_t sides;
	VEC(struct flame_stack) stacks;
	TABLE(struct flame_node) nodes;
	struct interner names;
	bool pruned;
};

/* Makes the nodes from the stacks, whose frames are in `profile`. */
void flame_build(struct flame *flame, const struct profile *profile);
void flame_fini(struct flame *flame);

/* An array with [parent, name, ns of each side] for each node. */
void flame_to_page(const struct flame *flame, struct html_page *page, const char *key);

#endif
