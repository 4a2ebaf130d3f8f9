#include "formats/output/trace_events.h"

void trace_begin(struct jw *json, struct out *out)
{
	*json = (struct jw){ .out = out };
	jw_object(json, NULL);
	jw_string(json, "displayTimeUnit", "ns");
	jw_array(json, "traceEvents");
}

/* The format counts in microseconds. Three decimals keep every nanosecond. */
static void write_time(struct jw *json, const char *key, uint64_t ns)
{
	unsigned rest = ns % NS_PER_US;
	char decimals[] = { '.', '0' + rest / 100, '0' + rest / 10 % 10, '0' + rest % 10 };

	jw_uint(json, key, ns / NS_PER_US);
	out_write(json->out, decimals, sizeof(decimals));
}

static void open_event(struct jw *json, const char *phase, const char *name, struct track track)
{
	jw_object(json, NULL);
	jw_string(json, "ph", phase);
	jw_string(json, "name", name);
	jw_int(json, "pid", track.pid);
	jw_int(json, "tid", track.tid);
}

static void write_name(struct jw *json, const char *kind, struct track track, const char *name)
{
	open_event(json, "M", kind, track);
	jw_object(json, "args");
	jw_string(json, "name", name);
	trace_slice_end(json);
}

void trace_name_process(struct jw *json, int64_t pid, const char *name)
{
	write_name(json, "process_name", (struct track){ pid, 0 }, name);
}

void trace_name_track(struct jw *json, struct track track, const char *name)
{
	write_name(json, "thread_name", track, name);
}

void trace_slice(struct jw *json, struct track track, const char *category, const char *name,
		 uint64_t begin_ns, uint64_t end_ns)
{
	open_event(json, "X", name, track);
	jw_string(json, "cat", category);
	write_time(json, "ts", begin_ns);
	write_time(json, "dur", elapsed(begin_ns, end_ns));
	jw_object(json, "args");
}

void trace_slice_end(struct jw *json)
{
	jw_end(json);
	jw_end(json);
}

void trace_arrow(struct jw *json, uint64_t id, const char *name, struct track from, struct track to,
		 uint64_t time_ns)
{
	for (int head = 0; head < 2; head++) {
		open_event(json, head ? "f" : "s", name, head ? to : from);
		jw_string(json, "cat", "arrow");
		jw_uint(json, "id", id);
		write_time(json, "ts", time_ns);
		/* Without this, the head would attach to the next slice instead of the enclosing
		 * one. */
		if (head)
			jw_string(json, "bp", "e");
		jw_end(json);
	}
}
