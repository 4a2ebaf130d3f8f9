/*
 * Rewrites the text of a tracepoint's format so that libtraceevent can parse it safely. That
 * library expects text straight from a kernel, and crashes on some damaged formats.
 */
#ifndef FORMATS_PERF_CONTAINER_FORMAT_TEXT_H
#define FORMATS_PERF_CONTAINER_FORMAT_TEXT_H

/*
 * Takes a format up to its print format, and writes its fields out again in their plainest form,
 * for the caller to free. NULL if it is not a format. The name and the id are not kept, nor is a
 * field whose declaration is more than words, stars and array bounds.
 */
char *format_text_plain(const char *text);

#endif
