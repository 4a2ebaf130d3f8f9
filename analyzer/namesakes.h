/* One thread to stand for all those of its name: the first to be asked about. Zeroed, it is empty.
 */
#ifndef ANALYZER_NAMESAKES_H
#define ANALYZER_NAMESAKES_H

#include "analyzer/threads.h"

struct namesake {
	const char *key; /* the name */
	uint32_t thread; /* plus one */
};

struct namesakes {
	TABLE(struct namesake) all;
	struct namesake last;
};

void namesakes_fini(struct namesakes *namesakes);

/* Private: sets `last`. */
void namesakes_look_up(struct namesakes *namesakes, const char *comm, uint32_t thread);

/* A thread with no name stands for itself. */
static ALWAYS_INLINE uint32_t namesakes_first(struct namesakes *namesakes,
					      const struct threads *threads, uint32_t thread)
{
	const char *comm = threads_get(threads, thread)->comm;

	if (!comm)
		return thread;
	if (comm != namesakes->last.key)
		namesakes_look_up(namesakes, comm, thread);
	return namesakes->last.thread - 1;
}

#endif
