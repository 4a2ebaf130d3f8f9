#include "analyzer/naming/rules.h"

#include "formats/base/load.h"

#define RULES_FILE_MAX ((size_t)1 << 20)

static const unsigned char builtin_rules[] = {
#include "build/analyzer/naming/builtin.rules.inc"
};

static const unsigned char user_space_rules[] = {
#include "build/analyzer/naming/user.rules.inc"
};

static int parse_builtin(struct rules *rules, const unsigned char *bytes, size_t size,
			 struct error *err)
{
	char *text = xmemdup(bytes, size);
	int result = rules_parse(rules, text, size - 1, false, err);

	free(text);
	return result ? error_context(err, "the built-in rules") : 0;
}

static int parse_file(struct rules *rules, const char *path, struct error *err)
{
	struct loaded_file file;
	int result;

	if (load_text(path, RULES_FILE_MAX, &file, err))
		return -1;
	result = rules_parse(rules, file.bytes, file.size, true, err);
	free(file.bytes);
	return result ? error_context(err, "%s", path) : 0;
}

static int compare_entries(const void *left, const void *right)
{
	const struct indexed_name *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : COMPARE(a->id, b->id);
}

static void build_indexes(struct rules *rules)
{
	for (uint32_t id = 0; id < rules->patterns.count; id++) {
		const struct alternative *first = rules->patterns.items[id].first->alternatives;

		for (; first; first = first->next) {
			struct name_index *index = strchr(first->glob, '*')
							   ? &rules->wildcard_firsts
							   : &rules->exact_firsts;

			vec_push(&index->entries, (struct indexed_name){ first->glob, id });
		}
	}
	for (uint32_t id = 0; id < rules->locks.count; id++)
		vec_push(&rules->members.entries,
			 (struct indexed_name){ rules_lock(rules, id)->key.name, id });
	vec_sort(&rules->exact_firsts.entries, compare_entries);
	vec_sort(&rules->members.entries, compare_entries);
}

struct rules *rules_load(const char *const *paths, size_t count, struct error *err)
{
	struct rules *rules = xcalloc(1, sizeof(*rules));
	int result = parse_builtin(rules, builtin_rules, sizeof(builtin_rules), err) ||
		     parse_builtin(rules, user_space_rules, sizeof(user_space_rules), err);

	for (size_t i = 0; i < count && !result; i++)
		result = parse_file(rules, paths[i], err);
	if (result) {
		rules_free(rules);
		return NULL;
	}
	build_indexes(rules);
	return rules;
}

void rules_free(struct rules *rules)
{
	if (!rules)
		return;
	interner_fini(&rules->strings);
	pool_fini(&rules->steps);
	table_fini(&rules->locks);
	vec_fini(&rules->patterns);
	vec_fini(&rules->user_patterns.all);
	vec_fini(&rules->members.entries);
	vec_fini(&rules->exact_firsts.entries);
	vec_fini(&rules->wildcard_firsts.entries);
	free(rules);
}

size_t name_index_find(const struct name_index *index, const char *name,
		       const struct indexed_name **first)
{
	const struct indexed_name *entries = index->entries.items;
	size_t low = vec_count_while(entry, &index->entries, strcmp(entry->name, name) < 0),
	       high = low;

	while (high < index->entries.count && !strcmp(entries[high].name, name))
		high++;
	*first = high > low ? &entries[low] : NULL;
	return high - low;
}

/* Takes up to three digits. */
static bool take_number(const char **text, uint32_t *number)
{
	size_t digits = strspn(*text, "0123456789");

	if (digits < 1 || digits > 3)
		return false;
	for (*number = 0; digits--; ++*text)
		*number = *number * 10 + (**text - '0');
	return true;
}

uint32_t kernel_version(const char *release)
{
	uint32_t major, minor;

	if (!release || !take_number(&release, &major) || *release++ != '.' ||
	    !take_number(&release, &minor))
		return 0;
	return major * 1000 + minor;
}
