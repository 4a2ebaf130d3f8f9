/* Encodes the feature sections. */
#include "tests/support/writer/story.h"

enum {
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
};

static void encode_text(const char *text, size_t length, struct bytes *out)
{
	size_t padded = length / 64 * 64 + 64;

	bytes_u32(out, padded);
	bytes_add(out, text, length);
	bytes_zeros(out, padded - length);
}

static void encode_string(const char *text, struct bytes *out)
{
	if (text)
		encode_text(text, strlen(text), out);
}

static const char *arch_of(const struct scenario *s)
{
	if (s->arch)
		return s->arch;
	if (s->layout.big_endian)
		return s->layout.narrow ? "ppc" : "ppc64";
	return s->layout.narrow ? "i686" : "x86_64";
}

static void encode_command_line(const char *line, struct bytes *out)
{
	size_t start = out->count, words = 0;

	if (!line)
		return;
	bytes_u32(out, 0);
	for (; *line; line += strspn(line, " "), words++) {
		encode_text(line, strcspn(line, " "), out);
		line += strcspn(line, " ");
	}
	bytes_patch(out, start, 4, words);
}

static void encode_event_names(const struct scenario *s, struct bytes *out)
{
	bytes_u32(out, event_count(s));
	bytes_u32(out, attr_size(s));
	for (size_t i = 0; i < event_count(s); i++) {
		encode_attr(s, i, out);
		bytes_u32(out, s->cpus);
		encode_string(event_at(s, i)->name, out);
		encode_ids(s, i, out);
	}
}

static void encode_pmus(const struct scenario *s, struct bytes *out)
{
	bytes_u32(out, s->story->pmus.count);
	vec_each(pmu, &s->story->pmus) {
		bytes_u32(out, pmu->type);
		encode_string(pmu->name, out);
	}
}

static void encode_compression(struct bytes *out)
{
	/* version, zstd, level, ratio, the length of a ring */
	static const uint32_t words[] = { 1, 1, 1, 5, 528384 };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		bytes_u32(out, words[i]);
}

static bool has_tracepoints(const struct scenario *s)
{
	vec_each(event, &s->story->events)
		if ((*event)->tracepoint)
			return true;
	return false;
}

static void encode_usual_feature(const struct scenario *s, unsigned bit, struct bytes *out)
{
	switch (bit) {
	case FEATURE_TRACING_DATA:
		if (has_tracepoints(s))
			encode_tracing_data(s, out);
		break;
	case FEATURE_HOSTNAME:
		encode_string(s->hostname, out);
		break;
	case FEATURE_OSRELEASE:
		encode_string(s->os_release, out);
		break;
	case FEATURE_VERSION:
		encode_string("generated", out);
		break;
	case FEATURE_ARCH:
		encode_string(arch_of(s), out);
		break;
	case FEATURE_NRCPUS:
		bytes_u32(out, s->cpus);
		bytes_u32(out, s->cpus);
		break;
	case FEATURE_CMDLINE:
		encode_command_line(s->command_line, out);
		break;
	case FEATURE_EVENT_DESC:
		encode_event_names(s, out);
		break;
	case FEATURE_PMU_MAPPINGS:
		encode_pmus(s, out);
		break;
	case FEATURE_DIR_FORMAT:
		if (s->layout.container == CONTAINER_DIRECTORY)
			bytes_u64(out, 1);
		break;
	case FEATURE_COMPRESSED:
		if (s->layout.compression)
			encode_compression(out);
		break;
	default:
		break;
	}
}

bool encode_feature(const struct scenario *s, unsigned bit, struct bytes *out)
{
	size_t start = out->count;
	bool told = false;

	vec_each(entry, &s->story->features)
		if (s->story->entries.items[*entry].type == bit) {
			encode_body(s, &s->story->entries.items[*entry], out);
			told = true;
		}
	if (!told)
		encode_usual_feature(s, bit, out);
	return told || out->count > start;
}
