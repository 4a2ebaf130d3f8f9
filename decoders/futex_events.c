#include "decoders/futex_events.h"

#define COMMAND_MASK 0x7f
#define PRIVATE_FLAG 0x80

const char *const futex_event_names[] = {
	"syscalls:sys_enter_futex",	 "syscalls:sys_exit_futex",
	"syscalls:sys_enter_futex_wait", "syscalls:sys_exit_futex_wait",
	"syscalls:sys_enter_futex_wake", NULL,
};

int futex_event_bind(struct futex_layout *layout, const struct perf_meta *meta,
		     enum futex_tracepoint tracepoint, struct error *err)
{
	static const char *const names[FUTEX_TRACEPOINTS][4] = {
		[FUTEX_ENTER] = { "uaddr", "op", "val" },	  [FUTEX_EXIT] = { "ret" },
		[FUTEX_ENTER_WAIT] = { "uaddr", "flags", "val" }, [FUTEX_EXIT_WAIT] = { "ret" },
		[FUTEX_ENTER_WAKE] = { "uaddr", "flags" },
	};

	*layout = (struct futex_layout){ .tracepoint = tracepoint, .swap = meta->swap };
	return tracepoint_bind(meta, futex_event_names[tracepoint], names[tracepoint],
			       layout->fields, &layout->payload_size, err);
}

static enum futex_action action_of(enum futex_tracepoint tracepoint, uint64_t op)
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

	if (tracepoint != FUTEX_ENTER)
		return tracepoint == FUTEX_ENTER_WAIT ? FUTEX_WAITS : FUTEX_WAKES;
	op &= COMMAND_MASK;
	return op < ARRAY_SIZE(commands) ? commands[op] : FUTEX_OTHER;
}

bool futex_event_decode(const struct futex_layout *layout, const struct perf_record *record,
			struct futex_event *event)
{
	uint64_t words[ARRAY_SIZE(layout->fields)];

	if (record->raw_size < layout->payload_size)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = tracepoint_uint(record, &layout->fields[i], layout->swap);
	if (layout->tracepoint == FUTEX_EXIT || layout->tracepoint == FUTEX_EXIT_WAIT)
		*event = (struct futex_event){ .action = FUTEX_RETURNS, .ret = (int32_t)words[0] };
	else
		*event = (struct futex_event){ .action = action_of(layout->tracepoint, words[1]),
					       .address = words[0],
					       .value = words[2],
					       .shared = !(words[1] & PRIVATE_FLAG) };
	return true;
}
