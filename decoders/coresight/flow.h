/*
 * Rebuilds the instructions that a CPU ran, from its trace packets and the traced program's code.
 * libopencsd does the work. The library is loaded on first use, so plockan also runs where it is
 * absent.
 */
#ifndef DECODERS_CORESIGHT_FLOW_H
#define DECODERS_CORESIGHT_FLOW_H

#include "decoders/coresight/packet.h"
#include "formats/base/error.h"

/* Where the flow goes after some instructions. A branch that is not taken goes on. */
enum cs_ending {
	CS_GOES_ON,
	CS_JUMPS,
	CS_CALLS,
	CS_RETURNS,
	CS_TAKES_EXCEPTION,
	CS_LEAVES_EXCEPTION,
	CS_ENDS_UNKNOWN,
};

/*
 * Instructions that ran one after another. An exception is a range of none, at the address to
 * which it will return.
 */
struct cs_instructions {
	uint64_t start, end;
	uint32_t count;
	enum cs_ending ending;
	uint8_t last_size; /* of the last instruction */
	bool thumb;
	bool ends_in_branch; /* and so stands for one of the trace's branches */
	bool has_path;	     /* else only their count is known */
};

struct cs_flow_client {
	/* Points at the code from an address on, and returns its size; 0 if it is unknown. */
	size_t (*code_at)(void *context, uint64_t address, const uint8_t **bytes);
	void (*ran)(void *context, const struct cs_instructions *instructions);

	/* The flow reached unknown code. It resumes at the next address in the trace. */
	void (*lost)(void *context, uint64_t address);

	/* The packets make no sense. The flow resumes at the next sync. */
	void (*gave_up)(void *context);
	void *context;
};

struct cs_flow_library;

struct cs_flow_library *cs_flow_library_open(struct error *err);
void cs_flow_library_free(struct cs_flow_library *library);

struct cs_flow;

/* Borrows the library. */
struct cs_flow *cs_flow_new(const struct cs_flow_library *library, const struct cs_unit *unit,
			    const struct cs_flow_client *client, struct error *err);
void cs_flow_free(struct cs_flow *flow);

/* Takes the stream's packets in order. It may hold some back until a flush or a break. */
void cs_flow_feed(struct cs_flow *flow, const struct cs_packet *packet);
void cs_flow_flush(struct cs_flow *flow);
void cs_flow_break(struct cs_flow *flow);

#endif
