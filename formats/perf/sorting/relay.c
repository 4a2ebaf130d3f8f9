#include "formats/perf/sorting/relay.h"

#include "formats/perf/sorting/worker.h"

#define PARCELS 8

/* Few enough for the first cache when one thread does all; else enough to be worth a lock. */
#define RECORDS_ALONE 256
#define RECORDS_RELAYED 2048

struct relay {
	struct feed *feed;
	struct order *order;
	struct parcel parcels[PARCELS]; /* a ring */
	bool threaded;
	pthread_t thread;

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t changed;
	uint64_t filled, taken, returned; /* parcels so far */
	int status;			  /* order_fill's last */
	struct error error;
	bool filling, stopping;
};

struct relay *relay_new(struct feed *feed, struct order *order)
{
	struct relay *relay = xmalloc(sizeof(*relay));

	*relay = (struct relay){ .feed = feed, .order = order, .status = 1 };
	pthread_mutex_init(&relay->lock, NULL);
	pthread_cond_init(&relay->changed, NULL);
	return relay;
}

void relay_free(struct relay *relay)
{
	if (!relay)
		return;
	pthread_mutex_lock(&relay->lock);
	relay->stopping = true;
	pthread_cond_broadcast(&relay->changed);
	pthread_mutex_unlock(&relay->lock);
	if (relay->threaded)
		pthread_join(relay->thread, NULL);
	for (size_t i = 0; i < PARCELS; i++) {
		order_release(relay->order, &relay->parcels[i]);
		vec_fini(&relay->parcels[i].records);
	}
	pthread_cond_destroy(&relay->changed);
	pthread_mutex_destroy(&relay->lock);
	free(relay);
}

/* These two are called with the lock held. The second lets go of it meanwhile. */
static bool can_fill(const struct relay *relay)
{
	return !relay->filling && relay->status > 0 && relay->filled - relay->returned < PARCELS;
}

static void fill_one(struct relay *relay)
{
	struct parcel *parcel = &relay->parcels[relay->filled % PARCELS];

	relay->filling = true;
	pthread_mutex_unlock(&relay->lock);
	order_release(relay->order, parcel);
	int status = order_fill(relay->order, parcel, RECORDS_RELAYED, &relay->error);
	pthread_mutex_lock(&relay->lock);
	relay->filling = false;

	relay->status = status;
	relay->filled += status > 0;
	pthread_cond_broadcast(&relay->changed);
}

static void *run(void *argument)
{
	struct relay *relay = argument;

	for (bool stopping = false; !stopping;) {
		bool idle = !feed_read_ahead(relay->feed);

		pthread_mutex_lock(&relay->lock);
		if (idle && !relay->stopping && can_fill(relay))
			fill_one(relay);
		else if (idle && !relay->stopping)
			pthread_cond_wait(&relay->changed, &relay->lock);
		stopping = relay->stopping;
		pthread_mutex_unlock(&relay->lock);
	}
	return NULL;
}

void relay_start(struct relay *relay)
{
	/* The first parcel is the one that the caller has been filling, and may still be reading.
	 */
	relay->filled = relay->taken = 1;
	relay->threaded = worker_start(&relay->thread, run, relay);
}

static int take_relayed(struct relay *relay, const struct parcel **parcel, struct error *err)
{
	int status = 1;

	pthread_mutex_lock(&relay->lock);
	relay->returned = relay->taken;

	/* Waking a thread is dear, so it is left to sleep until there are several parcels to fill.
	 */
	if (relay->filled - relay->returned <= PARCELS / 2)
		pthread_cond_broadcast(&relay->changed);
	while (relay->taken == relay->filled && relay->status > 0) {
		if (can_fill(relay))
			fill_one(relay);
		else
			pthread_cond_wait(&relay->changed, &relay->lock);
	}
	if (relay->taken < relay->filled)
		*parcel = &relay->parcels[relay->taken++ % PARCELS];
	else
		status = relay->status;
	pthread_mutex_unlock(&relay->lock);
	if (status < 0)
		*err = relay->error;
	return status;
}

int relay_next(struct relay *relay, const struct parcel **parcel, struct error *err)
{
	if (relay->threaded)
		return take_relayed(relay, parcel, err);
	*parcel = &relay->parcels[0];
	order_release(relay->order, &relay->parcels[0]);
	return order_fill(relay->order, &relay->parcels[0], RECORDS_ALONE, err);
}
