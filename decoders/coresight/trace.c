#include "decoders/coresight/trace.h"

enum {
	AUXTRACE_CORESIGHT = 3
};

static const char *const kind_names[] = {
	[1] = "Intel PT",	 [2] = "Intel BTS",   [AUXTRACE_CORESIGHT] = "CoreSight",
	[4] = "Arm SPE",	 [5] = "s390 CPU-MF", [6] = "HiSilicon PTT",
	[7] = "PowerPC VPA-DTL",
};

/* AUX_OUTPUT_HW_ID: the kernel's own choice of trace ID, which overrides the recorder's guess. */
struct cs_hardware_id {
	int32_t cpu;
	uint64_t word;
};

struct cs_cpu_entry {
	int32_t key;
	uint32_t index;
	uint32_t sink;
	bool has_sink;
};

/* A trace ID is unique in the machine, or only in a sink, or on large old machines not even so. */
enum scope {
	IN_CPU,
	IN_SINK,
	IN_MACHINE
};

struct route_key {
	uint32_t scope, place, trace_id;
};

struct cs_route {
	struct route_key key;
	uint32_t index;
	bool is_set, is_ambiguous;
};

void cs_trace_fini(struct cs_trace *trace)
{
	cs_metadata_fini(&trace->metadata);
	cs_slices_fini(&trace->slices);
	notes_fini(&trace->warnings);
	vec_fini(&trace->hardware_ids);
	table_fini(&trace->cpus);
	table_fini(&trace->routes);
}

static void read_info(struct cs_trace *trace, const struct perf_auxtrace_info *info)
{
	if (trace->kind)
		return;
	trace->kind = info->kind < ARRAY_SIZE(kind_names) && kind_names[info->kind]
			      ? kind_names[info->kind]
			      : "unknown hardware";
	trace->is_coresight = info->kind == AUXTRACE_CORESIGHT;
	if (!trace->is_coresight)
		(void)error_set(&trace->problem,
				"its %s trace is skipped: only CoreSight is decoded", trace->kind);
	else if (cs_metadata_parse(info->words, &trace->metadata, &trace->problem))
		(void)error_context(&trace->problem, "its CoreSight header cannot be read");
	else
		trace->is_readable = true;
}

void cs_trace_feed(struct cs_trace *trace, const struct perf_meta *meta,
		   const struct perf_record *record)
{
	if (record->type == PERF_RECORD_AUX) {
		struct perf_aux aux = perf_aux_of(meta, record);

		cs_slices_add_run(&trace->slices, record, &aux);
	} else if (record->type == PERF_RECORD_AUXTRACE) {
		struct perf_auxtrace auxtrace = perf_auxtrace_of(meta, record);

		trace->saved_bytes = add_saturating(trace->saved_bytes, auxtrace.size);
		cs_slices_add_chunk(&trace->slices, &auxtrace);
	} else if (record->type == PERF_RECORD_AUXTRACE_INFO) {
		struct perf_auxtrace_info info = perf_auxtrace_info_of(meta, record);

		read_info(trace, &info);
	} else if (record->type == PERF_RECORD_AUX_OUTPUT_HW_ID) {
		*vec_add(&trace->hardware_ids) =
			(struct cs_hardware_id){ record->cpu, perf_hw_id_of(meta, record) };
	} else if (record->type == PERF_RECORD_TIME_CONV) {
		trace->time_conv = perf_time_conv_of(meta, record);
		trace->has_time_conv = true;
	}
}

static void add_route(struct cs_trace *trace, struct route_key key, uint32_t index)
{
	struct cs_route *route = table_get(&trace->routes, &key);

	if (!route->is_set)
		route->index = index;
	route->is_set = true;
	route->is_ambiguous |= route->index != index;
}

static void add_routes(struct cs_trace *trace, const struct cs_cpu_entry *cpu, uint8_t trace_id)
{
	add_route(trace, (struct route_key){ IN_CPU, cpu->key, trace_id }, cpu->index);
	add_route(trace, (struct route_key){ IN_MACHINE, 0, trace_id }, cpu->index);
	if (cpu->has_sink)
		add_route(trace, (struct route_key){ IN_SINK, cpu->sink, trace_id }, cpu->index);
}

static void apply_hardware_id(struct cs_trace *trace, const struct cs_hardware_id *id)
{
	struct cs_cpu_entry *cpu = table_find(&trace->cpus, &id->cpu);
	uint32_t major = cs_bits(id->word, 63, 60), minor = cs_bits(id->word, 59, 56);

	if (major) {
		trace->is_readable = false;
		(void)error_set(&trace->problem,
				"its trace IDs are in version %" PRIu32
				" of AUX_OUTPUT_HW_ID, and only 0 is known (try a newer plockan)",
				major);
	} else if (!cpu) {
		notes_add(&trace->warnings,
			  "a trace ID is given for CPU %" PRId32 ", which has no trace unit",
			  id->cpu);
	} else {
		cpu->has_sink = minor >= 1;
		cpu->sink = cs_bits(id->word, 39, 8);
		add_routes(trace, cpu, cs_bits(id->word, 6, 0));
	}
}

static void find_routes(struct cs_trace *trace)
{
	vec_each(cpu, &trace->metadata.cpus)
		if (!table_find(&trace->cpus, &cpu->cpu))
			table_get(&trace->cpus, &cpu->cpu)->index =
				cpu - trace->metadata.cpus.items;
	vec_each(id, &trace->hardware_ids)
		apply_hardware_id(trace, id);
	if (!trace->routes.count)
		vec_each(cpu, &trace->cpus)
			add_routes(trace, cpu,
				   trace->metadata.cpus.items[cpu->index].unit.trace_id);
}

/* A TIME_CONV record is not enough: the trace's clock may be another one altogether. */
static const char *why_unrelated(const struct cs_trace *trace, const struct perf_meta *meta)
{
	const struct perf_time_conv *conv = &trace->time_conv;

	vec_each(cpu, &trace->metadata.cpus)
		if (!cpu->stamps_virtual_counter)
			return "the trace units are not known to use the virtual counter";
	if (!trace->has_time_conv || !conv->has_zero || !conv->mult || conv->mult > UINT32_MAX ||
	    conv->shift > 32)
		return "the capture has no usable TIME_CONV record";
	vec_each(event, &meta->events)
		if ((*event)->attr.flags & PERF_ATTR_USE_CLOCKID)
			return "the capture was recorded on another clock (-k)";
	return NULL;
}

static void find_clock(struct cs_trace *trace, const struct perf_meta *meta)
{
	vec_each(cpu, &trace->metadata.cpus) {
		if (cpu->unit.timestamps) {
			trace->why_unrelated = why_unrelated(trace, meta);
			trace->clock =
				trace->why_unrelated ? CS_CLOCK_UNRELATED : CS_CLOCK_CONVERTS;
			return;
		}
	}
}

void cs_trace_finish(struct cs_trace *trace, const struct perf_meta *meta)
{
	if (!trace->kind && trace->slices.chunks.count) {
		trace->kind = "unknown hardware";
		(void)error_set(
			&trace->problem,
			"its hardware trace is skipped: no AUXTRACE_INFO record describes it");
	}
	if (!trace->is_readable)
		return;
	if (trace->metadata.unknown_units)
		notes_add(&trace->warnings,
			  "%" PRIu32 " trace units are of a kind that is not known",
			  trace->metadata.unknown_units);
	trace->slices.snapshot |= trace->metadata.snapshot;
	cs_slices_finish(&trace->slices);
	if (trace->slices.spill.problem)
		notes_add(&trace->warnings, "%s", trace->slices.spill.problem);
	find_routes(trace);
	find_clock(trace, meta);
}

uint32_t cs_trace_find_cpu(const struct cs_trace *trace, int32_t cpu)
{
	const struct cs_cpu_entry *entry = table_find(&trace->cpus, &cpu);

	return entry ? entry->index : NO_ID;
}

uint32_t cs_trace_route(const struct cs_trace *trace, int32_t slice_cpu, uint8_t trace_id,
			bool *ambiguous)
{
	const struct cs_cpu_entry *cpu = table_find(&trace->cpus, &slice_cpu);
	struct route_key own = { IN_CPU, slice_cpu, trace_id },
			 shared = { IN_MACHINE, 0, trace_id };
	const struct cs_route *route = table_find(&trace->routes, &own);

	if (cpu && cpu->has_sink)
		shared = (struct route_key){ IN_SINK, cpu->sink, trace_id };
	if (!route)
		route = table_find(&trace->routes, &shared);
	*ambiguous = route && route->is_ambiguous;
	return route ? route->index : NO_ID;
}

/* As the comment on perf_event_mmap_page.time_zero has it. The sum is meant to wrap. */
uint64_t cs_trace_ns(const struct cs_trace *trace, uint64_t timestamp)
{
	const struct perf_time_conv *conv = &trace->time_conv;
	uint64_t whole, rest;

	if (conv->is_short)
		timestamp = conv->cycles + ((timestamp - conv->cycles) & conv->mask);
	whole = timestamp >> conv->shift;
	rest = timestamp - (whole << conv->shift);
	return conv->zero + whole * conv->mult + (rest * conv->mult >> conv->shift);
}
