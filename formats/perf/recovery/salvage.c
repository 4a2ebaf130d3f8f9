#include "formats/perf/recovery/salvage.h"

#include "formats/base/load.h"
#include "formats/perf/container/tracing.h"
#include "formats/perf/records/bounds.h"
#include "formats/perf/records/sideband.h"
#include "formats/perf/recovery/prescan.h"
#include <sys/stat.h>

#define KERNEL_MAP_NAME "[kernel.kallsyms]"

/* A payload is its struct, padded to 8 bytes, and then 4 more. */
#define MOST_PADDING 11

struct payload_check {
	uint32_t least_size, most_size;
	uint64_t samples, misfits;
};

/* What shows whether another capture's formats suit this one. */
struct fitting {
	const struct perf_meta *meta;
	struct build_id kernel;
	struct payload_check *checks; /* by event; NULL to look for the kernel only */
};

static bool needs_format(const struct perf_event *event)
{
	return perf_event_lacks_format(event) || (event->format && event->format->inferred);
}

static size_t count_events(const struct perf_meta *meta, bool (*test)(const struct perf_event *))
{
	size_t count = 0;

	vec_each(event, &meta->events)
		count += test(*event);
	return count;
}

static bool observe(void *context, const struct perf_record *record)
{
	struct fitting *fitting = context;

	if (record->type == PERF_RECORD_MMAP2 &&
	    (record->misc & PERF_CPUMODE_MASK) == PERF_CPUMODE_KERNEL) {
		struct perf_mmap map = perf_mmap_of(fitting->meta, record);

		if (map.path.length >= strlen(KERNEL_MAP_NAME) && map.build_id.size &&
		    !memcmp(map.path.bytes, KERNEL_MAP_NAME, strlen(KERNEL_MAP_NAME)))
			fitting->kernel = map.build_id;
	}
	if (!fitting->checks)
		return !fitting->kernel.size;
	if (record->type == PERF_RECORD_SAMPLE && record->raw_size) {
		struct payload_check *check = &fitting->checks[record->event];

		check->samples++;
		check->misfits +=
			record->raw_size < check->least_size || record->raw_size > check->most_size;
	}
	return true;
}

static int examine(struct capture *capture, struct fitting *fitting, struct error *err)
{
	fitting->meta = &capture->meta;
	vec_each(build, &capture->meta.build_ids)
		if (!strcmp(build->path, KERNEL_MAP_NAME) && build->cpumode == PERF_CPUMODE_KERNEL)
			fitting->kernel = build->id;
	return prescan(capture, observe, fitting, err);
}

static struct payload_check check_for(const struct trace_format *format)
{
	struct payload_check check = { 0 };
	bool varies = false;

	vec_each(field, &format->fields) {
		check.least_size = MAX(check.least_size, field->offset + field->size);
		varies |= field->kind == TRACE_FIELD_DATA_LOC ||
			  field->kind == TRACE_FIELD_REL_LOC || !field->size;
	}
	check.most_size = varies ? UINT32_MAX : check.least_size + MOST_PADDING;
	return check;
}

struct offer {
	uint64_t key; /* the tracepoint's id */
	const struct trace_format *format;
};

struct loan {
	struct capture *capture, *lender;
	TABLE(struct offer) offers;
	struct fitting own, lent;
};

static const struct trace_format *offer_for(const struct loan *loan, const struct perf_event *event)
{
	const struct offer *offer = table_find(&loan->offers, &event->attr.config);

	return offer && needs_format(event) ? offer->format : NULL;
}

static bool differ(const char *a, const char *b)
{
	return a && b && strcmp(a, b) != 0;
}

/* 1 if the two are known to be one kernel, 0 if that is not known, and -1 if they are not. */
static int same_kernel(const struct loan *loan)
{
	const struct build_id *own = &loan->own.kernel, *lent = &loan->lent.kernel;

	if (own->size && lent->size)
		return memcmp(own->bytes, lent->bytes, MIN(own->size, lent->size)) ? -1 : 1;
	return differ(loan->capture->meta.os_release, loan->lender->meta.os_release) ? -1 : 0;
}

static int check_offers(const struct loan *loan, struct error *err)
{
	size_t offered = 0;

	if (same_kernel(loan) < 0)
		return error_set(err, "it was recorded on another kernel");
	vec_each(slot, &loan->capture->meta.events) {
		const struct perf_event *event = *slot;
		const struct trace_format *format = offer_for(loan, event);
		const struct payload_check *check = &loan->own.checks[event->index];

		if (!format)
			continue;
		if (check->misfits > check->samples / 32 ||
		    (event->format && differ(event->format->name, format->name)))
			return error_set(err,
					 "its tracepoint %" PRIu64
					 " is %s:%s, which the samples do not fit",
					 format->id, format->system, format->name);
		offered++;
	}
	return offered ? 0 : error_set(err, "it has none of the tracepoints that are needed");
}

static const struct trace_format *copy_format(struct capture *capture,
					      const struct trace_format *from)
{
	struct trace_format *format =
		tracing_new_format(capture, from->system, from->name, from->id);

	vec_each(field, &from->fields)
		tracing_add_field(capture, format, *field);
	if (from->print_format)
		format->print_format =
			pool_copy(&capture->pool, from->print_format, strlen(from->print_format));
	return format;
}

static int take_loan(struct loan *loan, struct error *err)
{
	struct capture *capture = loan->capture;
	const char *lender = loan->lender->meta.name;

	vec_each(event, &loan->lender->meta.events)
		if ((*event)->format)
			table_get(&loan->offers, &(*event)->format->id)->format = (*event)->format;
	vec_each(event, &capture->meta.events)
		if (offer_for(loan, *event))
			loan->own.checks[(*event)->index] = check_for(offer_for(loan, *event));
	if (examine(capture, &loan->own, err) || examine(loan->lender, &loan->lent, err))
		return -1;
	if (check_offers(loan, err)) {
		struct error cause = *err;

		return error_set(
			err,
			"%s: cannot take formats from %s: %s; give a finished capture of the "
			"same events on the same kernel",
			capture->meta.name, lender, cause.message);
	}
	vec_each(event, &capture->meta.events)
		if (offer_for(loan, *event))
			(*event)->format = copy_format(capture, offer_for(loan, *event));
	notes_add(&capture->warnings, "%s: tracepoint formats were taken from %s%s",
		  capture->meta.name, lender,
		  same_kernel(loan) ? ""
				    : "; the payloads fit them, but nothing proves that the kernel "
				      "is the same");
	return 0;
}

/* A pipe may have to serve several captures, and load_file remembers what one held. */
static struct capture *open_lender(const char *path, struct loaded_file *piped, struct error *err)
{
	struct stat status;

	if (stat(path, &status) || !S_ISFIFO(status.st_mode))
		return capture_open(path, true, err);
	if (load_file(path, LIMIT_PIPED_LENDER_SIZE, piped, err))
		return NULL;
	return capture_open_source(source_over_memory(path, piped->bytes, piped->size), true, err);
}

static int borrow(struct capture *capture, const char *path, struct error *err)
{
	struct loaded_file piped = { 0 };
	struct loan loan = { .capture = capture,
			     .lender = open_lender(strcmp(path, "-") != 0 ? path : "/dev/stdin",
						   &piped, err) };

	loan.own.checks = xcalloc(capture->meta.events.count, sizeof(*loan.own.checks));

	int status = loan.lender ? take_loan(&loan, err) : -1;

	free(loan.own.checks);
	table_fini(&loan.offers);
	capture_free(loan.lender);
	free(piped.bytes);
	return status;
}

static void warn_of_the_rest(struct capture *capture)
{
	size_t lacking = count_events(&capture->meta, perf_event_lacks_format);

	vec_each(event, &capture->meta.events)
		if ((*event)->format && (*event)->format->inferred)
			notes_add(&capture->warnings,
				  "%s: the %s events and their fields were inferred from the "
				  "payloads, as the tracepoint formats are missing",
				  capture->meta.name, (*event)->format->system);
	if (lacking)
		notes_add(&capture->warnings,
			  "%s: %zu tracepoint%s cannot be decoded without a format; "
			  "--formats-from takes a finished capture of the same events on the same "
			  "kernel",
			  capture->meta.name, lacking, lacking == 1 ? "" : "s");
}

int salvage_formats(struct capture *capture, format_guesser *guess, const char *formats_from,
		    struct error *err)
{
	if (!count_events(&capture->meta, perf_event_lacks_format)) {
		if (formats_from)
			notes_add(&capture->warnings,
				  "%s: no tracepoint format is missing, so none was taken from %s",
				  capture->meta.name, formats_from);
		return 0;
	}
	if ((guess && guess(capture, err)) || (formats_from && borrow(capture, formats_from, err)))
		return -1;
	warn_of_the_rest(capture);
	return 0;
}
