/* Asks the symbols what they know about each kernel lock, while they are at hand. */
#include "analyzer/naming/functions.h"
#include "analyzer/pass.h"

/* When each lock was waited for; a module's address can change its meaning. */
static struct place *find_places(const struct profile *profile)
{
	struct place *places = xcalloc(profile->locks.count, sizeof(*places));

	for (size_t id = 0; id < profile->locks.count; id++)
		places[id] = (struct place){ .address = profile->locks.items[id].address,
					     .first_ns = UINT64_MAX };
	vec_each(cell, &profile->cells) {
		struct place *place = &places[cell->key.lock];

		place->first_ns = MIN(place->first_ns, cell->first_ns);
		place->last_ns = MAX(place->last_ns, MAX(cell->first_ns, cell->last_ns));
	}
	return places;
}

static void find_symbols(struct profile *profile, struct symbolizer *symbolizer)
{
	struct place *places = find_places(profile);

	for (size_t id = 0; id < profile->locks.count; id++) {
		struct lock *lock = &profile->locks.items[id];
		struct data_symbol symbol;

		if (lock->process != NO_ID || !symbolize_data(symbolizer, &places[id], &symbol))
			continue;
		lock->facts.symbol = intern_string(&profile->strings, symbol.name);
		lock->facts.symbol_offset = symbol.offset;
		lock->facts.symbol_member = intern_string(&profile->strings, symbol.member);
	}
	free(places);
}

void naming_gather_facts(struct profile *profile, struct pass *pass)
{
	find_symbols(profile, pass->symbolizer);
}
