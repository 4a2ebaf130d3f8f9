#include "formats/perf/container/pipe_header.h"

#include "formats/perf/container/feature.h"
#include "formats/perf/container/window.h"
#include "formats/perf/records/record_decoder.h"

/* A stream keeps what is read ahead, so the search stops this far after the last thing it used. */
#define PATIENCE (4 * MIB)
#define STREAM_MOST (2 * LIMIT_FEATURE_SIZE)

#define EVENT_UPDATE_NAME 2

/* A section that speaks of events, and so must wait until all are known. */
struct waiting_section {
	unsigned feature;
	struct cursor bytes; /* a copy */
};

struct pipe_header {
	struct capture *capture;
	struct window window;
	struct waiting_section event_names, formats;
	VEC(uint8_t) pieces; /* of a record that simpleperf has split */
	uint64_t last_used;
};

static void postpone(struct waiting_section *waiting, unsigned feature, struct cursor bytes)
{
	free((void *)waiting->bytes.at);
	*waiting = (struct waiting_section){ feature, bytes };
	waiting->bytes.at = xmemdup(bytes.at, bytes.left);
}

static void resume(struct capture *capture, struct waiting_section *waiting)
{
	if (waiting->bytes.at)
		feature_parse(capture, waiting->feature, waiting->bytes);
	free((void *)waiting->bytes.at);
}

static int take_attr(struct capture *capture, struct cursor body, struct error *err)
{
	struct cursor attr;

	if (cursor_slice(&body, perf_attr_parse(body).size, &attr, err))
		return cursor_fail(&attr, err,
				   "an event's attr overruns its record (is the stream damaged?)");
	if (event_add(&capture->meta, &capture->pool, attr, err))
		return -1;
	return event_set_add_ids(&capture->events, body, capture->meta.events.count - 1, err);
}

/* An empty one ends the list, whatever its number. */
static void take_feature(struct pipe_header *pipe_header, struct cursor body)
{
	struct error ignored;
	uint64_t feature;

	if (cursor_u64(&body, &feature, &ignored) || !cursor_left(&body))
		return;
	if (!feature_is_wanted(pipe_header->capture, feature))
		return;
	if (feature == FEATURE_EVENT_DESC)
		postpone(&pipe_header->event_names, feature, body);
	else
		feature_parse(pipe_header->capture, feature, body);
}

static void take_id_index(struct capture *capture, struct cursor body)
{
	enum {
		ENTRY_SIZE = 32,
		CPU_OFFSET = 16,
		TID_OFFSET = 24
	};
	struct error ignored;
	struct cursor entry;
	uint64_t count;

	if (cursor_u64(&body, &count, &ignored) || count > cursor_left(&body) / ENTRY_SIZE)
		return;
	while (count-- && !cursor_slice(&body, ENTRY_SIZE, &entry, &ignored)) {
		uint64_t id = load_u64(entry.at, body.swap);
		uint64_t cpu = load_u64(entry.at + CPU_OFFSET, body.swap);
		struct event_id *known = table_find(&capture->events.ids, &id);

		if (!known)
			continue;
		known->is_indexed = true;
		known->follows_task = (int32_t)load_u64(entry.at + TID_OFFSET, body.swap) >= 0;
		if (cpu < PERF_MAX_CPUS)
			known->owner.cpu = cpu;
	}
}

static void take_event_update(struct capture *capture, struct cursor body)
{
	struct error ignored;
	uint64_t kind, id;
	const char *name;

	if (cursor_u64(&body, &kind, &ignored) || kind != EVENT_UPDATE_NAME ||
	    cursor_u64(&body, &id, &ignored) || cursor_string(&body, &name, &ignored))
		return;

	uint16_t event = event_set_owner(&capture->events, id).event;

	if (event != PERF_NO_EVENT)
		capture->meta.events.items[event]->name =
			pool_copy(&capture->pool, name, strlen(name));
}

/* simpleperf opens more descriptors as CPUs and threads appear. */
static int take_more_ids(struct capture *capture, struct cursor body, struct error *err)
{
	struct error ignored;
	uint64_t count, event, id;

	if (cursor_u64(&body, &count, &ignored))
		return 0;
	while (count-- && !cursor_u64(&body, &event, &ignored) && !cursor_u64(&body, &id, &ignored))
		if (event < capture->meta.events.count &&
		    event_set_add_id(&capture->events, id, event, err))
			return -1;
	return 0;
}

static void take_formats_inside(struct pipe_header *pipe_header, struct cursor body)
{
	struct error ignored;

	if (!cursor_skip(&body, sizeof(uint32_t), &ignored))
		postpone(&pipe_header->formats, FEATURE_TRACING_DATA, body);
}

static int take_formats_after(struct pipe_header *pipe_header, uint64_t offset, uint64_t size,
			      struct error *err)
{
	struct cursor blob;

	if (size > LIMIT_FEATURE_SIZE)
		return error_set(err,
				 "offset 0x%" PRIx64 ": %" PRIu64
				 " bytes of tracepoint formats are "
				 "above the limit of %zu MiB",
				 offset, size, LIMIT_FEATURE_SIZE / MIB);
	if (window_view(&pipe_header->window, offset, size, &blob, err))
		return -1;
	postpone(&pipe_header->formats, FEATURE_TRACING_DATA, blob);
	return 0;
}

static void take_piece(struct pipe_header *pipe_header, struct cursor body)
{
	if (!body.left || pipe_header->pieces.count + body.left > LIMIT_RECORD_SIZE)
		return;
	vec_reserve(&pipe_header->pieces, pipe_header->pieces.count + body.left);
	memcpy(pipe_header->pieces.items + pipe_header->pieces.count, body.at, body.left);
	pipe_header->pieces.count += body.left;
}

static int join_pieces(struct pipe_header *pipe_header, struct cursor end, struct error *err)
{
	struct cursor body = cursor_over(pipe_header->pieces.items, pipe_header->pieces.count,
					 end.file_offset, end.swap);
	struct error ignored;

	pipe_header->pieces.count = 0;
	if (cursor_skip(&body, PERF_RECORD_HEADER_SIZE, &ignored))
		return 0;

	uint32_t type = load_u32(pipe_header->pieces.items, body.swap);

	if (type == SIMPLEPERF_RECORD_TRACING_DATA || type == PERF_RECORD_HEADER_TRACING_DATA)
		take_formats_inside(pipe_header, body);
	return type == SIMPLEPERF_RECORD_EVENT_ID ? take_more_ids(pipe_header->capture, body, err)
						  : 0;
}

static int take_record(struct pipe_header *pipe_header, uint32_t type, struct cursor body,
		       uint64_t payload, struct error *err)
{
	struct capture *capture = pipe_header->capture;
	uint64_t end = body.file_offset + body.left;

	/* One vendor's perf wrote its header as types 69 to 80. Today's put the attrs before these.
	 */
	if (type >= PERF_RECORD_ID_INDEX && type < PERF_RECORD_HEADER_FEATURE &&
	    !capture->meta.events.count)
		capture->events.has_vendor_types = true;
	if (is_vendor_type(&capture->events, type))
		return 0;
	switch (type) {
	case PERF_RECORD_AUXTRACE_INFO:
		capture->has_aux_trace = true;
		return 0;
	case PERF_RECORD_HEADER_ATTR:
		pipe_header->last_used = end;
		return capture->meta.is_pipe ? take_attr(capture, body, err) : 0;
	case PERF_RECORD_HEADER_TRACING_DATA:
	case SIMPLEPERF_RECORD_TRACING_DATA:
		pipe_header->last_used = end + payload;
		if (payload)
			return take_formats_after(pipe_header, end, payload, err);
		take_formats_inside(pipe_header, body);
		return 0;
	case PERF_RECORD_HEADER_FEATURE:
		pipe_header->last_used = end;
		take_feature(pipe_header, body);
		return 0;
	case PERF_RECORD_ID_INDEX:
		pipe_header->last_used = end;
		take_id_index(capture, body);
		return 0;
	case PERF_RECORD_EVENT_UPDATE:
		take_event_update(capture, body);
		return 0;
	case SIMPLEPERF_RECORD_EVENT_ID:
		return take_more_ids(capture, body, err);
	case SIMPLEPERF_RECORD_SPLIT:
		take_piece(pipe_header, body);
		return 0;
	case SIMPLEPERF_RECORD_SPLIT_END:
		return join_pieces(pipe_header, body, err);
	default:
		return 0;
	}
}

/* simpleperf adds ids at any time, and overwrite rings are written ahead of the id index. */
static bool must_read_all(const struct capture *capture)
{
	if (!source_can_seek(capture->parts.items[0].source))
		return false;
	vec_each(event, &capture->meta.events)
		if ((*event)->attr.flags & PERF_ATTR_WRITE_BACKWARD &&
		    !((*event)->attr.sample_type & PERF_SAMPLE_CPU))
			return true;
	return capture->meta.is_simpleperf;
}

static bool ends_pipe_header(uint32_t type, uint64_t payload)
{
	return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_COMPRESSED ||
	       type == PERF_RECORD_COMPRESSED2 || (type == PERF_RECORD_AUXTRACE && payload);
}

/* Damage only stops the search; the walk that hands out the records reports it. */
static int search(struct pipe_header *pipe_header, uint64_t offset, struct error *err)
{
	struct capture *capture = pipe_header->capture;
	bool all = must_read_all(capture);
	struct record_header header;
	struct cursor record;
	int found;

	pipe_header->last_used = offset;
	while ((found = window_record(&pipe_header->window, offset, &header, &record, err)) > 0) {
		uint64_t payload = record_payload_size(record.at, header, record.swap);

		if (header.type >= SIMPLEPERF_RECORD_FIRST && perf_record_type_name(header.type) &&
		    !capture->meta.is_pipe)
			all = capture->meta.is_simpleperf = true;
		if (!all && (ends_pipe_header(header.type, payload) ||
			     offset > pipe_header->last_used + PATIENCE || offset > STREAM_MOST))
			break;
		if (header.type == PERF_RECORD_HEADER_BUILD_ID)
			feature_parse(capture, FEATURE_BUILD_ID, record);
		if (cursor_skip(&record, PERF_RECORD_HEADER_SIZE, err) ||
		    take_record(pipe_header, header.type, record, payload, err))
			return -1;
		offset = add_saturating(offset + header.size, payload);
	}
	capture->pipe_header_end = offset;
	return MIN(found, 0);
}

int pipe_header_read(struct capture *capture, struct error *err)
{
	const struct capture_part *part = &capture->parts.items[0];
	struct pipe_header pipe_header = { .capture = capture };

	window_init(&pipe_header.window, part->source, part->end, capture->meta.swap);

	int status = search(&pipe_header, part->start, err);

	resume(capture, &pipe_header.event_names);
	resume(capture, &pipe_header.formats);
	window_fini(&pipe_header.window);
	vec_fini(&pipe_header.pieces);
	return status;
}
