#include "formats/perf/recovery/prescan.h"

#include "formats/perf/records/bounds.h"
#include "formats/perf/sorting/tokenizer.h"

#define PRESCAN_BYTES (64 * MIB) /* over all files */
#define PRESCAN_CHUNK (64 * KIB)

int prescan(struct capture *capture, bool (*visit)(void *context, const struct perf_record *record),
	    void *context, struct error *err)
{
	struct chunk_pool pool;
	struct chunk *chunk;
	int status = 0;

	if (source_spool(capture->parts.items[0].source, err))
		return error_context(err, "%s", capture->meta.name);
	chunk_pool_init(&pool, PRESCAN_CHUNK);
	for (size_t i = 0; status >= 0 && i < capture->parts.count; i++) {
		struct walk *walk = walk_new(capture, i, &pool);
		bool wanted = true;

		for (size_t seen = 0; wanted && seen < PRESCAN_BYTES / capture->parts.count;
		     seen += PRESCAN_CHUNK) {
			status = walk_next(walk, &chunk, err);
			if (status <= 0)
				break;
			vec_each(record, &chunk->records)
				wanted = wanted && visit(context, record);
			chunk_put(&pool, chunk);
		}
		walk_free(walk);
	}
	chunk_pool_fini(&pool);
	return MIN(status, 0);
}
