/* Starts the reader's threads. */
#ifndef FORMATS_PERF_SORTING_WORKER_H
#define FORMATS_PERF_SORTING_WORKER_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Signals stay with the caller's thread, but for a mapping's fault. False if no thread can be had.
 */
static inline bool worker_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, before;

	sigfillset(&all);
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = !pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}

#endif
