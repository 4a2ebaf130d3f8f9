#include "formats/output/out.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config.h"
#include "formats/base/vec.h"
#include "formats/output/escape.h"
#include "formats/output/replace.h"

#if HAVE_ZLIB
#include <zlib.h>
#endif

#define FLUSH_AT 65536

struct out {
	int fd;			  /* -1 for memory */
	struct replacement *file; /* NULL for standard output and memory */
	struct gzFile_s *gzip;	  /* or NULL */
	VEC(char) buffer;
	int errnum;
	bool terminal, colour;
};

static bool colour_is_welcome(void)
{
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	return !(no_color && *no_color) && !(term && !strcmp(term, "dumb"));
}

struct out *out_open_memory(void)
{
	struct out *out = xcalloc(1, sizeof(*out));

	out->fd = -1;
	return out;
}

struct out *out_open(const char *path, struct error *err)
{
	struct replacement *file = NULL;

	if (path && strcmp(path, "-") != 0 && strcmp(path, "/dev/stdout") != 0) {
		file = replacement_begin(path, err);
		if (!file)
			return NULL;
	}

	struct out *out = out_open_memory();

	out->file = file;
	out->fd = file ? file->fd : STDOUT_FILENO;
	out->terminal = isatty(out->fd);
	out->colour = out->terminal && colour_is_welcome();
	return out;
}

struct out *out_open_private(const char *path, struct error *err)
{
	mode_t mask = umask(S_IRWXG | S_IRWXO);
	struct out *out = out_open(path, err);

	umask(mask);
	return out;
}

#if HAVE_ZLIB

int out_compress(struct out *out, struct error *err)
{
	int fd = fcntl(out->fd, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return error_system(err, errno, "cannot write %s", out->file->name);
	out->gzip = gzdopen(fd, "wb1");
	if (!out->gzip)
		out_of_memory();
	return 0;
}

static void write_compressed(struct out *out)
{
	if (out->buffer.count && !out->errnum &&
	    !gzwrite(out->gzip, out->buffer.items, out->buffer.count))
		out->errnum = errno ? errno : EIO;
}

static void end_compressed(struct out *out)
{
	if (out->gzip && gzclose(out->gzip) != Z_OK && !out->errnum)
		out->errnum = errno ? errno : EIO;
	out->gzip = NULL;
}

#else

int out_compress(struct out *out, struct error *err)
{
	return error_set(err, "cannot compress %s: this plockan was configured without zlib",
			 out->file->name);
}

static void write_compressed(UNUSED struct out *out)
{
}

static void end_compressed(UNUSED struct out *out)
{
}

#endif

void out_abandon(struct out *out)
{
	if (!out)
		return;
	end_compressed(out);
	replacement_abandon(out->file);
	vec_fini(&out->buffer);
	free(out);
}

static void write_plain(struct out *out)
{
	for (size_t done = 0; done < out->buffer.count && !out->errnum;) {
		ssize_t wrote = write(out->fd, out->buffer.items + done, out->buffer.count - done);

		if (wrote >= 0)
			done += wrote;
		else if (errno != EINTR)
			out->errnum = errno;
	}
}

static void flush(struct out *out)
{
	if (out->gzip)
		write_compressed(out);
	else
		write_plain(out);
	out->buffer.count = 0;
}

int out_complete(struct out *out, struct error *err)
{
	flush(out);
	end_compressed(out);
	if (!out->errnum || out->errnum == EPIPE)
		return 0;
	return error_system(err, out->errnum, "cannot write %s",
			    out->file ? out->file->name : "standard output");
}

int out_close(struct out *out, struct error *err)
{
	int result = out_complete(out, err);

	if (!result && out->file) {
		result = replacement_commit(out->file, err);
		out->file = NULL;
	}
	out_abandon(out);
	return result;
}

int out_finish(struct out *out, int result, struct error *err)
{
	if (result >= 0)
		return out_close(out, err) ? -1 : result;
	out_abandon(out);
	return -1;
}

char *out_take(struct out *out, size_t *size)
{
	if (size)
		*size = out->buffer.count;
	vec_push(&out->buffer, '\0');

	char *bytes = out->buffer.items;

	free(out);
	return bytes;
}

bool out_stopped(const struct out *out)
{
	return out->errnum;
}

bool out_is_terminal(const struct out *out)
{
	return out->terminal;
}

void out_write(struct out *out, const void *bytes, size_t size)
{
	if (!size)
		return;
	vec_reserve(&out->buffer, out->buffer.count + size);
	memcpy(out->buffer.items + out->buffer.count, bytes, size);
	out->buffer.count += size;
	if (out->buffer.count >= FLUSH_AT && out->fd >= 0)
		flush(out);
}

void out_char(struct out *out, char c)
{
	vec_push(&out->buffer, c);
	if (out->buffer.count >= FLUSH_AT && out->fd >= 0)
		flush(out);
}

void out_text(struct out *out, const char *text)
{
	out_write(out, text, strlen(text));
}

void out_spaces(struct out *out, size_t count)
{
	static const char spaces[] = "                                ";

	for (size_t step; count; count -= step) {
		step = MIN(count, sizeof(spaces) - 1);
		out_write(out, spaces, step);
	}
}

void out_uint(struct out *out, uint64_t value)
{
	char digits[20];
	size_t first = sizeof(digits);

	do {
		digits[--first] = '0' + value % 10;
		value /= 10;
	} while (value);
	out_write(out, digits + first, sizeof(digits) - first);
}

void out_printf(struct out *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);

	out_text(out, text);
	free(text);
}

void out_escaped(struct out *out, const char *text)
{
	char *safe = escape_text(text);

	out_text(out, safe);
	free(safe);
}

void out_style(struct out *out, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[0m",   [STYLE_BOLD] = "\033[1m",	   [STYLE_DIM] = "\033[2m",
		[STYLE_GOOD] = "\033[32m",   [STYLE_WARNING] = "\033[33m", [STYLE_BAD] = "\033[31m",
		[STYLE_NAME] = "\033[1;36m",
	};

	if (out->colour)
		out_text(out, codes[style]);
}

/* Whether a space is the one in a duration, such as "39.4 ms". */
static bool is_before_unit(const char *space)
{
	const char *unit = space + 1 + (space[1] == 'n' || space[1] == 'u' || space[1] == 'm');

	return isdigit((unsigned char)space[-1]) && *unit == 's' &&
	       !isalnum((unsigned char)unit[1]);
}

/* How many bytes of escaped text go on a line, breaking at a space where there is one. */
static size_t line_length(const char *text, size_t columns)
{
	size_t fits = text_prefix(text, columns), length = fits;

	if (!text[fits])
		return fits;
	while (length && (text[length] != ' ' || is_before_unit(text + length)))
		length--;
	return length > strspn(text, " ") ? length : fits;
}

void out_paragraph(struct out *out, enum style style, size_t indent, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *raw = xvasprintf(format, args);
	va_end(args);

	char *safe = escape_text(raw);
	size_t margin = 0;

	for (const char *rest = safe; *rest; rest += strspn(rest, " ")) {
		size_t length = line_length(rest, PAGE_WIDTH - margin);

		out_spaces(out, margin);
		out_style(out, style);
		out_write(out, rest, length);
		out_style(out, STYLE_PLAIN);
		out_char(out, '\n');
		rest += length;
		margin = MIN(indent, PAGE_WIDTH / 2);
	}
	free(safe);
	free(raw);
}
