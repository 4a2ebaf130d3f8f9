#include "formats/perf/recovery/prescan.h"

#include "formats/perf/records/bounds.h"
#include "formats/perf/sorting/tokenizer.h"

#define PRESCAN_BYTES (64 * MIB) /* over all files */
#define PRESCAN_SEGMENT (64 * KIB)

/* Returns 1 if `visit` wants more. */
static int visit_segment(const struct capture *capture, const struct raw_segment *raw,
			 record_visitor *visit, void *context)
{
	vec_each(span, &raw->spans) {
		struct perf_record record;

		for (size_t at = span->start; at < span->end; at += record.size) {
			const uint8_t *bytes = raw->bytes.items + at;

			record_start(&record, bytes, record_header_at(bytes, capture->meta.swap),
				     span_offset(span, at - span->start));
			if (decode_record(&capture->meta, &capture->events, &record) &&
			    !visit(context, &record))
				return 0;
		}
	}
	return 1;
}

int prescan(struct capture *capture, record_visitor *visit, void *context, struct error *err)
{
	struct raw_segment raw = { 0 };
	int status = 0;

	if (source_spool(capture->parts.items[0].source, err))
		return error_context(err, "%s", capture->meta.name);
	for (size_t i = 0; status >= 0 && i < capture->parts.count; i++) {
		struct tokenizer *tokenizer = tokenizer_new(capture, i, PRESCAN_SEGMENT);

		status = 1;
		for (size_t seen = 0; status > 0 && seen < PRESCAN_BYTES / capture->parts.count;
		     seen += PRESCAN_SEGMENT) {
			status = tokenizer_next(tokenizer, &raw, err);
			if (status > 0)
				status = visit_segment(capture, &raw, visit, context);
		}
		tokenizer_free(tokenizer);
	}
	vec_fini(&raw.bytes);
	vec_fini(&raw.spans);
	return MIN(status, 0);
}
