/* One thread to stand for all those of its name: the first to be asked about. */
#ifndef ANALYZER_ENGINE_NAMESAKES_H
#define ANALYZER_ENGINE_NAMESAKES_H

#include "analyzer/model/threads.h"

struct namesake {
	const char *key; /* the name */
	uint32_t thread; /* plus one */
};

/* Start one as { .threads = threads }. In a zeroed one, every thread stands for itself. */
struct namesakes {
	const struct threads *threads;
	TABLE(struct namesake) all;
	struct namesake last;
};

void namesakes_fini(struct namesakes *namesakes);

/* Private: sets `last`. */
void namesakes_look_up(struct namesakes *namesakes, const char *comm, uint32_t thread);

/* A thread with no name stands for itself. */
static ALWAYS_INLINE uint32_t namesakes_first(struct namesakes *namesakes, uint32_t thread)
{
	const char *comm =
		namesakes->threads ? threads_get(namesakes->threads, thread)->comm : NULL;

	if (!comm)
		return thread;
	if (comm != namesakes->last.key)
		namesakes_look_up(namesakes, comm, thread);
	return namesakes->last.thread - 1;
}

#endif
