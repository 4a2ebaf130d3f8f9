#include "analyzer/modules/etm/sideband.h"

#include "decoders/aux_target.h"
#include "formats/base/affix.h"

/* A unit repeats its context and its timestamp at every sync, so this much settles their absence.
 */
#define PROBE_BYTES (16 << 20)

/* Trace can start before the first record that has a time, but not by this much. */
#define CLOCK_LEEWAY_NS (10 * NS_PER_S)

#define LOG_MEMORY (2 * MIB)

static void on_slice(void *state, const struct cpu_slice *slice)
{
	struct etm_sideband *sideband = state;

	if (sideband->trace.is_readable &&
	    context_facts(sideband->context)->source != CONTEXT_TRACE_STARTS)
		switch_log_add(&sideband->switches, slice->cpu,
			       (struct logged_slice){ slice->start_ns, slice->end_ns, slice->thread,
						      slice->end == SLICE_CUT });
}

static void feed_record(void *state, const struct perf_record *record)
{
	struct etm_sideband *sideband = state;
	struct pass *pass = sideband->pass;

	if (record->type == PERF_RECORD_ITRACE_START) {
		struct perf_itrace_start start = perf_itrace_start_of(pass->meta, record);
		uint32_t thread =
			threads_current(&pass->threads, start.pid, start.tid, record->cpu);

		switch_log_add(
			&sideband->starts, record->cpu,
			(struct logged_slice){ record->time_ns, record->time_ns, thread, true });
	} else if (record->type == PERF_RECORD_AUX && record->tid > 0) {
		/* It may be the only record that gives the pid of a per-thread buffer. */
		threads_current(&pass->threads, record->pid, record->tid, record->cpu);
	}
	cs_trace_feed(&sideband->trace, pass->meta, record);
}

static void *create(struct pass *pass, UNUSED const void *config, struct error *err)
{
	struct context *context = pass_add(pass, &context_module, NULL, err);
	struct etm_sideband *sideband;

	if (!context)
		return NULL;
	sideband = xcalloc(1, sizeof(*sideband));
	sideband->pass = pass;
	sideband->context = context;
	sideband->switches.spill = sideband->starts.spill = &sideband->spill;
	sideband->spill.memory_left = LOG_MEMORY;
	threads_keep_history(&pass->threads);
	context_listen(context,
		       (struct context_listener){ .slice = on_slice, .context = sideband });
	return sideband;
}

static void destroy(void *state)
{
	struct etm_sideband *sideband = state;

	cs_trace_fini(&sideband->trace);
	switch_log_fini(&sideband->switches);
	switch_log_fini(&sideband->starts);
	spill_fini(&sideband->spill);
	free(sideband);
}

struct probe {
	struct etm_sideband *sideband;
	uint64_t timestamp; /* the first */
	bool saw_context;
};

static void probe_packet(void *state, struct cs_stream *stream, const struct cs_packet *packet)
{
	struct probe *probe = state;
	struct etm_sideband *sideband = probe->sideband;
	uint32_t tid;

	if (!probe->timestamp && packet->kind == CS_TIMESTAMP)
		probe->timestamp = packet->number;
	stream->wants_timestamps = !probe->timestamp;
	probe->saw_context |= packet->has_context;
	if (sideband->ids != ETM_IDS_PRESENT && etm_tid_in(sideband, stream->unit, packet, &tid))
		sideband->ids = tid ? ETM_IDS_PRESENT : ETM_IDS_ZERO;
}

/* An ID of 0 is also the idle task's, so only the whole trace can show that there is no other. */
static bool probe_goes_on(const struct probe *probe, uint64_t bytes)
{
	const struct etm_sideband *sideband = probe->sideband;

	if (sideband->ids == ETM_IDS_ZERO)
		return true;
	return bytes < PROBE_BYTES &&
	       (sideband->ids == ETM_IDS_ABSENT || (etm_has_time(sideband) && !probe->timestamp));
}

static void check_clock(struct etm_sideband *sideband, uint64_t timestamp)
{
	const struct reader_stats *stats = perf_reader_stats(sideband->pass->reader);
	uint64_t time_ns = etm_ns(sideband, timestamp);

	if (!timestamp) {
		sideband->trace.clock = CS_CLOCK_NONE;
	} else if (elapsed(time_ns, stats->first_ns) > CLOCK_LEEWAY_NS ||
		   elapsed(stats->last_ns, time_ns) > CLOCK_LEEWAY_NS) {
		sideband->trace.clock = CS_CLOCK_UNRELATED;
		sideband->trace.why_unrelated = "converted, they would lie outside the recording";
	}
}

static int probe_trace(struct etm_sideband *sideband, struct error *err)
{
	struct probe probe = { .sideband = sideband };
	struct cs_listener listener = { .packet = probe_packet, .context = &probe, .skim = true };
	struct cs_decoder *decoder =
		cs_decoder_new(&sideband->trace, sideband->pass->reader, &listener);
	int more = 1;

	sideband->ids = ETM_IDS_NOT_ASKED_FOR;
	vec_each(cpu, &sideband->trace.metadata.cpus)
		if (cpu->unit.tid_field != CS_TID_NOWHERE)
			sideband->ids = ETM_IDS_ABSENT;
	while (more > 0 && probe_goes_on(&probe, decoder->read_bytes))
		more = cs_decoder_step(decoder, err);
	cs_decoder_free(decoder);
	/* With no context at all, there is nothing to doubt the registers by. */
	if (sideband->ids == ETM_IDS_ABSENT && !probe.saw_context)
		sideband->ids = ETM_IDS_PRESENT;
	if (etm_has_time(sideband))
		check_clock(sideband, probe.timestamp);
	return MIN(more, 0);
}

static enum etm_method choose_method(const struct etm_sideband *sideband)
{
	if (sideband->trace.slices.per_thread)
		return ETM_BY_BUFFER;
	if (sideband->ids == ETM_IDS_PRESENT)
		return ETM_BY_CONTEXT_ID;
	return etm_has_time(sideband) && sideband->switches.cpus.count ? ETM_BY_SWITCHES
								       : ETM_BY_SLICE;
}

/* simpleperf -z compresses each chunk, which would otherwise be read as damaged trace. */
static int refuse_compressed(struct etm_sideband *sideband, struct error *err)
{
	static const uint8_t zstd_magic[] = { 0x28, 0xb5, 0x2f, 0xfd };
	struct cs_trace *trace = &sideband->trace;
	uint8_t start[sizeof(zstd_magic)] = { 0 };
	size_t got;

	if (!trace->is_readable || !sideband->pass->meta->is_simpleperf ||
	    !trace->slices.chunks.count)
		return 0;
	if (perf_reader_read_aux(sideband->pass->reader, trace->slices.chunks.items[0].payload,
				 start, sizeof(start), &got, err))
		return -1;
	if (!memcmp(start, zstd_magic, sizeof(start))) {
		trace->is_readable = false;
		(void)error_set(&trace->problem,
				"its trace is compressed, and cannot be read; record "
				"without simpleperf's -z");
	}
	return 0;
}

static int finish(void *state, struct error *err)
{
	struct etm_sideband *sideband = state;
	struct pass *pass = sideband->pass;

	cs_trace_finish(&sideband->trace, pass->meta);
	if (refuse_compressed(sideband, err))
		return -1;
	if (!sideband->trace.is_readable)
		return 0;
	if (sideband->spill.problem)
		notes_add(&pass->warnings, "%s: %s", pass->meta->name, sideband->spill.problem);
	vec_each(line, &sideband->trace.warnings.lines)
		notes_add(&pass->warnings, "%s: %s", pass->meta->name, *line);
	sideband->facts = *context_facts(sideband->context);
	sideband->starts_at_each_turn = sideband->facts.per_task || aux_follows_tasks(pass->meta);
	/* A 64-bit kernel calls itself armv8l to 32-bit programs. */
	sideband->is_armv7 = pass->meta->arch && starts_with(pass->meta->arch, "armv7");
	if (probe_trace(sideband, err))
		return -1;
	sideband->method = choose_method(sideband);
	return 0;
}

const struct module etm_sideband_module = {
	.name = "etm-sideband",
	.record_types = (const uint32_t[]){ PERF_RECORD_AUXTRACE_INFO, PERF_RECORD_AUXTRACE,
					    PERF_RECORD_AUX, PERF_RECORD_AUX_OUTPUT_HW_ID,
					    PERF_RECORD_TIME_CONV, PERF_RECORD_ITRACE_START, 0 },
	.create = create,
	.feed_record = feed_record,
	.finish = finish,
	.destroy = destroy,
};
