/*
 * Makes the text of a tracepoint's format safe for libtraceevent, which was written for what a
 * kernel gives it, and crashes on some texts that damage makes.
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
