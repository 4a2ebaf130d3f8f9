/* The tables of `report` that come from --reducer. */
#include "analyzer/modules/plugins/plugin.h"
#include "analyzer/render/report_view.h"
#include "analyzer/render/sections.h"

static void write_rows(const struct plugin *plugin, struct sheet *sheet)
{
	for (size_t i = 0; i < plugin->values.count; i += plugin->columns.count)
		sheet_row(sheet, &plugin->values.items[i]);
	sheet_end(sheet);
}

static void write_text(const void *state, UNUSED const struct analysis *analysis, struct out *out)
{
	vec_each(item, &((const struct plugins *)state)->all) {
		const struct plugin *plugin = *item;

		out_char(out, '\n');
		out_paragraph(out, STYLE_BOLD, 0, "%s%s", plugin->outside.name,
			      plugin->values.count ? "" : ": no rows");
		if (plugin->values.count)
			write_rows(plugin,
				   sheet_text(out, plugin->columns.items, plugin->columns.count));
	}
}

static void write_json(const void *state, UNUSED const struct analysis *analysis, struct jw *json)
{
	jw_array(json, "reducers");
	vec_each(item, &((const struct plugins *)state)->all) {
		const struct plugin *plugin = *item;

		jw_object(json, NULL);
		jw_string(json, "name", plugin->outside.name);
		write_rows(plugin,
			   sheet_json(json, "rows", plugin->columns.items, plugin->columns.count));
		jw_end(json);
	}
	jw_end(json);
}

const struct section plugins_section = { &plugins_module, write_text, write_json };

static int plan_csv(struct report_settings *settings, struct error *err)
{
	if (settings->query.plugins.count > 1)
		return error_set(err, "report: CSV holds one table, so it takes one --reducer; "
				      "`plockan export` writes a file for each");
	return 0;
}

static int write_csv(struct report *report, struct out *out, UNUSED struct error *err)
{
	const struct plugins *plugins = analysis_state(report->analysis, &plugins_module);
	const struct plugin *plugin = plugins->all.items[0];

	report_warn_of_doubts(report, false);
	write_rows(plugin, sheet_csv(out, plugin->columns.items, plugin->columns.count));
	return 0;
}

const struct report_view view_reducer_csv = {
	.option = "--reducer in CSV",
	.needs_capture = true,
	.plan = plan_csv,
	.write = write_csv,
};
