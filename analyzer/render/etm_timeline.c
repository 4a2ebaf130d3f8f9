#include "analyzer/render/etm_timeline.h"

#include "analyzer/modules/etm/calls.h"
#include "analyzer/render/etm_words.h"

struct open_call {
	uint32_t stack;
	uint64_t begin_ns, instructions_before;
};

struct timeline_writer {
	struct jw *json;
	int64_t pid;
	struct etm_follower follower;
	struct etm_calls calls;
	uint32_t thread;
	bool has_slices, has_thread_slices;
	VEC(struct open_call) open; /* outermost first */
	uint64_t now_ns, instructions;
};

static struct track track_of(struct timeline_writer *writer)
{
	struct track track = { writer->pid, writer->pid + 1 + writer->thread };

	if (!writer->has_slices)
		trace_name_process(writer->json, writer->pid, "CoreSight functions");
	if (!writer->has_thread_slices) {
		char *label = etm_who_label(&writer->follower.threads.items[writer->thread].who);

		trace_name_track(writer->json, track, label);
		free(label);
	}
	writer->has_slices = writer->has_thread_slices = true;
	return track;
}

/* Code that could not be read gets no slice, unless it called some that could. */
static void close_slices(struct timeline_writer *writer, size_t kept)
{
	while (writer->open.count > kept) {
		const struct open_call *slice = &writer->open.items[--writer->open.count];
		uint32_t name = writer->calls.stacks.items[slice->stack].key.name;
		char *label;

		if (writer->instructions == slice->instructions_before)
			continue;
		label = etm_name_label(&writer->follower.names.items[name].key);
		trace_slice(writer->json, track_of(writer), "function", label, slice->begin_ns,
			    writer->now_ns);
		jw_uint(writer->json, "instructions",
			writer->instructions - slice->instructions_before);
		trace_slice_end(writer->json);
		free(label);
	}
}

/* How many of the open slices are still on the stack. A call or a jump starts a new one. */
static size_t slices_kept(const struct timeline_writer *writer, const struct etm_call *call)
{
	const struct etm_stack *stacks = writer->calls.stacks.items;
	bool is_new = call->event == ETM_CALL || call->event == ETM_EXCEPTION;
	uint32_t stack = is_new ? stacks[call->stack].key.caller : call->stack;
	size_t kept = call->depth + !is_new;

	for (; kept && (kept > writer->open.count || writer->open.items[kept - 1].stack != stack);
	     kept--)
		stack = stacks[stack].key.caller;
	return kept;
}

static bool on_call(void *state, const struct etm_call *call)
{
	struct timeline_writer *writer = state;
	uint32_t stack = call->stack;
	size_t kept;

	if (call->thread != writer->thread || call->event == ETM_TRACE_LOST || !call->time_ns)
		close_slices(writer, 0);
	if (call->thread != writer->thread) {
		writer->thread = call->thread;
		writer->has_thread_slices = false;
		writer->now_ns = 0;
	}
	if (call->name == NO_ID || !call->time_ns)
		return true;
	writer->now_ns = MAX(writer->now_ns, call->time_ns);
	kept = slices_kept(writer, call);
	close_slices(writer, kept);
	vec_extend(&writer->open, (size_t)call->depth + 1);
	for (size_t i = writer->open.count; i > kept; i--) {
		writer->open.items[i - 1] =
			(struct open_call){ stack, writer->now_ns, writer->instructions };
		stack = writer->calls.stacks.items[stack].key.caller;
	}
	writer->now_ns = MAX(writer->now_ns, call->end_ns);
	writer->instructions += call->instructions;
	return !out_stopped(writer->json->out);
}

int etm_write_timeline(struct jw *json, int64_t pid, const struct etm_summary *summary,
		       struct error *err)
{
	const struct etm_sideband *sideband = summary->sideband;
	struct timeline_writer writer = { json,
					  pid,
					  { sideband, .filter = summary->filter },
					  { on_call, .context = &writer },
					  .thread = NO_ID };
	struct notes *warnings = &sideband->pass->warnings;
	struct cs_flow_library *library;
	int result;

	if (!sideband->trace.is_readable || !etm_has_time(sideband))
		return 0;
	writer.follower.library = library = cs_flow_library_open(err);
	if (!library) {
		notes_add(warnings, "the traced functions are left out: %s", err->message);
		return 0;
	}
	result = etm_list_calls(&writer.calls, &writer.follower, err);
	close_slices(&writer, 0);
	if (writer.has_slices && etm_most_missed(&writer.follower))
		notes_add(warnings, "some traced code could not be read, most often %s",
			  etm_most_missed(&writer.follower));
	pass_warnings(sideband->pass); /* of the files that were looked for */
	vec_fini(&writer.open);
	etm_calls_fini(&writer.calls);
	etm_follower_fini(&writer.follower);
	cs_flow_library_free(library);
	return result;
}
