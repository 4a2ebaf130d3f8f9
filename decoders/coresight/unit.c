#include "decoders/coresight/unit.h"

#include <stdio.h>

enum {
	ETMCR_TIMESTAMPS = 28,
	TRCCONFIGR_CONTEXT_ID = 6,
	TRCCONFIGR_VMID = 7,
	TRCCONFIGR_TIMESTAMPS = 11,
	TRCCONFIGR_VMID_IS_CONTEXTIDR_EL2 = 15,
};

struct cs_unit cs_unit_of_etm3(const struct cs_etm3_registers *registers)
{
	static const uint8_t context_id_sizes[] = { 0, 1, 2, 4 };
	bool is_ptm = cs_bits(registers->id, 11, 8) == 3;
	struct cs_unit unit = {
		.protocol = is_ptm ? CS_PTM : CS_ETM3,
		.etm3 = *registers,
		.version = CS_VERSION(is_ptm ? 1 : 3, cs_bits(registers->id, 7, 4)),
		.trace_id = cs_bits(registers->trace_id, 6, 0),
		.context_id_size = context_id_sizes[cs_bits(registers->control, 15, 14)],
		.vmid_size = 1,
		.timestamps = cs_bit(registers->control, ETMCR_TIMESTAMPS),
	};

	/* A shorter ID holds the ASID and only part of the tid. */
	if (unit.context_id_size == 4)
		unit.tid_field = CS_TID_IN_CONTEXT_ID;
	return unit;
}

/* The registers settle this. Recorders are known to pair either protocol with either magic. */
static uint8_t etm4_version(const struct cs_etm4_registers *registers)
{
	if (cs_bits(registers->architecture, 15, 12) == 5)
		return CS_VERSION(5, cs_bits(registers->architecture, 19, 16));
	if (cs_bits(registers->id1, 11, 4) == 0xff)
		return CS_VERSION(5, 0);
	return CS_VERSION(4, cs_bits(registers->id1, 7, 4));
}

static enum cs_tid_field etm4_tid_field(uint32_t config)
{
	/* Without the second bit, the VMID field numbers virtual machines. */
	if (cs_bit(config, TRCCONFIGR_VMID) && cs_bit(config, TRCCONFIGR_VMID_IS_CONTEXTIDR_EL2))
		return CS_TID_IN_VMID;
	return cs_bit(config, TRCCONFIGR_CONTEXT_ID) ? CS_TID_IN_CONTEXT_ID : CS_TID_NOWHERE;
}

struct cs_unit cs_unit_of_etm4(const struct cs_etm4_registers *registers)
{
	uint8_t version = etm4_version(registers);

	return (struct cs_unit){
		.protocol = version >= CS_VERSION(5, 0) ? CS_ETE : CS_ETM4,
		.etm4 = *registers,
		.version = version,
		.trace_id = cs_bits(registers->trace_id, 6, 0),
		.context_id_size = MIN(cs_bits(registers->id2, 9, 5), 4),
		.vmid_size = MIN(cs_bits(registers->id2, 14, 10), 4),
		.tid_field = etm4_tid_field(registers->config),
		.timestamps = cs_bit(registers->config, TRCCONFIGR_TIMESTAMPS),
	};
}

bool cs_units_agree(const struct cs_unit *a, const struct cs_unit *b)
{
	if (a->protocol != b->protocol || a->context_id_size != b->context_id_size ||
	    a->vmid_size != b->vmid_size)
		return false;
	if (cs_unit_is_etm4(a))
		return cs_unit_commits_apart(a) == cs_unit_commits_apart(b);
	return a->etm3.extension == b->etm3.extension && a->version == b->version &&
	       cs_unit_counts_cycles(a) == cs_unit_counts_cycles(b);
}

struct cs_unit_name cs_unit_name(const struct cs_unit *unit)
{
	static const char *const stems[] = {
		[CS_ETM3] = "ETMv3", [CS_PTM] = "PTM 1", [CS_ETM4] = "ETMv4", [CS_ETE] = "ETE 1"
	};
	struct cs_unit_name name;

	snprintf(name.text, sizeof(name.text), "%s.%u", stems[unit->protocol], unit->version & 15U);
	return name;
}
