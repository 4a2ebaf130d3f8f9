/* The lockdep section of `report`: a row for each of lockdep's names, and in JSON for each lock. */
#include "analyzer/modules/lockdep/lockdep.h"
#include "analyzer/render/sections.h"
#include "formats/output/sheet.h"

#define ROWS_SHOWN 10

struct usages {
	VEC(struct lockdep_usage) names, locks;
};

static const struct column columns[] = {
	{ "name", "name" },	      { "address", NULL },
	{ "locks", "locks" },	      { "acquired", "acquired" },
	{ "trylocks", NULL },	      { "readers", NULL },
	{ "recursive", NULL },	      { "annotations", NULL },
	{ "contended", "contended" }, { "contention_rate", "rate" },
	{ "wait_total_ns", "wait" },  { "wait_max_ns", "max" },
	{ "wait_min_ns", NULL },      { "hold_total_ns", "held" },
	{ "hold_mean_ns", "mean" },   { "hold_p50_ns", NULL },
	{ "hold_p99_ns", NULL },      { "hold_max_ns", "max" },
};

static void usage_merge(struct lockdep_usage *into, const struct lockdep_usage *from)
{
	into->name = from->name;
	into->address = from->address;
	into->locks += from->locks;
	acquisitions_merge(&into->proved, &from->proved);
	acquisitions_merge(&into->unproved, &from->unproved);
	stats_merge(&into->waited, &from->waited);
}

/* Where nothing of this name is ever proved, an acquire is all that an acquisition shows. */
static void copy_settled(struct lockdep_usage *copy, const struct lockdep_usage *usage,
			 bool is_real)
{
	usage_merge(copy, usage);
	if (is_real)
		return;
	acquisitions_merge(&copy->proved, &copy->unproved);
	stats_fini(&copy->unproved.held);
	copy->unproved = (struct acquisitions){ 0 };
}

static bool is_selected(const struct lockdep_usage *usage, const struct analysis *analysis,
			const bool *name_selected, uint32_t name)
{
	const struct string_list *words = &analysis->query.filter.locks;
	struct lock lock = { .address = usage->address, .name.name = usage->name };

	if (!usage->proved.count && !usage->unproved.count && !usage->waited.count)
		return false;
	for (size_t i = 0; i < words->count; i++)
		if (lock_answers_to(&lock, words->items[i]))
			return true;
	return !words->count || name_selected[name];
}

static int most_wait_first(const void *a, const void *b)
{
	const struct lockdep_usage *x = a, *y = b;

	if (x->waited.total_ns != y->waited.total_ns)
		return COMPARE(y->waited.total_ns, x->waited.total_ns);
	if (x->proved.held.total_ns != y->proved.held.total_ns)
		return COMPARE(y->proved.held.total_ns, x->proved.held.total_ns);
	return x->address != y->address ? COMPARE(x->address, y->address)
					: strcmp(x->name, y->name);
}

static uint32_t name_id(struct interner *names, const char *name)
{
	return intern_bytes(names, name, strlen(name));
}

/* -L can give a lock by our name for it, which stands for lockdep's too. */
static void select_by_our_names(const struct analysis *analysis, struct interner *names,
				bool *selected)
{
	const struct string_list *words = &analysis->query.filter.locks;
	size_t known = names->entries.count;

	vec_each(lock, &analysis->profile.locks) {
		uint32_t name =
			lock->facts.traced_name ? name_id(names, lock->facts.traced_name) : NO_ID;

		if (name < known && (string_list_has(words, lock->name.name) ||
				     string_list_has(words, lock->name.class)))
			selected[name] = true;
	}
}

static void usages_init(struct usages *usages, const struct lockdep_result *result,
			const struct analysis *analysis)
{
	struct interner names = { 0 };
	bool *is_real = xcalloc(result->locks.count, sizeof(bool));
	bool *selected = xcalloc(result->locks.count, sizeof(bool));
	uint32_t *row_of_name = xcalloc(result->locks.count, sizeof(uint32_t)); /* plus one */

	*usages = (struct usages){ 0 };
	vec_each(usage, &result->locks)
		is_real[name_id(&names, usage->name)] |= usage->is_real;
	select_by_our_names(analysis, &names, selected);
	vec_each(usage, &result->locks) {
		uint32_t name = name_id(&names, usage->name);

		if (!is_selected(usage, analysis, selected, name))
			continue;

		struct lockdep_usage *copy = vec_add(&usages->locks);

		copy_settled(copy, usage, is_real[name]);
		if (!row_of_name[name]) {
			(void)vec_add(&usages->names);
			row_of_name[name] = usages->names.count;
		}
		usage_merge(&usages->names.items[row_of_name[name] - 1], copy);
	}
	vec_sort(&usages->names, most_wait_first);
	vec_sort(&usages->locks, most_wait_first);
	free(row_of_name);
	free(selected);
	free(is_real);
	interner_fini(&names);
}

static void usages_fini(struct usages *usages)
{
	vec_each(usage, &usages->names)
		lockdep_usage_fini(usage);
	vec_each(usage, &usages->locks)
		lockdep_usage_fini(usage);
	vec_fini(&usages->names);
	vec_fini(&usages->locks);
}

static struct value known_if(bool known, struct value value)
{
	return known ? value : value_null();
}

static void write_row(struct sheet *sheet, const struct lockdep_usage *usage, bool has_waits)
{
	const struct wait_stats *waited = &usage->waited, *held = &usage->proved.held;
	uint64_t attempts = usage->proved.count + waited->failed;
	struct value values[ARRAY_SIZE(columns)] = {
		value_styled(value_text(usage->name), STYLE_NAME),
		known_if(usage->locks == 1, value_address(usage->address)),
		value_count(usage->locks),
		value_count(usage->proved.count),
		value_count(usage->proved.trylocks),
		value_count(usage->proved.readers),
		value_count(usage->proved.recursive),
		value_count(usage->unproved.count),
		known_if(has_waits, value_count(waited->count)),
		known_if(has_waits && attempts, value_share(share_of(waited->count, attempts))),
		known_if(has_waits, value_duration(waited->total_ns)),
		known_if(waited->count, value_duration(waited->max_ns)),
		known_if(waited->count, value_duration(waited->min_ns)),
		value_duration(held->total_ns),
		known_if(held->count, value_duration(stats_mean_ns(held))),
		known_if(held->count, value_duration(stats_percentile_ns(held, 50))),
		known_if(held->count, value_duration(stats_percentile_ns(held, 99))),
		known_if(held->count, value_duration(held->max_ns)),
	};

	sheet_row(sheet, values);
}

/* An acquisition that did not wait has no type, length or stored stack to go by. */
static bool filters_apply(const struct filter *filter)
{
	return !filter->types && !filter->functions.count && !filter->cgroups.count &&
	       !filter->min_wait_ns;
}

static void write_text(const void *state, const struct analysis *analysis, struct out *out)
{
	const struct lockdep_result *result = lockdep_result(state);
	struct usages usages;

	out_char(out, '\n');
	if (!filters_apply(&analysis->query.filter)) {
		out_paragraph(out, STYLE_DIM, 0,
			      "Lockdep's acquisitions are left out: -Y, -S, -G and --min-wait "
			      "select only waits.");
		return;
	}
	usages_init(&usages, result, analysis);
	out_paragraph(out, STYLE_BOLD, 0, "Acquisitions, by lockdep's names (%s)",
		      as_count(usages.names.count).text);

	struct sheet *sheet = sheet_text(out, columns, ARRAY_SIZE(columns));

	sheet_fit(sheet, 0);
	for (size_t i = 0; i < MIN(usages.names.count, ROWS_SHOWN); i++)
		write_row(sheet, &usages.names.items[i], result->has_waits);
	sheet_end(sheet);
	if (usages.names.count > ROWS_SHOWN)
		out_paragraph(out, STYLE_DIM, 0,
			      "and %s more; -L NAME shows one, and --format json all",
			      as_count(usages.names.count - ROWS_SHOWN).text);
	if (!result->has_waits)
		out_paragraph(out, STYLE_WARNING, 0,
			      "Without lock_contended and lock_acquired (CONFIG_LOCK_STAT), hold "
			      "time includes waiting.");
	usages_fini(&usages);
}

static void write_array(struct jw *json, const char *key, const struct lockdep_usage *usages,
			size_t count, bool has_waits)
{
	struct sheet *sheet = sheet_json(json, key, columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < count; i++)
		write_row(sheet, &usages[i], has_waits);
	sheet_end(sheet);
}

static void write_json(const void *state, const struct analysis *analysis, struct jw *json)
{
	const struct lockdep_result *result = lockdep_result(state);
	struct usages usages;

	if (!filters_apply(&analysis->query.filter))
		return;
	usages_init(&usages, result, analysis);
	write_array(json, "lockdep_names", usages.names.items, usages.names.count,
		    result->has_waits);
	write_array(json, "lockdep_locks", usages.locks.items, usages.locks.count,
		    result->has_waits);
	jw_uint(json, "lockdep_unmatched_releases", result->unmatched_releases);
	usages_fini(&usages);
}

const struct section lockdep_section = { &lockdep_module, write_text, write_json };
