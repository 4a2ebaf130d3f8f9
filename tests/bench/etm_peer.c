/*
 * etm_peer CAPTURE
 *
 * Runs libopencsd's frame and packet processors, and nothing after them, over the framed ETMv4
 * slices of a capture that etm_repeat wrote. Prints the number of whole packets.
 */
#include <stdio.h>

#include "config.h"
#include "decoders/coresight/frames.h"
#include "decoders/coresight/trace.h"
#include "formats/perf/reader.h"
#include "tests/support/bytes.h"

#if HAVE_OPENCSD

#include <opencsd/c_api/opencsd_c_api.h>

static uint64_t packets;

static ocsd_datapath_resp_t count_packet(UNUSED const void *context, const ocsd_datapath_op_t op,
					 UNUSED const ocsd_trc_index_t index, const void *packet)
{
	if (op == OCSD_OP_DATA)
		packets += ((const ocsd_etmv4_i_pkt *)packet)->type != ETM4_PKT_I_NOTSYNC;
	return OCSD_RESP_CONT;
}

static void add_processor(dcd_tree_handle_t tree, const struct cs_unit *unit, uint8_t trace_id)
{
	ocsd_etmv4_cfg config = { .reg_idr0 = unit->etm4.id0,
				  .reg_idr1 = unit->etm4.id1,
				  .reg_idr2 = unit->etm4.id2,
				  .reg_idr8 = unit->etm4.id8,
				  .reg_configr = unit->etm4.config,
				  .reg_traceidr = trace_id,
				  .arch_ver = ARCH_V8,
				  .core_prof = profile_CortexA };
	FnDefPktDataIn callback = count_packet;
	void *address;

	memcpy(&address, &callback, sizeof(address));
	if (ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_PACKET_PROC,
				   &config, &trace_id) ||
	    ocsd_dt_attach_packet_callback(tree, trace_id, OCSD_C_API_CB_PKT_SINK, address, NULL))
		give_up("libopencsd refuses the unit of trace ID %d", trace_id);
}

static void process_slice(dcd_tree_handle_t tree, struct perf_reader *reader,
			  const struct cs_chunk *chunk)
{
	static uint8_t block[128 * 1024];
	uint64_t size = chunk->range.end - chunk->range.start;
	struct error err;
	uint32_t used;
	size_t got;

	for (uint64_t at = 0; at < size; at += sizeof(block))
		if (perf_reader_read_aux(reader, chunk->payload + at, block,
					 MIN(size - at, sizeof(block)), &got, &err) ||
		    ocsd_dt_process_data(tree, OCSD_OP_DATA, at, got, block, &used) !=
			    OCSD_RESP_CONT)
			give_up("a slice cannot be read, or libopencsd stopped in it");
	ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
}

static void process(const struct cs_trace *trace, struct perf_reader *reader)
{
	dcd_tree_handle_t tree =
		ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
				     OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);
	bool ambiguous;

	for (unsigned id = 1; id <= CS_TRACE_ID_MAX; id++) {
		uint32_t cpu = cs_trace_route(trace, CPU_UNKNOWN, id, &ambiguous);

		if (cpu != NO_ID)
			add_processor(tree, &trace->metadata.cpus.items[cpu].unit, id);
	}
	vec_each(chunk, &trace->slices.chunks)
		process_slice(tree, reader, chunk);
	ocsd_destroy_dcd_tree(tree);
	printf("%" PRIu64 "\n", packets);
}

#else

static void process(UNUSED const struct cs_trace *trace, UNUSED struct perf_reader *reader)
{
	give_up("configure did not find libopencsd");
}

#endif

int main(int argc, char **argv)
{
	struct perf_reader_options options = { .rewindable = true };
	struct cs_trace trace = { 0 };
	struct perf_reader *reader;
	struct perf_batch batch;
	struct error err;

	if (argc != 2)
		give_up("usage: etm_peer CAPTURE");
	reader = perf_reader_open(argv[1], &options, &err);
	if (!reader)
		give_up("%s", err.message);
	while (perf_reader_next(reader, &batch, &err) > 0)
		for (size_t i = 0; i < batch.count; i++)
			cs_trace_feed(&trace, perf_reader_meta(reader), batch.items[i].record);
	cs_trace_finish(&trace, perf_reader_meta(reader));
	process(&trace, reader);
	cs_trace_fini(&trace);
	perf_reader_free(reader);
	return 0;
}
