#include "decoders/coresight/packet.h"

#include "decoders/coresight/fields.h"

static const char *const kind_names[CS_KIND_COUNT] = {
	[CS_INVALID] = "invalid",
	[CS_ASYNC] = "a-sync",
	[CS_TIMESTAMP] = "timestamp",
	[CS_IGNORE] = "ignore",
	[CS_EXCEPTION] = "exception",
	[CS_EXCEPTION_RETURN] = "exception-return",
	[CS_CONTEXT] = "context",
	[CS_TRACE_INFO] = "trace-info",
	[CS_TRACE_ON] = "trace-on",
	[CS_DISCARD] = "discard",
	[CS_OVERFLOW] = "overflow",
	[CS_PE_RESET] = "pe-reset",
	[CS_INSTRUMENTATION] = "instrumentation",
	[CS_TRANSACTION_START] = "transaction-start",
	[CS_TRANSACTION_COMMIT] = "transaction-commit",
	[CS_TRANSACTION_FAIL] = "transaction-fail",
	[CS_CYCLES_1] = "cycles-1",
	[CS_CYCLES_2] = "cycles-2",
	[CS_CYCLES_3] = "cycles-3",
	[CS_COMMIT] = "commit",
	[CS_CANCEL_1] = "cancel-1",
	[CS_CANCEL_2] = "cancel-2",
	[CS_CANCEL_3] = "cancel-3",
	[CS_MISPREDICT] = "mispredict",
	[CS_EVENT] = "event",
	[CS_TIMESTAMP_MARKER] = "timestamp-marker",
	[CS_ADDRESS_CONTEXT_32] = "address-context-32",
	[CS_ADDRESS_CONTEXT_64] = "address-context-64",
	[CS_ADDRESS_MATCH] = "address-match",
	[CS_ADDRESS_SHORT] = "address-short",
	[CS_ADDRESS_32] = "address-32",
	[CS_ADDRESS_64] = "address-64",
	[CS_Q] = "q",
	[CS_SOURCE_MATCH] = "source-match",
	[CS_SOURCE_SHORT] = "source-short",
	[CS_SOURCE_32] = "source-32",
	[CS_SOURCE_64] = "source-64",
	[CS_ATOM_1] = "atom-1",
	[CS_ATOM_2] = "atom-2",
	[CS_ATOM_3] = "atom-3",
	[CS_ATOM_4] = "atom-4",
	[CS_ATOM_5] = "atom-5",
	[CS_ATOM_6] = "atom-6",
	[CS_ISYNC] = "i-sync",
	[CS_ISYNC_CYCLES] = "i-sync-cycles",
	[CS_ATOM] = "atom",
	[CS_BRANCH] = "branch",
	[CS_WAYPOINT] = "waypoint",
	[CS_CYCLES] = "cycles",
	[CS_VMID] = "vmid",
	[CS_TRIGGER] = "trigger",
};

const char *cs_kind_name(enum cs_kind kind)
{
	return kind_names[kind];
}

enum cs_parsed cs_parse(const struct cs_unit *unit, const struct cs_history *history,
			const uint8_t *bytes, size_t size, struct cs_packet *packet)
{
	struct cs_fields in = { .unit = unit, .history = history, .bytes = bytes, .size = size };

	*packet = (struct cs_packet){ .bytes = bytes };
	if (cs_unit_is_etm4(unit))
		cs_parse_etm4(&in, packet);
	else
		cs_parse_etm3(&in, packet);
	packet->size = in.taken;
	if (in.taken > size)
		return CS_PARSE_NEEDS_MORE;
	if (packet->kind == CS_ASYNC)
		return CS_PARSE_AT_SYNC;
	return packet->kind == CS_INVALID ? CS_PARSE_INVALID : CS_PARSED;
}
