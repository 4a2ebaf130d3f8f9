#include "decoders/futex_events.h"

#include "formats/base/affix.h"

#define COMMAND_MASK 0x7f
#define PRIVATE_FLAG 0x80
#define RAW_ARGUMENTS 6

/* A call's two tracepoints are 2 * call and the next. futex_wake never waits, so it has one. */
enum call {
	CALL_FUTEX,
	CALL_WAIT,
	CALL_WAITV,
	CALL_RESTART,
	CALL_RAW,
	CALL_WAKE,
	CALL_OTHER,
};

const char *const futex_event_names[] = {
	"syscalls:sys_enter_futex",
	"syscalls:sys_exit_futex",
	"syscalls:sys_enter_futex_wait",
	"syscalls:sys_exit_futex_wait",
	"syscalls:sys_enter_futex_waitv",
	"syscalls:sys_exit_futex_waitv",
	"syscalls:sys_enter_restart_syscall",
	"syscalls:sys_exit_restart_syscall",
	"raw_syscalls:sys_enter",
	"raw_syscalls:sys_exit",
	"syscalls:sys_enter_futex_wake",
	NULL,
};

/* The calls that Linux added since 5.1 have one number everywhere. */
enum {
	NR_FUTEX_TIME64 = 422,
	NR_FUTEX_WAITV = 449,
	NR_FUTEX_WAKE = 454,
	NR_FUTEX_WAIT = 455,
};

struct syscall_numbers {
	const char *arch; /* how its name starts */
	int futex, restart;
};

static const struct syscall_numbers *numbers_of(const char *arch)
{
	static const struct syscall_numbers all[] = {
		{ "x86_64", 202, 219 }, { "aarch64", 98, 128 },	  { "arm64", 98, 128 },
		{ "riscv", 98, 128 },	{ "loongarch", 98, 128 }, { "ppc", 221, 0 },
		{ "s390", 238, 7 },	{ "arm", 240, 0 },	  { "i386", 240, 0 },
		{ "i586", 240, 0 },	{ "i686", 240, 0 },
	};

	for (size_t i = 0; arch && i < ARRAY_SIZE(all); i++)
		if (starts_with(arch, all[i].arch))
			return &all[i];
	return NULL;
}

static bool has_call(const struct perf_meta *meta, size_t call)
{
	return perf_meta_event(meta, futex_event_names[2 * call]) &&
	       perf_meta_event(meta, futex_event_names[2 * call + 1]);
}

static bool has_own_tracepoints(const struct perf_meta *meta)
{
	return has_call(meta, CALL_FUTEX) || has_call(meta, CALL_WAIT) ||
	       has_call(meta, CALL_WAITV);
}

bool futex_events_recorded(const struct perf_meta *meta)
{
	return has_own_tracepoints(meta) || (has_call(meta, CALL_RAW) && numbers_of(meta->arch));
}

int futex_decoder_init(struct futex_decoder *decoder, const struct perf_meta *meta,
		       struct error *err)
{
	static const char *const names[FUTEX_TRACEPOINTS][4] = {
		{ "uaddr", "op", "val" },
		{ "ret" },
		{ "uaddr", "flags", "val" },
		{ "ret" },
		{ "waiters" },
		{ "ret" },
		{ NULL },
		{ "ret" },
		{ "id", "args" },
		{ "id", "ret" },
		{ "uaddr", "flags" },
	};

	*decoder = (struct futex_decoder){
		.numbers = has_own_tracepoints(meta) ? NULL : numbers_of(meta->arch),
		.swap = meta->swap,
	};
	for (size_t i = 0; i < FUTEX_TRACEPOINTS; i++)
		if (tracepoint_bind(meta, futex_event_names[i], names[i],
				    decoder->layouts[i].fields, &decoder->layouts[i].payload_size,
				    err))
			return -1;
	return 0;
}

static enum futex_action action_of(uint64_t op)
{
	static const enum futex_action commands[] = {
		[0] = FUTEX_WAITS,  /* WAIT */
		[1] = FUTEX_WAKES,  /* WAKE */
		[3] = FUTEX_WAKES,  /* REQUEUE */
		[4] = FUTEX_WAKES,  /* CMP_REQUEUE */
		[5] = FUTEX_WAKES,  /* WAKE_OP */
		[6] = FUTEX_WAITS,  /* LOCK_PI */
		[7] = FUTEX_WAKES,  /* UNLOCK_PI */
		[9] = FUTEX_WAITS,  /* WAIT_BITSET */
		[10] = FUTEX_WAKES, /* WAKE_BITSET */
		[11] = FUTEX_WAITS, /* WAIT_REQUEUE_PI */
		[12] = FUTEX_WAKES, /* CMP_REQUEUE_PI */
		[13] = FUTEX_WAITS, /* LOCK_PI2 */
	};

	op &= COMMAND_MASK;
	return op < ARRAY_SIZE(commands) && commands[op] ? commands[op] : FUTEX_OTHER;
}

/* `flags` is the operation of futex(2), or the flags of a newer call. */
static struct futex_event entry_of(enum call call, uint64_t address, uint64_t flags, uint64_t value)
{
	struct futex_event event = { .action = call == CALL_WAKE ? FUTEX_WAKES : FUTEX_WAITS,
				     .address = address,
				     .value = value,
				     .shared = call != CALL_WAITV && !(flags & PRIVATE_FLAG) };

	if (call == CALL_RESTART)
		event.action = FUTEX_RESTARTS;
	if (call == CALL_FUTEX) {
		event.action = action_of(flags);
		event.plain = !(flags & COMMAND_MASK);
	}
	return event;
}

static enum call call_of(const struct syscall_numbers *numbers, int64_t id)
{
	return id == numbers->futex || id == NR_FUTEX_TIME64 ? CALL_FUTEX
	       : id == numbers->restart			     ? CALL_RESTART
	       : id == NR_FUTEX_WAIT			     ? CALL_WAIT
	       : id == NR_FUTEX_WAITV			     ? CALL_WAITV
	       : id == NR_FUTEX_WAKE			     ? CALL_WAKE
							     : CALL_OTHER;
}

static struct futex_event raw_event(const struct futex_decoder *decoder, unsigned which,
				    const struct perf_record *record)
{
	const struct trace_field *fields = decoder->layouts[which].fields;
	struct trace_field argument = fields[1];
	uint64_t args[RAW_ARGUMENTS];

	if (!decoder->numbers)
		return (struct futex_event){ .action = FUTEX_IGNORED };

	enum call call = call_of(decoder->numbers, tracepoint_int(record, fields, decoder->swap));

	if (call == CALL_OTHER)
		return (struct futex_event){ .action = FUTEX_OTHER_CALL };
	if (which % 2)
		return (struct futex_event){ .action = FUTEX_RETURNS,
					     .ret = (int32_t)tracepoint_uint(record, &fields[1],
									     decoder->swap) };
	argument.size /= RAW_ARGUMENTS;
	for (size_t i = 0; i < RAW_ARGUMENTS; i++, argument.offset += argument.size)
		args[i] = tracepoint_uint(record, &argument, decoder->swap);
	return call == CALL_FUTEX ? entry_of(call, args[0], args[1], args[2])
				  : entry_of(call, args[0], args[3], args[1]);
}

bool futex_event_decode(const struct futex_decoder *decoder, unsigned which,
			const struct perf_record *record, struct futex_event *event)
{
	const struct futex_layout *layout = &decoder->layouts[which];
	uint64_t words[ARRAY_SIZE(layout->fields)];

	if (record->raw_size < layout->payload_size)
		return false;
	if (which / 2 == CALL_RAW) {
		*event = raw_event(decoder, which, record);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = tracepoint_uint(record, &layout->fields[i], decoder->swap);
	if (which % 2)
		*event = (struct futex_event){ .action = FUTEX_RETURNS, .ret = (int32_t)words[0] };
	else
		*event = entry_of(which / 2, words[0], words[1], words[2]);
	return true;
}
