/*
 * Gathers the records that are needed to tell which thread each part of a hardware trace belongs
 * to, such as context switches. It runs during the pass.
 *
 * After the pass it decodes the start of the trace, and chooses how threads and times will be
 * found. The recorded registers cannot decide that, because they say only what the recorder asked
 * the kernel for.
 */
#ifndef ANALYZER_MODULES_ETM_SIDEBAND_H
#define ANALYZER_MODULES_ETM_SIDEBAND_H

#include "analyzer/modules/etm/switch_log.h"
#include "analyzer/modules/scheduler/context.h"
#include "decoders/coresight/decoder.h"

/* It has no config, and its state is a struct etm_sideband. */
extern const struct module etm_sideband_module;

enum etm_method {
	ETM_BY_CONTEXT_ID,
	ETM_BY_BUFFER,	 /* a per-thread recording */
	ETM_BY_SWITCHES, /* inferred: who the switches say was running at each timestamp */
	ETM_BY_SLICE,	 /* inferred: the only thread on the CPU while a slice was written */
};

enum etm_ids {
	ETM_IDS_PRESENT,
	ETM_IDS_NOT_ASKED_FOR,
	ETM_IDS_ABSENT, /* asked for, but in no context packet */
	ETM_IDS_ZERO,	/* never anything but 0 */
};

struct etm_sideband {
	struct pass *pass;
	struct cs_trace trace; /* the rest is settled only if it is readable */
	enum etm_method method;
	enum etm_ids ids;
	bool is_armv7;

	/* Empty unless they are from switch records or sched_switch. */
	struct switch_log switches;
	struct context_facts facts;

	/* An instant for each ITRACE_START. */
	struct switch_log starts;
	bool starts_at_each_turn;

	struct context *context;
	struct spill spill; /* of the two logs */
};

/* A 32-bit kernel keeps the ASID in the low bits of CONTEXTIDR. */
#define ETM_ASID_BITS 8

/* The tid in a packet's context, or false if it has none. */
static inline bool etm_tid_in(const struct etm_sideband *sideband, const struct cs_unit *unit,
			      const struct cs_packet *packet, uint32_t *tid)
{
	const struct cs_context *context = &packet->context;

	if (unit->tid_field == CS_TID_IN_VMID) {
		*tid = context->vmid;
		return context->has_vmid;
	}
	*tid = context->context_id >>
	       (sideband->is_armv7 || !cs_unit_is_etm4(unit) ? ETM_ASID_BITS : 0);
	return unit->tid_field == CS_TID_IN_CONTEXT_ID && context->has_context_id;
}

static inline bool etm_has_time(const struct etm_sideband *sideband)
{
	return sideband->trace.clock == CS_CLOCK_CONVERTS;
}

/* A timestamp on perf's clock, or 0 if it is 0 or cannot be converted. */
static inline uint64_t etm_ns(const struct etm_sideband *sideband, uint64_t timestamp)
{
	return timestamp && etm_has_time(sideband) ? cs_trace_ns(&sideband->trace, timestamp) : 0;
}

#endif
