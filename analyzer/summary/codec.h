/*
 * Encodes one recording of a summary as bytes, and decodes it again. Compression is left to file.h.
 */
#ifndef ANALYZER_SUMMARY_CODEC_H
#define ANALYZER_SUMMARY_CODEC_H

#include "analyzer/summary/summary.h"
#include "formats/output/out.h"

/* Writes a summary of one recording, without the stacks and threads to which nothing refers. */
void summary_encode(const struct summary *summary, struct out *out);

/*
 * Adds a recording from untrusted bytes. Its locks are not named, nor its groups selected. After a
 * failure the summary is good only for summary_fini.
 */
int summary_decode(struct summary *summary, const void *bytes, size_t size, struct error *err);

#endif
