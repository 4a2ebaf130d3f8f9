#include "analyzer/render/html/template.h"

#include <string.h>

#include "analyzer/render/html/sha256.h"
#include "formats/base/alloc.h"

static const unsigned char markup[] = {
#include "build/analyzer/render/html/page/page.html.inc"
};

static const unsigned char style[] = {
#include "build/analyzer/render/html/page/page.css.inc"
};

/* Each module with a NUL after it, and after those that it imports. */
static const unsigned char modules[] = {
#include "build/analyzer/render/html/page/dom.js.inc"
	,
#include "build/analyzer/render/html/page/units.js.inc"
	,
#include "build/analyzer/render/html/page/store.js.inc"
	,
#include "build/analyzer/render/html/page/theme.js.inc"
	,
#include "build/analyzer/render/html/page/tooltip.js.inc"
	,
#include "build/analyzer/render/html/page/summary.js.inc"
	,
#include "build/analyzer/render/html/page/table.js.inc"
	,
#include "build/analyzer/render/html/page/bars.js.inc"
	,
#include "build/analyzer/render/html/page/series.js.inc"
	,

#include "build/analyzer/render/html/page/row_detail.js.inc"
	,
#include "build/analyzer/render/html/page/lock_table.js.inc"
	,
#include "build/analyzer/render/html/page/time_plot.js.inc"
	,
#include "build/analyzer/render/html/page/brush.js.inc"
	,
#include "build/analyzer/render/html/page/heat_map.js.inc"
	,
#include "build/analyzer/render/html/page/cpu_timeline.js.inc"
	,
#include "build/analyzer/render/html/page/flame_tree.js.inc"
	,
#include "build/analyzer/render/html/page/flame_graph.js.inc"
	,
#include "build/analyzer/render/html/page/report_flame.js.inc"
	,
#include "build/analyzer/render/html/page/report.js.inc"
	,
#include "build/analyzer/render/html/page/diff_table.js.inc"
	,
#include "build/analyzer/render/html/page/diff_charts.js.inc"
	,
#include "build/analyzer/render/html/page/diff.js.inc"
	,
#include "build/analyzer/render/html/page/main.js.inc"
};

struct blank {
	const char *marker, *text;
};

/*
 * An inline module has nowhere to import from, so the modules become one, without their imports.
 * No two of them may therefore use one name at the top level.
 */
static char *joined_script(void)
{
	const char *at = (const char *)modules, *end = at + sizeof(modules);
	struct out *script = out_open_memory();

	while (at < end) {
		bool is_import = !strncmp(at, "import ", strlen("import "));
		size_t length = strcspn(at, is_import ? ";" : "\n");

		if (!is_import)
			out_printf(script, "%.*s\n", (int)length, at);
		at += length + 1;
	}
	return out_take(script, NULL);
}

/* The blanks are in the order of the markup. What fills one is not searched for the next. */
static void fill(struct out *out, const struct blank *blanks, size_t count)
{
	const char *rest = (const char *)markup;

	for (size_t i = 0; i < count; i++) {
		const char *marker = strstr(rest, blanks[i].marker);

		out_write(out, rest, marker - rest);
		out_text(out, blanks[i].text);
		rest = marker + strlen(blanks[i].marker);
	}
	out_text(out, rest);
}

void template_write(struct out *out, const char *data)
{
	char *script = joined_script();
	struct digest of_script = digest_of(script, strlen(script));
	struct digest of_style = digest_of(style, sizeof(style) - 1);
	const struct blank blanks[] = {
		{ "@SCRIPT_DIGEST@", of_script.base64 },
		{ "@STYLE_DIGEST@", of_style.base64 },
		{ "/* @STYLE@ */", (const char *)style },
		{ "\"@DATA@\"", data },
		{ "/* @SCRIPT@ */", script },
	};

	fill(out, blanks, ARRAY_SIZE(blanks));
	free(script);
}
