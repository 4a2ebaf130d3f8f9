#include "formats/symbols/perf_map.h"

#include <ctype.h>

#include "formats/base/lines.h"
#include "formats/base/load.h"

/* A lookup that has to pass more entries than this gives up. */
#define STEPS_MAX 10000

static bool take_hex(char **text, uint64_t *number)
{
	if (!isxdigit((unsigned char)**text))
		return false;
	*number = strtoull(*text, text, 16);

	size_t blanks = strspn(*text, " \t");

	*text += blanks;
	return blanks || !**text;
}

static int compare_starts(const void *left, const void *right)
{
	const struct perf_map_entry *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

/* A runtime that is still running, or was killed, may have written half of its last line. */
static int parse(struct perf_map *map, size_t size, struct error *err)
{
	const char *last = memrchr(map->text, '\n', size);
	uint64_t start, length, reach = 0;
	struct lines lines;

	lines_init(&lines, map->text, last ? (size_t)(last - map->text) : 0);
	for (char *line; (line = lines_next(&lines, NULL));) {
		if (!take_hex(&line, &start) || !take_hex(&line, &length))
			return error_set(err, "line %zu: expected a start, a size and a name",
					 lines.number);
		if (*line)
			vec_push(&map->entries,
				 (struct perf_map_entry){ start, add_saturating(start, length), 0,
							  line });
	}
	vec_sort(&map->entries, compare_starts);
	vec_each(entry, &map->entries)
		entry->reach = reach = MAX(reach, entry->end);
	return 0;
}

struct perf_map *perf_map_load(const char *path, struct error *err)
{
	struct loaded_file file;

	if (load_file(path, PERF_MAP_MAX_BYTES, &file, err))
		return NULL;

	struct perf_map *map = xcalloc(1, sizeof(*map));

	map->text = file.bytes;
	if (!parse(map, file.size, err))
		return map;
	error_prepend(err, "%s", path);
	perf_map_free(map);
	return NULL;
}

void perf_map_free(struct perf_map *map)
{
	if (!map)
		return;
	vec_fini(&map->entries);
	free(map->text);
	free(map);
}

const struct perf_map_entry *perf_map_at(const struct perf_map *map, uint64_t address)
{
	size_t above = vec_count_while(entry, &map->entries, entry->start <= address);
	const struct perf_map_entry *found = NULL;

	for (size_t i = above; i && map->entries.items[i - 1].reach > address; i--) {
		const struct perf_map_entry *entry = &map->entries.items[i - 1];

		if (above - i > STEPS_MAX)
			return NULL;
		if (entry->end <= address)
			continue;
		if (found && strcmp(found->name, entry->name) != 0)
			return NULL;
		found = entry;
	}
	return found;
}
