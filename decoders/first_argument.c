#include "decoders/first_argument.h"

#define REGISTER_X86_DI 5
#define REGISTER_ARM64_X0 0

/* The kernel's usual fs.nr_open. */
#define DESCRIPTORS_MAX (1 << 20)

uint64_t first_argument_bit(const struct perf_meta *meta)
{
	const char *arch = meta->arch ? meta->arch : "";

	if (!strcmp(arch, "x86_64"))
		return 1 << REGISTER_X86_DI;
	return !strcmp(arch, "aarch64") || !strcmp(arch, "arm64") ? 1 << REGISTER_ARM64_X0 : 0;
}

bool has_first_argument(const struct perf_meta *meta, const struct perf_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_REGS_USER &&
	       attr->sample_regs_user & first_argument_bit(meta);
}

int32_t descriptor_argument(const struct perf_meta *meta, const struct perf_record *record,
			    uint64_t bit)
{
	uint64_t value;

	return perf_sample_user_register(meta, record, bit, &value) &&
			       (uint32_t)value < DESCRIPTORS_MAX
		       ? (int32_t)value
		       : NO_DESCRIPTOR;
}
