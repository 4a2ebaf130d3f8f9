#include "analyzer/model/system_calls.h"

/* A system call's own function may end in a tail call, and leave only these on the stack. */
static const char *system_call_named(const char *function)
{
	static const char *const bodies[][2] = {
		{ "vm_mmap_pgoff", "mmap" },	    { "ksys_mmap_pgoff", "mmap" },
		{ "__vm_munmap", "munmap" },	    { "kernel_clone", "clone" },
		{ "do_mprotect_pkey", "mprotect" }, { "do_madvise", "madvise" },
		{ "do_sys_openat2", "openat" },
	};
	const char *at = strstr(function, "_sys_");

	for (size_t i = 0; i < ARRAY_SIZE(bodies); i++)
		if (!strcmp(function, bodies[i][0]))
			return bodies[i][1];
	if (!strncmp(function, "ksys_", strlen("ksys_")))
		return function + strlen("ksys_");
	return at && at > function + 1 && !strncmp(function, "__", 2) ? at + strlen("_sys_") : NULL;
}

const char *system_call_of(const struct profile *profile, const struct stack *stack)
{
	const char *name = NULL;

	for (size_t depth = 0; depth < stack->depth; depth++) {
		const struct frame *frame = stack_frame(profile, stack, depth);

		if (!frame->function || frame->user)
			continue;
		if (strstr(frame->function, "do_syscall") ||
		    strstr(frame->function, "invoke_syscall") ||
		    strstr(frame->function, "system_call"))
			return name;
		if (strstr(frame->function, "softirq") || strstr(frame->function, "sysvec") ||
		    strstr(frame->function, "common_interrupt") ||
		    strstr(frame->function, "_irq_handler"))
			return NULL;
		if (system_call_named(frame->function))
			name = system_call_named(frame->function);
	}
	return NULL;
}

bool system_call_takes_descriptor(const char *name)
{
	static const char *const calls[] = {
		"read",	     "write",	  "pread64",	     "pwrite64",   "readv",  "writev",
		"preadv",    "pwritev",	  "preadv2",	     "pwritev2",   "lseek",  "fsync",
		"fdatasync", "ftruncate", "fallocate",	     "getdents64", "sendto", "recvfrom",
		"sendmsg",   "recvmsg",	  "sync_file_range",
	};

	for (size_t i = 0; name && i < ARRAY_SIZE(calls); i++)
		if (!strcmp(name, calls[i]))
			return true;
	return false;
}
