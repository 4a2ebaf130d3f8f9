/* SHA-256, by which the page's Content-Security-Policy names the script and style that it allows.
 */
#ifndef ANALYZER_RENDER_HTML_SHA256_H
#define ANALYZER_RENDER_HTML_SHA256_H

#include "formats/base/util.h"

struct digest {
	char base64[45];
};

struct digest digest_of(const void *bytes, size_t size);

#endif
