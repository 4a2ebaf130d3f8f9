#include "decoders/first_argument.h"

#define REGS_ABI_64 2
#define REGISTER_X86_DI 5
#define REGISTER_ARM64_X0 0

/* The kernel's usual fs.nr_open. */
#define DESCRIPTORS_MAX (1 << 20)

/* The register's bit in sample_regs_user, or 0. */
static uint64_t register_bit(const struct perf_meta *meta)
{
	const char *arch = meta->arch ? meta->arch : "";

	if (!strcmp(arch, "x86_64"))
		return 1 << REGISTER_X86_DI;
	return !strcmp(arch, "aarch64") || !strcmp(arch, "arm64") ? 1 << REGISTER_ARM64_X0 : 0;
}

bool has_first_argument(const struct perf_meta *meta, const struct perf_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_REGS_USER &&
	       attr->sample_regs_user & register_bit(meta);
}

int32_t descriptor_argument(const struct perf_meta *meta, const struct perf_record *record)
{
	uint64_t before =
		meta->events.items[record->event]->attr.sample_regs_user & (register_bit(meta) - 1);
	struct perf_sample sample;
	struct error ignored;
	uint64_t value;

	if (perf_sample_parse(meta, record, &sample, &ignored) ||
	    sample.user_regs_abi != REGS_ABI_64 ||
	    cursor_skip(&sample.user_regs, __builtin_popcountll(before) * sizeof(value),
			&ignored) ||
	    cursor_u64(&sample.user_regs, &value, &ignored))
		return NO_DESCRIPTOR;
	return (uint32_t)value < DESCRIPTORS_MAX ? (int32_t)value : NO_DESCRIPTOR;
}
