#include "analyzer/modules/contention/pairings.h"

void pairings_fini(struct pairings *open)
{
	table_fini(&open->tasks);
	table_fini(&open->parked);
	vec_fini(&open->cpus);
	vec_fini(&open->by_slot);
}

struct parked_wait *pairings_find_parked(struct pairings *open, struct place_in_set place,
					 uint64_t address)
{
	struct parked_key key = { address, place.number };

	return table_find(&open->parked, &key);
}

void pairings_park_latest(struct pairings *open, struct place_in_set place)
{
	struct parked_key key = { open->by_slot.items[place.set->latest - 1].address,
				  place.number };

	table_get(&open->parked, &key)->slot = place.set->latest - 1;
	place.set->parked++;
}

void pairings_unpark(struct pairings *open, struct place_in_set place, uint64_t address)
{
	table_remove(&open->parked, pairings_find_parked(open, place, address));
	place.set->parked--;
}
