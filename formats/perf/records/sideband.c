#include "formats/perf/records/sideband.h"

#define PROT_EXECUTE 4
#define KSYMBOL_UNREGISTER 1
#define TIME_CONV_LONG_SIZE 56

/* A record up to its trailer. Fields that it is too short for read as 0. */
struct body {
	const uint8_t *bytes;
	size_t size;
	uint64_t file_offset;
	bool swap;
};

static struct body body_of(const struct perf_meta *meta, const struct perf_record *record)
{
	size_t trailer = record->event < meta->events.count
				 ? perf_trailer_size(&meta->events.items[record->event]->attr)
				 : 0;

	return (struct body){ record->bytes, record->size - MIN(trailer, record->size),
			      record->file_offset, meta->swap };
}

static uint32_t u32_at(struct body body, size_t offset)
{
	return offset + 4 <= body.size ? load_u32(body.bytes + offset, body.swap) : 0;
}

static int32_t s32_at(struct body body, size_t offset)
{
	return (int32_t)u32_at(body, offset);
}

static uint64_t u64_at(struct body body, size_t offset)
{
	return offset + 8 <= body.size ? load_u64(body.bytes + offset, body.swap) : 0;
}

static struct cursor rest_at(struct body body, size_t offset)
{
	offset = MIN(offset, body.size);
	return cursor_over(body.bytes + offset, body.size - offset, body.file_offset + offset,
			   body.swap);
}

static struct perf_text text_at(struct body body, size_t offset)
{
	struct cursor rest = rest_at(body, offset);

	return (struct perf_text){ (const char *)rest.at,
				   strnlen((const char *)rest.at, rest.left) };
}

struct perf_comm perf_comm_of(const struct perf_meta *meta, const struct perf_record *record)
{
	struct body body = body_of(meta, record);

	return (struct perf_comm){
		.pid = s32_at(body, 8),
		.tid = s32_at(body, 12),
		.name = text_at(body, 16),
		.exec = record->misc & PERF_MISC_COMM_EXEC,
	};
}

struct perf_task perf_task_of(const struct perf_meta *meta, const struct perf_record *record)
{
	struct body body = body_of(meta, record);

	return (struct perf_task){
		.pid = s32_at(body, 8),
		.parent_pid = s32_at(body, 12),
		.tid = s32_at(body, 16),
		.parent_tid = s32_at(body, 20),
		.time_ns = u64_at(body, 24),
	};
}

struct perf_mmap perf_mmap_of(const struct perf_meta *meta, const struct perf_record *record)
{
	struct body body = body_of(meta, record);
	bool second = record->type == PERF_RECORD_MMAP2;
	struct perf_mmap map = {
		.pid = s32_at(body, 8),
		.tid = s32_at(body, 12),
		.start = u64_at(body, 16),
		.length = u64_at(body, 24),
		.page_offset = u64_at(body, 32),
		.path = text_at(body, second ? 72 : 40),
		.executable = !(record->misc & PERF_MISC_MMAP_DATA),
	};

	/* The recorder leaves the protection of the kernel's maps 0. */
	if (second && (record->misc & PERF_CPUMODE_MASK) == PERF_CPUMODE_USER && u32_at(body, 64))
		map.executable = u32_at(body, 64) & PROT_EXECUTE;
	if (second && record->misc & PERF_MISC_MMAP_BUILD_ID && body.size >= 64) {
		map.build_id.size = MIN(body.bytes[40], BUILD_ID_MAX);
		memcpy(map.build_id.bytes, body.bytes + 44, map.build_id.size);
	} else if (second) {
		map.inode = u64_at(body, 48);
	}
	return map;
}

struct perf_itrace_start perf_itrace_start_of(const struct perf_meta *meta,
					      const struct perf_record *record)
{
	struct body body = body_of(meta, record);

	return (struct perf_itrace_start){ .pid = s32_at(body, 8), .tid = s32_at(body, 12) };
}

struct perf_ksymbol perf_ksymbol_of(const struct perf_meta *meta, const struct perf_record *record)
{
	struct body body = body_of(meta, record);

	return (struct perf_ksymbol){
		.address = u64_at(body, 8),
		.length = u32_at(body, 16),
		.removed = body.size >= 24 &&
			   load_u16(body.bytes + 22, body.swap) & KSYMBOL_UNREGISTER,
		.name = text_at(body, 24),
	};
}

struct perf_cgroup perf_cgroup_of(const struct perf_meta *meta, const struct perf_record *record)
{
	struct body body = body_of(meta, record);

	return (struct perf_cgroup){ .id = u64_at(body, 8), .path = text_at(body, 16) };
}

struct perf_deferred_chain perf_deferred_chain_of(const struct perf_meta *meta,
						  const struct perf_record *record)
{
	struct body body = body_of(meta, record);
	struct cursor frames = rest_at(body, 24);

	frames.left = MIN(frames.left / sizeof(uint64_t), u64_at(body, 16)) * sizeof(uint64_t);
	return (struct perf_deferred_chain){ .cookie = u64_at(body, 8), .frames = frames };
}

struct perf_aux perf_aux_of(const struct perf_meta *meta, const struct perf_record *record)
{
	struct body body = body_of(meta, record);

	return (struct perf_aux){ u64_at(body, 8), u64_at(body, 16), u64_at(body, 24) };
}

struct perf_auxtrace perf_auxtrace_of(const struct perf_meta *meta,
				      const struct perf_record *record)
{
	struct body body = body_of(meta, record);

	return (struct perf_auxtrace){
		.size = u64_at(body, 8),
		.offset = u64_at(body, 16),
		.reference = u64_at(body, 24),
		.index = u32_at(body, 32),
		.tid = s32_at(body, 36),
		.cpu = s32_at(body, 40),
		.payload = record->file_offset + record->size,
	};
}

struct perf_auxtrace_info perf_auxtrace_info_of(const struct perf_meta *meta,
						const struct perf_record *record)
{
	struct body body = body_of(meta, record);

	return (struct perf_auxtrace_info){ .kind = u32_at(body, 8), .words = rest_at(body, 16) };
}

struct perf_time_conv perf_time_conv_of(const struct perf_meta *meta,
					const struct perf_record *record)
{
	struct body body = body_of(meta, record);
	bool is_long = body.size >= TIME_CONV_LONG_SIZE;

	/* The short form was written only when the kernel gave a zero. */
	return (struct perf_time_conv){
		.shift = u64_at(body, 8),
		.mult = u64_at(body, 16),
		.zero = u64_at(body, 24),
		.cycles = u64_at(body, 32),
		.mask = u64_at(body, 40),
		.has_zero = !is_long || body.bytes[48],
		.is_short = is_long && body.bytes[49],
	};
}

uint64_t perf_lost_count_of(const struct perf_meta *meta, const struct perf_record *record)
{
	return u64_at(body_of(meta, record), record->type == PERF_RECORD_LOST ? 16 : 8);
}

uint64_t perf_hw_id_of(const struct perf_meta *meta, const struct perf_record *record)
{
	return u64_at(body_of(meta, record), 8);
}
