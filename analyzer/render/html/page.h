/*
 * Writes the one-file page: the markup, style and script of page/, around data in JSON. The shape
 * of that data is in page/types.js.
 */
#ifndef ANALYZER_RENDER_HTML_PAGE_H
#define ANALYZER_RENDER_HTML_PAGE_H

#include "analyzer/model/profile.h"
#include "formats/base/notes.h"
#include "formats/output/json.h"

struct html_page {
	struct jw json;
	struct notes omissions; /* what was left out or coarsened, which the page lists */
	unsigned halvings;	/* of every limit */
};

/*
 * Has `write_data` write members of the data's top object, and again with halved limits for as long
 * as the page is too large. So it must bound every list by html_limit, and every name by html_text.
 */
void html_write(struct out *out, const char *command, const struct notes *warnings,
		void (*write_data)(struct html_page *page, const void *context),
		const void *context);

/* How many of `count` things to write, where `most` is the usual limit. */
size_t html_limit(const struct html_page *page, size_t count, size_t most);

/* A name, escaped as for a terminal and cut short if it is long. Null for NULL. */
void html_text(struct html_page *page, const char *key, const char *text);

/* The same, and frees the text. */
void html_take_text(struct html_page *page, const char *key, char *text);

/* Those two for a text that would lose its point if it were cut like a name. */
void html_sentence(struct html_page *page, const char *key, const char *text);
void html_take_sentence(struct html_page *page, const char *key, char *text);

/* A sum or a mean, to the nearest whole number if it is large. Null if it is not a number. */
void html_amount(struct html_page *page, const char *key, double amount);

/* An object that says what was recorded, and how far it can be trusted. */
void html_source(struct html_page *page, const char *key, const struct profile *profile);

#endif
