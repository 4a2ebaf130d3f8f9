#include "analyzer/model/frame_roles.h"

#include <string.h>

#include "formats/base/alloc.h"
#include <fnmatch.h>
#include <stdlib.h>

/*
 * Patterns are matched against a name without its leading underscores, so one stands for
 * raw_spin_lock, _raw_spin_lock and __raw_spin_lock. They include what only debug information
 * shows, since those functions are always inlined.
 */

/* clang-format off */
static const char *const kernel_tracing[] = {
	"traceiter_*", "trace_contention_*", "trace_contended_release*", "trace_lock_*",
	"trace_mmap_lock_*", "trace_sched_*", "trace_call__*", "trace_event_raw_event_*",
	"trace_call_bpf", "do_trace_*", "do_perf_trace_*", "perf_trace_*", "perf_tp_event",
	"perf_fetch_caller_regs", "perf_arch_fetch_caller_regs", "perf_swevent_event",
	"bpf_trace_*", "mmap_lock_do_trace_*", "mmap_lock_trace_*", "queued_spin_release_traced",
	"lock_acquire", "lock_acquired", "lock_contended", "lock_release", "lock_downgrade",
	"ftrace_caller", "ftrace_regs_caller", "return_to_handler", "arch_static_branch*",
	"static_key_false", NULL
};

/* The first function of a section can go by the section's name, as __lock_text_start does. */
static const char *const spinlock_functions[] = {
	"native_queued_spin_*", "pv_queued_spin_*", "pv_wait_*", "pv_hybrid_*", "queued_spin_*",
	"resilient_queued_spin_*", "resilient_tas_spin_*", "virt_spin_lock", "cna_*",
	"raw_callee_save_*", "arch_spin_*", "do_raw_spin_*", "raw_spin_lock*", "raw_spin_unlock*",
	"raw_spin_trylock*", "raw_res_spin_*", "spin_lock*", "spin_unlock*", "spin_trylock*",
	"lock_text_start", NULL
};

static const char *const rwlock_functions[] = {
	"queued_read_*", "queued_write_*", "arch_read_lock*", "arch_write_lock*", "do_raw_read_*",
	"do_raw_write_*", "raw_read_*lock*", "raw_write_*lock*", "read_lock", "read_lock_*",
	"read_unlock*", "write_lock", "write_lock_*", "write_unlock*", "rt_read_*lock*",
	"rt_write_*lock*", NULL
};

static const char *const rwsem_functions[] = {
	"rwsem_*", "down_read*", "down_write*", "downgrade_write", "up_read*", "up_write", NULL
};

static const char *const mutex_functions[] = {
	"mutex_lock*", "mutex_unlock*", "mutex_trylock*", "mutex_optimistic_spin",
	"mutex_spin_on_owner", "mutex_handoff", "ww_mutex_*", NULL
};

/* PREEMPT_RT builds its spinlocks, rwlocks, rwsems and mutexes on these. */
static const char *const rt_mutex_functions[] = {
	"rt_mutex_*", "rtmutex_*", "rtlock_*", "rt_spin_*", "rwbase_*", "try_to_take_rt_mutex",
	"task_blocks_on_rt_mutex", "mark_wakeup_next_waiter", "remove_waiter", NULL
};

static const char *const percpu_rwsem_functions[] = {
	"percpu_down_*", "percpu_up_*", "percpu_rwsem_*", NULL
};

static const char *const semaphore_functions[] = {
	"down", "down_common", "down_interruptible", "down_killable", "down_timeout",
	"down_trylock", "up", NULL
};

static const char *const *const functions_by_type[LOCK_TYPE_COUNT] = {
	[LOCK_SPINLOCK] = spinlock_functions,
	[LOCK_RWLOCK] = rwlock_functions,
	[LOCK_RWSEM] = rwsem_functions,
	[LOCK_MUTEX] = mutex_functions,
	[LOCK_RT_MUTEX] = rt_mutex_functions,
	[LOCK_PERCPU_RWSEM] = percpu_rwsem_functions,
	[LOCK_SEMAPHORE] = semaphore_functions,
};

/* Functions that do nothing but take or drop one lock, and helpers of the primitives above. */
static const char *const kernel_wrappers[] = {
	"osq_*", "splpar_*_yield", "sched_text_start", "cpuidle_text_end", "write_seqlock*",
	"write_sequnlock*", "read_seqlock_excl*", "read_sequnlock_excl*", "read_seqbegin_or_lock*",
	"local_lock*", "local_unlock*", "lockref_*", "atomic_dec_and_*lock*",
	"refcount_dec_and_*lock*", "kref_put_lock", "kref_put_mutex", "cond_resched_lock",
	"cond_resched_rwlock_*",

	/* What guard() and scoped_guard() expand to. */
	"class_*lock*structor", "class_mutex*structor", "class_rwsem*structor",
	"class_percpu*structor",

	/* Memory */
	"mmap_read_lock", "mmap_read_lock_killable", "mmap_read_trylock", "mmap_read_unlock*",
	"mmap_write_*lock*", "mmap_write_downgrade", "mmap_upgrade_trylock",
	"get_mmap_lock_carefully", "upgrade_mmap_lock_carefully", "vma_start_write",
	"i_mmap_lock_*", "i_mmap_unlock_*", "anon_vma_lock_*", "anon_vma_unlock_*",
	"lock_anon_vma_root", "unlock_anon_vma_root", "pte_offset_map_lock", "pmd_lock", "pud_lock",
	"folio_lruvec_lock*", "folio_lruvec_relock*", "lruvec_lock*", "list_lru_lock*",

	/* Files */
	"inode_lock*", "inode_unlock*", "filemap_invalidate_lock*", "filemap_invalidate_unlock*",
	"pipe_lock", "pipe_lock_nested", "pipe_unlock", "lock_mount_hash", "sb_start_write",
	"sb_start_pagefault", "sb_start_intwrite",

	/* The scheduler */
	"raw_spin_rq_*", "rq_lock", "rq_lock_irq*", "rq_relock", "rq_unlock*", "task_rq_lock",
	"task_rq_unlock", "this_rq_lock_irq", "double_rq_lock", "double_lock_balance",
	"double_lock", "double_lock_irq", "double_raw_lock",

	/* The rest */
	"lock_timer_base", "lock_hrtimer_base", "lock_task_sighand", "task_lock", "ipc_lock_object",
	"netif_tx_lock", "cgroup_lock", "cgroup_threadgroup_change_begin", "cpus_read_lock",
	"rtnl_lock", "rtnl_lock_killable", "rtnl_lock_interruptible", "rtnl_net_lock*", NULL
};

static const char *const kernel_entry[] = {
	/* x86 */
	"entry_SYS*", "entry_INT80_*", "do_syscall_*", "do_fast_syscall_32", "do_int80_*",
	"do_SYSENTER_32", "x64_sys_call", "x32_sys_call", "ia32_sys_call", "asm_exc_*",
	"asm_sysvec_*", "asm_common_interrupt", "asm_fred_*", "fred_entry_from_*", "sysvec_*",
	"common_interrupt", "exc_page_fault", "error_entry",

	/* arm64 */
	"el0_*", "el0t_*", "el1_*", "el1h_*", "do_el0_*", "invoke_syscall", "call_on_irq_stack",
	"do_interrupt_handler",

	/* powerpc, s390, RISC-V and LoongArch */
	"system_call", "system_call_common", "system_call_exception", "system_call_vectored*",
	"data_access_common*", "do_syscall", "pgm_check_handler", "do_trap_ecall_u",
	"ret_from_exception", "handle_syscall",

	"ret_from_fork*", "entry_text_start", "irqentry_text_*", "softirqentry_text_start",
	"noinstr_text_start", NULL
};

/* What SYSCALL_DEFINE and the architectures put before sys_NAME. */
static const char *const syscall_prefixes[] = {
	"__x64_", "__ia32_", "__x32_", "__arm64_", "__riscv_", "__s390x_", "__s390_", "__powerpc_",
	"__do_", "__se_", NULL
};
/* clang-format on */

static bool is_listed(const char *const *patterns, const char *name, size_t length)
{
	char *whole = xstrndup(name, length);

	while (*patterns && (**patterns != *name || fnmatch(*patterns, whole, 0)))
		patterns++;
	free(whole);
	return *patterns;
}

static const char *skip_underscores(const char *name)
{
	return name + strspn(name, "_");
}

enum lock_type frame_lock_type(const char *function)
{
	const char *name = skip_underscores(function ? function : "");
	size_t length = function_base_length(name);

	for (enum lock_type type = LOCK_SPINLOCK; type < LOCK_TYPE_COUNT; type++)
		if (functions_by_type[type] && is_listed(functions_by_type[type], name, length))
			return type;
	return LOCK_UNKNOWN;
}

enum frame_role frame_role_of(const char *function)
{
	const char *name = skip_underscores(function ? function : "");
	size_t length = function_base_length(name);

	if (is_listed(kernel_tracing, name, length))
		return FRAME_TRACING;
	if (frame_lock_type(name) != LOCK_UNKNOWN || is_listed(kernel_wrappers, name, length))
		return FRAME_LOCKING;
	return is_listed(kernel_entry, name, length) ? FRAME_ENTRY : FRAME_ORDINARY;
}

size_t function_base_length(const char *function)
{
	/* No C name has a dot, but 64-bit PowerPC puts one in front of a function's code. */
	return *function ? 1 + strcspn(function + 1, ".") : 0;
}

size_t user_function_base_length(const char *function)
{
	static const char *const suffixes[] = {
		".isra.", ".part.", ".constprop.", ".cold", ".lto_priv.", ".llvm.", "@GLIBC", "@@",
	};
	size_t length = strlen(function);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *at = strstr(function, suffixes[i]);

		if (at && at != function)
			length = MIN(length, (size_t)(at - function));
	}
	return length;
}

const char *function_stable_name(const char *function, size_t *length)
{
	static const char noprof[] = "_noprof";
	const size_t noprof_length = sizeof(noprof) - 1;

	for (const char *const *prefix = syscall_prefixes; *function == '_' && *prefix; prefix++) {
		size_t size = strlen(*prefix);

		if (!strncmp(function, *prefix, size) && !strncmp(function + size, "sys_", 4))
			function += size;
	}
	*length = function_base_length(function);
	if (*length > noprof_length &&
	    !memcmp(function + *length - noprof_length, noprof, noprof_length))
		*length -= noprof_length;
	return function;
}
