/* Fills in a struct perf_record from a record's bytes, by the offsets worked out for its event. */
#ifndef FORMATS_PERF_RECORDS_RECORD_DECODER_H
#define FORMATS_PERF_RECORDS_RECORD_DECODER_H

#include "formats/perf/records/bounds.h"
#include "formats/perf/records/events.h"

struct record_header {
	uint32_t type, size;
	uint16_t misc;
};

/* Right for any record that the kernel writes. */
static ALWAYS_INLINE struct record_header kernel_header_at(const uint8_t *bytes, bool swap)
{
	return (struct record_header){ load_u32(bytes, swap), load_u16(bytes + 6, swap),
				       load_u16(bytes + 4, swap) };
}

static ALWAYS_INLINE struct record_header record_header_at(const uint8_t *bytes, bool swap)
{
	struct record_header header = kernel_header_at(bytes, swap);

	if (unlikely(header.type >= SIMPLEPERF_RECORD_FIRST))
		header.size |= (uint32_t)header.misc << 16;
	return header;
}

/* There is no marker to find the next record by, so a header that fails this ends the walk. */
static inline bool record_header_is_plausible(struct record_header header)
{
	return header.size >= PERF_RECORD_HEADER_SIZE && header.type && header.type <= UINT16_MAX &&
	       header.size <= LIMIT_RECORD_SIZE;
}

static inline bool is_vendor_type(const struct event_set *events, uint32_t type)
{
	return events->has_vendor_types && type >= PERF_RECORD_ID_INDEX &&
	       type <= PERF_RECORD_HEADER_FEATURE;
}

/* How many bytes follow a whole record without being counted in its size. */
uint64_t record_payload_size(const uint8_t *bytes, struct record_header header, bool swap);

static ALWAYS_INLINE void record_start(struct perf_record *record, const uint8_t *bytes,
				       struct record_header header, uint64_t file_offset)
{
	*record = (struct perf_record){
		.bytes = bytes,
		.file_offset = file_offset,
		.type = header.type,
		.size = header.size,
		.misc = header.misc,
		.pid = TID_UNKNOWN,
		.tid = TID_UNKNOWN,
		.cpu = CPU_UNKNOWN,
		.event = PERF_NO_EVENT,
	};
}

/* Completes a record after record_start, or returns false if it is damaged. */
bool decode_record(const struct perf_meta *meta, const struct event_set *events,
		   struct perf_record *record);

#endif
