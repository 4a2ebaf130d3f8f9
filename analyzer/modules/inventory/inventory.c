#include "analyzer/modules/inventory/inventory.h"

#include "analyzer/modules/scheduler/context.h"
#include "analyzer/symbols/search.h"
#include "decoders/aux_target.h"
#include "formats/perf/records/sideband.h"

static void add_file(struct inventory *inventory, struct perf_text path, const struct build_id *id)
{
	struct interner *strings = &inventory->pass->strings;
	struct identified_file file;

	if (!id->size)
		return;
	file.key.path = intern_text(strings, path.bytes, path.length);
	file.key.build_id = intern_string(strings, build_id_text(id).text);
	(void)table_get(&inventory->files, &file.key);
}

static void *create(struct pass *pass, UNUSED const void *config, struct error *err)
{
	if ((context_is_recorded(pass) || aux_follows_tasks(pass->meta)) &&
	    !pass_add(pass, &context_module, NULL, err))
		return NULL;

	struct inventory *inventory = xcalloc(1, sizeof(*inventory));

	inventory->pass = pass;
	return inventory;
}

static void destroy(void *state)
{
	struct inventory *inventory = state;

	table_fini(&inventory->files);
	cs_trace_fini(&inventory->trace);
	free(inventory);
}

static void feed_record(void *state, const struct perf_record *record)
{
	struct inventory *inventory = state;
	const struct perf_meta *meta = inventory->pass->meta;

	if (record->type == PERF_RECORD_MMAP2) {
		struct perf_mmap map = perf_mmap_of(meta, record);

		add_file(inventory, map.path, &map.build_id);
	} else {
		cs_trace_feed(&inventory->trace, meta, record);
	}
}

/* A pipe's build IDs can come last, so the header's are taken only now. */
static int finish(void *state, UNUSED struct error *err)
{
	struct inventory *inventory = state;

	vec_each(entry, &inventory->pass->meta->build_ids)
		add_file(inventory, (struct perf_text){ entry->path, strlen(entry->path) },
			 &entry->id);
	return 0;
}

const struct module inventory_module = {
	.name = "inventory",
	.record_types = (const uint32_t[]){ PERF_RECORD_MMAP2, PERF_RECORD_AUXTRACE_INFO,
					    PERF_RECORD_AUXTRACE, 0 },
	.create = create,
	.feed_record = feed_record,
	.finish = finish,
	.destroy = destroy,
};
