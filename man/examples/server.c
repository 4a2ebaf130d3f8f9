/*
 * The program of plockan-tutorial(7)'s first and third investigations. Two workers serve requests
 * for three seconds. Halfway through, the main thread starts a helper program.
 *
 *	cc -O2 -g -pthread -o server server.c
 *	./server fork		starts the helper with fork(), which stalls the workers
 *	./server spawn		starts it with posix_spawn(), which does not
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKERS 2
#define CACHE_BYTES ((size_t)1 << 30)
#define BUFFER_BYTES ((size_t)16 << 10)
#define HALF_TIME_US 1500000
#define REQUEST_GAP_US 5000

static atomic_bool stopping;

static void *map_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

/* Small pages give fork() many page table entries to copy. */
static void fill_cache(void)
{
	void *cache = map_memory(CACHE_BYTES);

	madvise(cache, CACHE_BYTES, MADV_NOHUGEPAGE);
	memset(cache, 1, CACHE_BYTES);
}

static void *serve_requests(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	while (!stopping) {
		void *buffer = map_memory(BUFFER_BYTES);

		memset(buffer, 1, BUFFER_BYTES);
		munmap(buffer, BUFFER_BYTES);
		usleep(REQUEST_GAP_US);
	}
	return unused;
}

static void run_helper(const char *method)
{
	char name[] = "true", *arguments[] = { name, NULL };
	pid_t child;

	if (!strcmp(method, "fork")) {
		child = fork();
		if (!child) {
			execvp(name, arguments);
			_exit(1);
		}
	} else if (posix_spawnp(&child, name, NULL, NULL, arguments, environ)) {
		child = -1;
	}
	if (child < 0)
		errx(1, "cannot start the helper");
	waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
	pthread_t workers[WORKERS];

	if (argc != 2 || (strcmp(argv[1], "fork") != 0 && strcmp(argv[1], "spawn") != 0))
		errx(2, "usage: server fork|spawn");
	fill_cache();
	for (int i = 0; i < WORKERS; i++)
		if (pthread_create(&workers[i], NULL, serve_requests, NULL))
			errx(1, "cannot start a worker");
	usleep(HALF_TIME_US);
	run_helper(argv[1]);
	usleep(HALF_TIME_US);
	stopping = true;
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
