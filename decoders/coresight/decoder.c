#include "decoders/coresight/decoder.h"

#define BLOCK_SIZE ((size_t)128 * 1024)

static struct cs_stream *stream_in(struct cs_decoder *decoder, struct cs_source **slot,
				   const struct cs_unit *unit, int32_t cpu)
{
	if (!*slot) {
		*slot = xcalloc(1, sizeof(**slot));
		cs_stream_init(&(*slot)->stream, unit, &decoder->listener);
		(*slot)->index = decoder->sources.count;
		(*slot)->cpu = cpu;
		vec_push(&decoder->sources, *slot);
	}
	return &(*slot)->stream;
}

static struct cs_stream *stream_of_cpu(struct cs_decoder *decoder, uint32_t index)
{
	const struct cs_cpu *cpu = &decoder->trace->metadata.cpus.items[index];

	return stream_in(decoder, &decoder->by_cpu[index], &cpu->unit, cpu->cpu);
}

/* For trace whose CPU is not known, the unit of a CPU that it may be from has to serve. */
static struct cs_stream *stream_of_unknown_cpu(struct cs_decoder *decoder, uint32_t like,
					       uint8_t trace_id)
{
	return stream_in(decoder, &decoder->by_trace_id[trace_id],
			 &decoder->trace->metadata.cpus.items[like].unit, CPU_UNKNOWN);
}

static struct cs_stream *route(void *context, uint8_t trace_id)
{
	struct cs_decoder *decoder = context;
	bool ambiguous;
	uint32_t index = cs_trace_route(decoder->trace, decoder->slice->cpu, trace_id, &ambiguous);

	if (index == NO_ID)
		return NULL;
	return ambiguous ? stream_of_unknown_cpu(decoder, index, trace_id)
			 : stream_of_cpu(decoder, index);
}

struct cs_decoder *cs_decoder_new(const struct cs_trace *trace, struct perf_reader *reader,
				  const struct cs_listener *listener)
{
	struct cs_decoder *decoder = xcalloc(1, sizeof(*decoder));

	decoder->trace = trace;
	decoder->reader = reader;
	decoder->slices.table = &trace->slices.slices;
	decoder->listener = *listener;
	decoder->frames = cs_frames_new(route, decoder, &decoder->frame_tally);
	decoder->by_cpu = xcalloc(trace->metadata.cpus.count, sizeof(*decoder->by_cpu));
	decoder->block = xmalloc(BLOCK_SIZE);
	return decoder;
}

void cs_decoder_free(struct cs_decoder *decoder)
{
	if (!decoder)
		return;
	vec_each(source, &decoder->sources) {
		cs_stream_fini(&(*source)->stream);
		free(*source);
	}
	vec_fini(&decoder->sources);
	cs_frames_free(decoder->frames);
	free(decoder->by_cpu);
	free(decoder->block);
	row_scan_fini(&decoder->slices);
	free(decoder);
}

/* Raw trace has no IDs: it is from the CPU that ended the slice. */
static struct cs_stream *raw_stream(struct cs_decoder *decoder, int32_t cpu)
{
	uint32_t index = cs_trace_find_cpu(decoder->trace, cpu);

	if (cpu == CPU_UNKNOWN)
		return stream_of_unknown_cpu(decoder, 0, 0);
	return index == NO_ID ? NULL : stream_of_cpu(decoder, index);
}

static bool open_slice(struct cs_decoder *decoder)
{
	for (const struct cs_slice *slice; (slice = cs_slices_next(&decoder->slices));) {
		decoder->raw =
			slice->format == CS_FORMAT_RAW ? raw_stream(decoder, slice->cpu) : NULL;
		if (decoder->raw || slice->format == CS_FORMAT_FRAMES) {
			decoder->slice = slice;
			decoder->slice_ordinal++;
			decoder->chunk = slice->chunk;
			decoder->at = slice->range.start;
			return true;
		}
		decoder->unreadable_bytes = add_saturating(decoder->unreadable_bytes,
							   slice->range.end - slice->range.start);
	}
	return false;
}

static void close_slice(struct cs_decoder *decoder)
{
	if (decoder->raw)
		cs_stream_break(decoder->raw);
	else
		cs_frames_break(decoder->frames);
	decoder->cut_off_bytes =
		add_saturating(decoder->cut_off_bytes, decoder->slice->range.end - decoder->at);
	decoder->slice = NULL;
}

int cs_decoder_step(struct cs_decoder *decoder, struct error *err)
{
	const struct cs_chunk *chunk;
	size_t size, got;

	if (!decoder->slice && !open_slice(decoder))
		return 0;
	chunk = &decoder->trace->slices.chunks.items[decoder->chunk];
	while (chunk->range.end <= decoder->at) {
		decoder->chunk++;
		chunk++;
	}
	size = MIN(MIN(chunk->range.end, decoder->slice->range.end) - decoder->at, BLOCK_SIZE);
	if (perf_reader_read_aux(decoder->reader,
				 chunk->payload + (decoder->at - chunk->range.start),
				 decoder->block, size, &got, err))
		return -1;
	if (decoder->raw)
		cs_stream_feed(decoder->raw, decoder->block, got);
	else
		cs_frames_feed(decoder->frames, decoder->block, got);
	decoder->at += got;
	decoder->read_bytes += got;
	if (got < size || decoder->at == decoder->slice->range.end)
		close_slice(decoder);
	return 1;
}
