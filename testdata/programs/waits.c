/*
 * One thread waits 300 ms for the main one. With "stop", the process is stopped and continued on
 * the way. With "futex2", the wait is in futex_wait(2). MUTEX is the name of the global.
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	NR_FUTEX_WAKE = 454,
	NR_FUTEX_WAIT = 455,
	PRIVATE_U32 = 0x82
};

pthread_mutex_t MUTEX = PTHREAD_MUTEX_INITIALIZER;
unsigned word;

static void *wait_for_mutex(void *unused)
{
	struct timespec deadline = { .tv_sec = time(NULL) + 60 };

	pthread_mutex_timedlock(&MUTEX, &deadline);
	return unused;
}

static void *wait_for_word(void *unused)
{
	syscall(NR_FUTEX_WAIT, &word, 0UL, 0xffffffffUL, PRIVATE_U32, NULL, CLOCK_MONOTONIC);
	return unused;
}

int main(int count, char **words)
{
	const char *mode = count > 1 ? words[1] : "";
	pid_t self = getpid();
	pthread_t waiter;

	pthread_mutex_lock(&MUTEX);
	pthread_create(&waiter, NULL, strcmp(mode, "futex2") ? wait_for_mutex : wait_for_word,
		       NULL);
	if (!strcmp(mode, "stop") && !fork()) {
		usleep(50000);
		kill(self, SIGSTOP);
		usleep(20000);
		kill(self, SIGCONT);
		_exit(0);
	}
	usleep(300000);
	pthread_mutex_unlock(&MUTEX);
	word = 1;
	syscall(NR_FUTEX_WAKE, &word, 0xffffffffUL, 1, PRIVATE_U32);
	return pthread_join(waiter, NULL);
}
