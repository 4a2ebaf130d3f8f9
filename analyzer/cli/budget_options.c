#include "analyzer/cli/budget_options.h"

#include "analyzer/query/budget.h"

static int option_budget(void *field, const struct option_use *use, struct error *err)
{
	return budgets_parse(field, use->text, use->pool, err);
}

static int option_budget_file(void *field, const struct option_use *use, struct error *err)
{
	return budgets_load(field, use->text, use->pool, err);
}

const struct cli_option budget_option_table[] = {
	{ 0, "budget", "BUDGET", "test the waits against a limit, such as mmap_lock:max=10ms",
	  option_budget, .repeats = true },
	{ 0, "budget-file", "FILE", "read budgets from FILE, one per line", option_budget_file,
	  .repeats = true },
	{ 0 },
};
