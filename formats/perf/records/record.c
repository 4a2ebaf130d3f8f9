#include "formats/perf/records/record.h"

#define KERNEL_OR_PERF(name)                                                                       \
	{                                                                                          \
		PERF_RECORD_##name, #name                                                          \
	}
#define SIMPLEPERF(name)                                                                           \
	{                                                                                          \
		SIMPLEPERF_RECORD_##name, "SIMPLEPERF_" #name                                      \
	}

static const struct {
	uint32_t type;
	const char *name;
} type_names[] = {
	KERNEL_OR_PERF(MMAP),
	KERNEL_OR_PERF(LOST),
	KERNEL_OR_PERF(COMM),
	KERNEL_OR_PERF(EXIT),
	KERNEL_OR_PERF(THROTTLE),
	KERNEL_OR_PERF(UNTHROTTLE),
	KERNEL_OR_PERF(FORK),
	KERNEL_OR_PERF(READ),
	KERNEL_OR_PERF(SAMPLE),
	KERNEL_OR_PERF(MMAP2),
	KERNEL_OR_PERF(AUX),
	KERNEL_OR_PERF(ITRACE_START),
	KERNEL_OR_PERF(LOST_SAMPLES),
	KERNEL_OR_PERF(SWITCH),
	KERNEL_OR_PERF(SWITCH_CPU_WIDE),
	KERNEL_OR_PERF(NAMESPACES),
	KERNEL_OR_PERF(KSYMBOL),
	KERNEL_OR_PERF(BPF_EVENT),
	KERNEL_OR_PERF(CGROUP),
	KERNEL_OR_PERF(TEXT_POKE),
	KERNEL_OR_PERF(AUX_OUTPUT_HW_ID),
	KERNEL_OR_PERF(CALLCHAIN_DEFERRED),
	KERNEL_OR_PERF(HEADER_ATTR),
	KERNEL_OR_PERF(HEADER_EVENT_TYPE),
	KERNEL_OR_PERF(HEADER_TRACING_DATA),
	KERNEL_OR_PERF(HEADER_BUILD_ID),
	KERNEL_OR_PERF(FINISHED_ROUND),
	KERNEL_OR_PERF(ID_INDEX),
	KERNEL_OR_PERF(AUXTRACE_INFO),
	KERNEL_OR_PERF(AUXTRACE),
	KERNEL_OR_PERF(AUXTRACE_ERROR),
	KERNEL_OR_PERF(THREAD_MAP),
	KERNEL_OR_PERF(CPU_MAP),
	KERNEL_OR_PERF(STAT_CONFIG),
	KERNEL_OR_PERF(STAT),
	KERNEL_OR_PERF(STAT_ROUND),
	KERNEL_OR_PERF(EVENT_UPDATE),
	KERNEL_OR_PERF(TIME_CONV),
	KERNEL_OR_PERF(HEADER_FEATURE),
	KERNEL_OR_PERF(COMPRESSED),
	KERNEL_OR_PERF(FINISHED_INIT),
	KERNEL_OR_PERF(COMPRESSED2),
	KERNEL_OR_PERF(BPF_METADATA),
	KERNEL_OR_PERF(SCHEDSTAT_CPU),
	KERNEL_OR_PERF(SCHEDSTAT_DOMAIN),
	SIMPLEPERF(KERNEL_SYMBOL),
	SIMPLEPERF(SPLIT),
	SIMPLEPERF(SPLIT_END),
	SIMPLEPERF(EVENT_ID),
	SIMPLEPERF(CALLCHAIN),
	SIMPLEPERF(UNWINDING_RESULT),
	SIMPLEPERF(TRACING_DATA),
};

const char *perf_record_type_name(uint32_t type)
{
	for (size_t i = 0; i < ARRAY_SIZE(type_names); i++)
		if (type_names[i].type == type)
			return type_names[i].name;
	return NULL;
}
