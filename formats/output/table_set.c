#include "formats/output/table_set.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static int check_name(const char *name, struct error *err)
{
	if (*name && !name[strspn(name, NAME_CHARACTERS)])
		return 0;
	return error_set(err, "'%s' cannot name a table or a column; use letters, digits and _",
			 name);
}

int table_set_table(struct table_set *set, const char *name, const struct typed_column *columns,
		    size_t count, struct error *err)
{
	for (size_t i = 0; i < set->names.count; i++)
		if (!strcmp(set->names.items[i], name))
			return (int)i;
	if (check_name(name, err))
		return -1;
	for (size_t i = 0; i < count; i++) {
		if (check_name(columns[i].name, err))
			return -1;
		for (size_t earlier = 0; earlier < i; earlier++)
			if (!strcasecmp(columns[earlier].name, columns[i].name))
				return error_set(err, "the table %s has two columns named %s", name,
						 columns[i].name);
	}
	if (set->form->add_table(set, name, columns, count, err))
		return -1;
	vec_push(&set->names, xstrdup(name));
	return (int)set->names.count - 1;
}

int table_set_finish(struct table_set *set, int result, struct error *err)
{
	if (result >= 0 && set->form->commit(set, err))
		result = -1;
	vec_each(name, &set->names)
		free(*name);
	vec_fini(&set->names);
	set->form->destroy(set);
	return result;
}
