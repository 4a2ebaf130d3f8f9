/*
 * Shares the reading between the caller and one more thread. That thread reads chunks ahead, and
 * with any time left over puts parcels of records in order. The caller orders a parcel itself when
 * none is ready. So both stay busy, whichever of inflating, reading or analysis takes longest.
 */
#ifndef FORMATS_PERF_SORTING_RELAY_H
#define FORMATS_PERF_SORTING_RELAY_H

#include "formats/perf/sorting/sorter.h"

struct relay;

/* Borrows both. Nobody else may use the order until relay_next has returned 0. */
struct relay *relay_new(struct feed *feed, struct order *order);
void relay_free(struct relay *relay);

/* Until this is called, or if no thread can be had, the caller does all the work. */
void relay_start(struct relay *relay);

/* Returns 1 with a parcel, perhaps an empty one, that is valid until the next call; 0; or -1. */
int relay_next(struct relay *relay, const struct parcel **parcel, struct error *err);

#endif
