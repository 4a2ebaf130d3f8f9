#include "analyzer/modules/etm/switch_log.h"

#define PAGE_TURNS 1024

/* Trace is looked up nearly in time order, so one page and its neighbour will do. */
#define PAGES_CACHED 2

struct turn_page {
	struct spilled block;
	struct logged_slice last;
};

struct cpu_log {
	struct spill *spill;
	VEC(struct turn_page) pages;
	VEC(struct logged_slice)
	newest; /* after those of the pages; never empty if there are any */
	struct {
		struct logged_slice *turns;
		size_t page;
	} cache[PAGES_CACHED];
};

void switch_log_fini(struct switch_log *log)
{
	vec_each(cpu, &log->cpus) {
		vec_each(page, &cpu->pages)
			spill_drop(log->spill, page->block);
		vec_fini(&cpu->pages);
		vec_fini(&cpu->newest);
		for (size_t i = 0; i < PAGES_CACHED; i++)
			free(cpu->cache[i].turns);
	}
	vec_fini(&log->cpus);
}

void switch_log_add(struct switch_log *log, int32_t cpu, struct logged_slice turn)
{
	struct cpu_log *own;

	if (cpu < 0)
		return;
	own = vec_get(&log->cpus, cpu);
	own->spill = log->spill;
	/* Records that came too late to be put in order must not spoil the searches. */
	if (own->newest.count)
		turn.start_ns = MAX(turn.start_ns, own->newest.items[own->newest.count - 1].end_ns);
	turn.end_ns = MAX(turn.end_ns, turn.start_ns);
	if (own->newest.count == PAGE_TURNS) {
		struct turn_page page = {
			spill_put(log->spill, own->newest.items, PAGE_TURNS * sizeof(turn)),
			own->newest.items[PAGE_TURNS - 1],
		};

		vec_push(&own->pages, page);
		own->newest.count = 0;
	}
	vec_push(&own->newest, turn);
}

struct turn_list switch_log_of(const struct switch_log *log, int32_t cpu)
{
	struct cpu_log *own;

	if (cpu < 0 || (size_t)cpu >= log->cpus.count)
		return (struct turn_list){ 0 };
	own = &log->cpus.items[cpu];
	return (struct turn_list){ own, 0, own->pages.count * PAGE_TURNS + own->newest.count };
}

static const struct logged_slice *page_at(struct cpu_log *log, size_t page)
{
	__typeof__(*log->cache) *cached = &log->cache[page % PAGES_CACHED];

	if (page == log->pages.count)
		return log->newest.items;
	if (log->pages.items[page].block.memory)
		return log->pages.items[page].block.memory;
	if (!cached->turns || cached->page != page) {
		if (!cached->turns)
			cached->turns = xcalloc(PAGE_TURNS, sizeof(*cached->turns));
		cached->page = page;
		spill_get(log->spill, log->pages.items[page].block, cached->turns);
	}
	return cached->turns;
}

struct logged_slice turn_get(struct turn_list turns, size_t index)
{
	index += turns.first;
	return page_at(turns.log, index / PAGE_TURNS)[index % PAGE_TURNS];
}

static bool is_before(const struct logged_slice *turn, uint64_t time_ns, bool by_end)
{
	return by_end ? turn->end_ns < time_ns : turn->start_ns <= time_ns;
}

/* How many turns end before a time, or else how many start by it. */
static size_t count_before(struct cpu_log *log, uint64_t time_ns, bool by_end)
{
	size_t pages = vec_count_while(page, &log->pages, is_before(&page->last, time_ns, by_end));
	struct {
		const struct logged_slice *items;
		size_t count;
	} turns = { page_at(log, pages),
		    pages < log->pages.count ? PAGE_TURNS : log->newest.count };

	return pages * PAGE_TURNS + vec_count_while(turn, &turns, is_before(turn, time_ns, by_end));
}

struct turn_list turns_within(const struct switch_log *log, int32_t cpu, uint64_t start_ns,
			      uint64_t end_ns)
{
	struct turn_list turns = switch_log_of(log, cpu);

	if (turns.count) {
		turns.first = count_before(turns.log, start_ns, true);
		turns.count = elapsed(turns.first, count_before(turns.log, end_ns, false));
	}
	return turns;
}

struct logged_slice turn_at(const struct switch_log *log, int32_t cpu, uint64_t time_ns)
{
	const struct logged_slice none = { .thread = NO_ID };
	struct turn_list turns = switch_log_of(log, cpu);
	size_t started = turns.count ? count_before(turns.log, time_ns, false) : 0;
	struct logged_slice turn = started ? turn_get(turns, started - 1) : none;

	return turn.end_ns >= time_ns ? turn : none;
}
