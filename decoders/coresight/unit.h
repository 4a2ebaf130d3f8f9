/*
 * Describes a trace unit, the hardware that traces one CPU. Its registers give its protocol and the
 * options that change how its packets are encoded.
 */
#ifndef DECODERS_CORESIGHT_UNIT_H
#define DECODERS_CORESIGHT_UNIT_H

#include "formats/base/util.h"

enum cs_protocol {
	CS_ETM3,
	CS_PTM,
	CS_ETM4,
	CS_ETE,
};

/* Where the kernel's tid appears in a context packet, going by what the recorder asked for. */
enum cs_tid_field {
	CS_TID_NOWHERE,
	CS_TID_IN_CONTEXT_ID,
	CS_TID_IN_VMID,
};

struct cs_etm3_registers {
	uint32_t control, trace_id, extension, id; /* ETMCR, ETMTRACEIDR, ETMCCER, ETMIDR */
};

struct cs_etm4_registers {
	uint32_t config, trace_id, id0, id1, id2, id8; /* TRCCONFIGR, TRCTRACEIDR, TRCIDRn */
	uint32_t architecture;			       /* TRCDEVARCH, or 0 */
};

/* A version as one number that can be compared. ETE 1.x follows ETM 4.x, as 5.x. */
#define CS_VERSION(major, minor) ((major) << 4 | (minor))

struct cs_unit {
	enum cs_protocol protocol;
	struct cs_etm3_registers etm3; /* for CS_ETM3 and CS_PTM */
	struct cs_etm4_registers etm4; /* for the others */

	uint8_t version, trace_id;
	uint8_t context_id_size, vmid_size; /* in bytes; at most 4 */
	enum cs_tid_field tid_field;
	bool timestamps;
};

struct cs_unit cs_unit_of_etm3(const struct cs_etm3_registers *registers);
struct cs_unit cs_unit_of_etm4(const struct cs_etm4_registers *registers);

static inline bool cs_unit_is_etm4(const struct cs_unit *unit)
{
	return unit->protocol == CS_ETM4 || unit->protocol == CS_ETE;
}

/* Whether cycle counts leave out the number of elements that they commit (TRCIDR0.COMMOPT). */
static inline bool cs_unit_commits_apart(const struct cs_unit *unit)
{
	return unit->etm4.id0 >> 29 & 1;
}

/* Whether an ETMv3 or PTM unit is cycle-accurate, which changes its packets. */
static inline bool cs_unit_counts_cycles(const struct cs_unit *unit)
{
	return unit->etm3.control >> 12 & 1;
}

/* The most bytes that a timestamp's value takes. ETMv3 and PTM may count in only 48 bits. */
static inline unsigned cs_unit_timestamp_size(const struct cs_unit *unit)
{
	return cs_unit_is_etm4(unit) || unit->etm3.extension >> 29 & 1 ? 9 : 7;
}

/* Whether the packets of one unit can be read with the registers of the other. */
bool cs_units_agree(const struct cs_unit *a, const struct cs_unit *b);

/* Such as "ETMv4.2" or "ETE 1.0". */
struct cs_unit_name {
	char text[16];
};

struct cs_unit_name cs_unit_name(const struct cs_unit *unit);

/* Bits `high` down to `low`, as Arm's manuals number them. */
static inline uint32_t cs_bits(uint64_t value, unsigned high, unsigned low)
{
	return value >> low & ((UINT64_C(2) << (high - low)) - 1);
}

static inline bool cs_bit(uint64_t value, unsigned bit)
{
	return value >> bit & 1;
}

#endif
