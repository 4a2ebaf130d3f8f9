/*
 * The single waits that the page names: when and where each began, who waited, and behind whom.
 *
 * Which waits those are is known only after the pass, and their holders only during it. So the
 * holders of the longest waits of each hold group are kept, within a bound on them all.
 */
#ifndef ANALYZER_RENDER_HTML_LONG_WAITS_H
#define ANALYZER_RENDER_HTML_LONG_WAITS_H

#include "analyzer/engine/pass.h"
#include "analyzer/render/html/page.h"
#include "analyzer/render/html/step_series.h"

#define LONG_WAITS_MAX 20

/* The longest of the waits that it is offered, longest first and then earliest. Zeroed is empty. */
struct long_waits {
	struct wait items[LONG_WAITS_MAX];
	size_t count;
};

void long_waits_offer(struct long_waits *waits, const struct wait *wait);

/* Whether `a` comes before `b` in that order. */
static inline bool wait_is_longer(const struct wait *a, const struct wait *b)
{
	uint64_t a_ns = wait_length_ns(a), b_ns = wait_length_ns(b);

	return a_ns != b_ns ? a_ns > b_ns : a->begin_ns < b->begin_ns;
}

struct wait_holders;

/* Before the pass, which has query.holders. It must outlive the run. */
struct wait_holders *wait_holders_watch(struct pass *pass);
void wait_holders_free(struct wait_holders *holders);

/* An object for one wait. `in_full` adds the stacks, and the functions that its holder was in. */
void long_wait_to_page(const struct wait *wait, const struct wait_holders *holders,
		       const struct profile *profile, const struct time_axis *axis, bool in_full,
		       struct html_page *page, const char *key);

#endif
