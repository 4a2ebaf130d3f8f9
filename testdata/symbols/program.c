/* Built by the tests as a user program. They know its line numbers. */
#include <pthread.h>

pthread_mutex_t global_mutex;
struct server { char name[8192]; pthread_mutex_t queue_lock; int word; } server;

static inline __attribute__((always_inline)) void enter(void)
{
	__asm__ volatile(".globl inside\ninside: nop");
}

int main(void)
{
	enter();
	return server.word;
}
