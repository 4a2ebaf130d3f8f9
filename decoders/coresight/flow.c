#include "decoders/coresight/flow.h"

#include "config.h"
#include "formats/base/alloc.h"

#if HAVE_OPENCSD

#include <dlfcn.h>
#include <opencsd/c_api/opencsd_c_api.h>
#include <string.h>

#include "decoders/coresight/screen.h"
#include "formats/base/library.h"

#define LIBRARY "libopencsd_c_api.so.1"
#define HELD_MAX 4096

/* The library reads outside its cache where an address wraps. No code lies that high. */
#define ADDRESS_MAX (UINT64_MAX - 4096)

/* Each tree has one source, so any ID that the library accepts will do. */
#define TRACE_ID 0x10

struct cs_flow_library {
	__typeof__(ocsd_create_dcd_tree) *create_tree;
	__typeof__(ocsd_destroy_dcd_tree) *destroy_tree;
	__typeof__(ocsd_dt_create_decoder) *create_decoder;
	__typeof__(ocsd_dt_set_gen_elem_outfn) *set_output;
	__typeof__(ocsd_dt_add_callback_mem_acc) *add_memory;
	__typeof__(ocsd_dt_process_data) *process;
};

struct cs_flow {
	const struct cs_flow_library *library;
	struct cs_flow_client client;
	dcd_tree_handle_t tree;
	struct cs_screen screen;
	bool awaits_sync;
	uint8_t held[HELD_MAX];
	uint32_t held_size;
};

/* The library stays loaded, as it keeps its decoders in a registry that lasts until exit. */
struct cs_flow_library *cs_flow_library_open(struct error *err)
{
	void *handle = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
	struct cs_flow_library library;

	if (handle && library_bind(handle, "ocsd_create_dcd_tree", &library.create_tree) &&
	    library_bind(handle, "ocsd_destroy_dcd_tree", &library.destroy_tree) &&
	    library_bind(handle, "ocsd_dt_create_decoder", &library.create_decoder) &&
	    library_bind(handle, "ocsd_dt_set_gen_elem_outfn", &library.set_output) &&
	    library_bind(handle, "ocsd_dt_add_callback_mem_acc", &library.add_memory) &&
	    library_bind(handle, "ocsd_dt_process_data", &library.process))
		return xmemdup(&library, sizeof(library));
	(void)error_set(err, "%s (install libopencsd)", dlerror());
	return NULL;
}

static uint32_t read_code(const void *context, const ocsd_vaddr_t address,
			  UNUSED const ocsd_mem_space_acc_t space, const uint32_t wanted,
			  uint8_t *buffer)
{
	const struct cs_flow_client *client = context;
	const uint8_t *bytes;
	size_t size = client->code_at(client->context, address, &bytes);

	size = MIN(size, wanted);
	if (size)
		memcpy(buffer, bytes, size);
	return size;
}

static enum cs_ending ending_of(const ocsd_generic_trace_elem *range)
{
	if (!range->last_instr_exec ||
	    (range->last_i_type != OCSD_INSTR_BR && range->last_i_type != OCSD_INSTR_BR_INDIRECT))
		return CS_GOES_ON;
	switch (range->last_i_subtype) {
	case OCSD_S_INSTR_BR_LINK:
		return CS_CALLS;
	case OCSD_S_INSTR_V8_RET:
	case OCSD_S_INSTR_V7_IMPLIED_RET:
		return CS_RETURNS;
	case OCSD_S_INSTR_V8_ERET:
		return CS_LEAVES_EXCEPTION;
	default:
		return CS_JUMPS;
	}
}

static ocsd_datapath_resp_t on_element(const void *context, UNUSED const ocsd_trc_index_t index,
				       UNUSED const uint8_t trace_id,
				       const ocsd_generic_trace_elem *element)
{
	const struct cs_flow_client *client = context;
	struct cs_instructions ran = { .start = element->st_addr,
				       .end = element->en_addr,
				       .count = element->num_instr_range,
				       .ending = CS_ENDS_UNKNOWN,
				       .thumb = element->isa == ocsd_isa_thumb2 };

	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		client->lost(client->context, element->st_addr);
		break;
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		ran.ending = ending_of(element);
		ran.last_size = element->last_instr_sz;
		ran.ends_in_branch = element->last_i_type != OCSD_INSTR_OTHER;
		ran.has_path = true;
		client->ran(client->context, &ran);
		break;
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
		client->ran(client->context, &ran);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		ran.start = ran.end = element->excep_ret_addr ? element->en_addr : 0;
		ran.count = 0;
		ran.ending = CS_TAKES_EXCEPTION;
		ran.has_path = element->excep_ret_addr;
		client->ran(client->context, &ran);
		break;
	default:
		break;
	}
	return OCSD_RESP_CONT;
}

/*
 * The library must stop at an error. Left to recover, it says nothing of the trace that it skips,
 * and goes on to use what it has just freed.
 */
static ocsd_err_t add_decoder(const struct cs_flow *flow, const char *name, const void *config)
{
	int flags = OCSD_CREATE_FLG_FULL_DECODER | OCSD_OPFLG_PKTDEC_ERROR_BAD_PKTS |
		    OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS;
	unsigned char trace_id;

	return flow->library->create_decoder(flow->tree, name, flags, config, &trace_id);
}

static ocsd_err_t add_etm3(const struct cs_flow *flow, const struct cs_unit *unit)
{
	const struct cs_etm3_registers *r = &unit->etm3;

	if (unit->protocol == CS_PTM)
		return add_decoder(flow, OCSD_BUILTIN_DCD_PTM,
				   &(ocsd_ptm_cfg){ r->id, r->control, r->extension, TRACE_ID,
						    ARCH_V7, profile_CortexA });
	return add_decoder(flow, OCSD_BUILTIN_DCD_ETMV3,
			   &(ocsd_etmv3_cfg){ r->id, r->control, r->extension, TRACE_ID, ARCH_V7,
					      profile_CortexA });
}

/* TRCIDR8 is left at 0, as the screen lets no speculation through. */
static ocsd_err_t add_etm4(const struct cs_flow *flow, const struct cs_unit *unit)
{
	/* TRCDEVARCH of ETE 1.0, for recorders that leave the register out. */
	const uint32_t first_ete = 0x47705a13;
	const struct cs_etm4_registers *r = &unit->etm4;

	if (unit->protocol == CS_ETE)
		return add_decoder(flow, OCSD_BUILTIN_DCD_ETE,
				   &(ocsd_ete_cfg){ r->id0, r->id1, r->id2, 0,
						    r->architecture ? r->architecture : first_ete,
						    r->config, TRACE_ID, ARCH_AA64,
						    profile_CortexA });
	/* ARCH_AA64 adds the branches of pointer authentication, which older code never has. */
	return add_decoder(flow, OCSD_BUILTIN_DCD_ETMV4I,
			   &(ocsd_etmv4_cfg){ .reg_idr0 = r->id0,
					      .reg_idr1 = r->id1,
					      .reg_idr2 = r->id2,
					      .reg_configr = r->config,
					      .reg_traceidr = TRACE_ID,
					      .arch_ver = ARCH_AA64,
					      .core_prof = profile_CortexA });
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): LeakSanitizer's own */
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The library never frees the small object that it makes here. */
static ocsd_err_t set_output(const struct cs_flow *flow)
{
	ocsd_err_t result;

	if (__lsan_disable)
		__lsan_disable();
	result = flow->library->set_output(flow->tree, on_element, &flow->client);
	if (__lsan_enable)
		__lsan_enable();
	return result;
}

static void command(const struct cs_flow *flow, ocsd_datapath_op_t operation)
{
	flow->library->process(flow->tree, operation, 0, 0, NULL, NULL);
}

static void give_up(struct cs_flow *flow)
{
	command(flow, OCSD_OP_RESET);
	flow->awaits_sync = true;
	flow->client.gave_up(flow->client.context);
}

void cs_flow_flush(struct cs_flow *flow)
{
	uint32_t size = flow->held_size, used = 0;

	flow->held_size = 0;
	if (size && (OCSD_DATA_RESP_IS_FATAL(flow->library->process(flow->tree, OCSD_OP_DATA, 0,
								    size, flow->held, &used)) ||
		     used < size))
		give_up(flow);
}

static void hold(void *context, const uint8_t *bytes, size_t size)
{
	struct cs_flow *flow = context;

	if (size > HELD_MAX - flow->held_size)
		cs_flow_flush(flow);
	if (flow->awaits_sync)
		return;
	memcpy(flow->held + flow->held_size, bytes, size);
	flow->held_size += size;
}

struct cs_flow *cs_flow_new(const struct cs_flow_library *library, const struct cs_unit *unit,
			    const struct cs_flow_client *client, struct error *err)
{
	struct cs_flow *flow = xcalloc(1, sizeof(*flow));

	flow->library = library;
	flow->client = *client;
	flow->screen = (struct cs_screen){ .unit = unit, .pass = hold, .context = flow };
	flow->tree = library->create_tree(OCSD_TRC_SRC_SINGLE, 0);
	if (flow->tree &&
	    (cs_unit_is_etm4(unit) ? add_etm4(flow, unit) : add_etm3(flow, unit)) == OCSD_OK &&
	    set_output(flow) == OCSD_OK &&
	    library->add_memory(flow->tree, 0, ADDRESS_MAX, OCSD_MEM_SPACE_ANY, read_code,
				&flow->client) == OCSD_OK)
		return flow;
	(void)error_set(err, "libopencsd cannot decode an %s unit that is set up like this one",
			cs_unit_name(unit).text);
	cs_flow_free(flow);
	return NULL;
}

void cs_flow_free(struct cs_flow *flow)
{
	if (!flow)
		return;
	if (flow->tree)
		flow->library->destroy_tree(flow->tree);
	cs_screen_fini(&flow->screen);
	free(flow);
}

void cs_flow_feed(struct cs_flow *flow, const struct cs_packet *packet)
{
	/* Starting a batch at each sync keeps a failure from taking the next sync with it. */
	if (packet->kind == CS_ASYNC) {
		cs_flow_flush(flow);
		if (flow->awaits_sync)
			cs_screen_reset(&flow->screen);
		flow->awaits_sync = false;
	}
	if (flow->awaits_sync || cs_screen_feed(&flow->screen, packet))
		return;
	cs_flow_flush(flow);
	if (!flow->awaits_sync)
		give_up(flow);
}

/* Of screened ETMv4 trace, the library holds back nothing that the end would release. */
void cs_flow_break(struct cs_flow *flow)
{
	cs_flow_flush(flow);
	if (!cs_unit_is_etm4(flow->screen.unit))
		command(flow, OCSD_OP_EOT);
	command(flow, OCSD_OP_RESET);
	cs_screen_reset(&flow->screen);
}

#else

struct cs_flow_library *cs_flow_library_open(struct error *err)
{
	(void)error_set(err, "this plockan was configured without libopencsd");
	return NULL;
}

/* With no library there is never a flow, so the rest are never called. */
struct cs_flow *cs_flow_new(UNUSED const struct cs_flow_library *library,
			    UNUSED const struct cs_unit *unit,
			    UNUSED const struct cs_flow_client *client, UNUSED struct error *err)
{
	abort();
}

void cs_flow_free(UNUSED struct cs_flow *flow)
{
}

void cs_flow_feed(UNUSED struct cs_flow *flow, UNUSED const struct cs_packet *packet)
{
}

void cs_flow_flush(UNUSED struct cs_flow *flow)
{
}

void cs_flow_break(UNUSED struct cs_flow *flow)
{
}

#endif

void cs_flow_library_free(struct cs_flow_library *library)
{
	free(library);
}
