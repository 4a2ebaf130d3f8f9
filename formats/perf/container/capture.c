#include "formats/perf/container/capture.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/perf/container/directory.h"
#include "formats/perf/container/header.h"
#include "formats/perf/container/pipe_header.h"
#include "formats/perf/container/target.h"
#include "formats/perf/records/bounds.h"

void capture_free(struct capture *capture)
{
	if (!capture)
		return;
	vec_each(part, &capture->parts)
		source_free(part->source);
	vec_fini(&capture->parts);
	source_free(capture->bundle);
	vec_each(format, &capture->formats)
		vec_fini(&(*format)->fields);
	vec_fini(&capture->formats);
	vec_fini(&capture->meta.events);
	vec_fini(&capture->meta.command_line);
	vec_fini(&capture->meta.target.cpus);
	vec_fini(&capture->meta.pmus);
	vec_fini(&capture->meta.build_ids);
	free((void *)capture->meta.attachment.bytes);
	event_set_fini(&capture->events);
	notes_fini(&capture->warnings);
	pool_fini(&capture->pool);
	free(capture);
}

void capture_warn(struct capture *capture, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);

	notes_add(&capture->warnings, "%s: %s", capture->parts.items[0].source->name, text);
	capture->damaged = true;
	free(text);
}

static struct capture *capture_new(const char *name)
{
	struct capture *capture = xcalloc(1, sizeof(*capture));

	capture->meta.name = pool_copy(&capture->pool, name, strlen(name));
	return capture;
}

static int explain_no_events(const struct capture *capture, struct error *err)
{
	const char *damage = capture->parts.items[0].source->stream_damage;

	if (!capture->meta.is_pipe)
		return error_set(err,
				 "offset 0x18: the header describes no event (is it damaged?)");
	return error_set(err, "offset 0x%" PRIx64 ": %s", capture->pipe_header_end,
			 damage ? damage
				: "the stream describes no event before this (was it cut short, or "
				  "did the recording never start?)");
}

static int describe(struct capture *capture, bool must_seek, struct error *err)
{
	struct source *source = capture->parts.items[0].source;

	if (header_read(capture, must_seek, err) || pipe_header_read(capture, err))
		return -1;
	if (!capture->meta.events.count)
		return explain_no_events(capture, err);
	if (capture->has_directory_feature && capture->meta.is_directory &&
	    capture->parts.count == 1)
		capture_warn(
			capture,
			"the data.N files of this `perf record --threads` capture are missing");
	if (capture->has_directory_feature && !capture->meta.is_directory)
		return error_set(err,
				 "this is only the header of a `perf record --threads` capture; "
				 "give the directory that holds it and its data.N files");
	/* Hardware trace is decoded after a first pass, from wherever it lies. */
	if (capture->has_aux_trace && source_spool(source, err))
		return -1;
	target_find(capture);
	return event_set_seal(&capture->events, &capture->meta, err);
}

static struct capture *finish_opening(struct capture *capture, bool must_seek, struct error *err)
{
	if (!describe(capture, must_seek, err))
		return capture;
	error_prepend(err, "%s", capture->parts.items[0].source->name);
	capture_free(capture);
	return NULL;
}

/* The capture takes over the source, even on failure. */
static int take_source(struct capture *capture, struct source *source, struct error *err)
{
	uint8_t *attachment = NULL;

	if (source->stream &&
	    unpacker_read_skippable(source->stream, PERF_ATTACHMENT_MAGIC, LIMIT_ATTACHMENT_SIZE,
				    &attachment, &capture->meta.attachment.size, err)) {
		source_free(source);
		return -1;
	}
	capture->meta.attachment.bytes = attachment;
	return directory_take_source(capture, source, err);
}

struct capture *capture_open_source(struct source *source, bool must_seek, struct error *err)
{
	struct capture *capture = capture_new(source->name);

	if (take_source(capture, source, err)) {
		error_prepend(err, "%s", capture->meta.name);
		capture_free(capture);
		return NULL;
	}
	return finish_opening(capture, must_seek, err);
}

static struct capture *open_directory(const char *path, struct error *err)
{
	struct capture *capture = capture_new(path);

	if (directory_open(capture, path, err)) {
		capture_free(capture);
		return NULL;
	}
	return finish_opening(capture, true, err);
}

static const char *remedy_for(int errnum)
{
	if (errnum == ENOENT)
		return "name a capture, or make one with `plockan record`";
	if (errnum == EACCES)
		return "perf lets only the recording user read a capture: chown it, or use sudo";
	return NULL;
}

struct capture *capture_open(const char *path, bool must_seek, struct error *err)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat file;

	if (is_stdin && isatty(STDIN_FILENO)) {
		error_format(err, 0,
			     "standard input: is a terminal; pipe a capture in, as in "
			     "`perf lock record -o - | plockan report -`");
		return NULL;
	}
	if (!is_stdin && !stat(path, &file) && S_ISDIR(file.st_mode))
		return open_directory(path, err);

	struct source *source = source_open(path, err);

	if (source)
		return capture_open_source(source, must_seek, err);

	int errnum = err->errnum;

	if (remedy_for(errnum)) {
		error_format(err, 0, "%s: %s (%s)", path, strerror(errnum), remedy_for(errnum));
		err->errnum = errnum;
	}
	return NULL;
}
