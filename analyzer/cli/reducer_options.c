#include "analyzer/cli/reducer_options.h"

#include "analyzer/engine/query.h"

static int option_reducer(void *field, const struct option_use *use, UNUSED struct error *err)
{
	struct reducer_uses *uses = field, old = *uses;

	uses->items = pool_alloc(use->pool, (old.count + 1) * sizeof(*old.items));
	if (old.count)
		memcpy(uses->items, old.items, old.count * sizeof(*old.items));
	uses->items[uses->count++].path = use->text;
	return 0;
}

static int option_argument(void *field, const struct option_use *use, struct error *err)
{
	struct reducer_uses *uses = field;

	if (!uses->count)
		return error_set(err, "give it after the --reducer that it is for");
	string_list_add(&uses->items[uses->count - 1].arguments, use->text, use->pool);
	return 0;
}

const struct cli_option reducer_option_table[] = {
	{ 0, "reducer", "FILE", "add the table of this plug-in; see plockan-reducers(7)",
	  option_reducer, .repeats = true },
	{ 0, "reducer-arg", "TEXT", "pass TEXT to the preceding --reducer", option_argument,
	  .repeats = true },
	{ 0 },
};
