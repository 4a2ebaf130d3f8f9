/* Divides the time of some waits into equal periods, and measures the waiting in each. */
#ifndef ANALYZER_ANALYSIS_PERIODS_H
#define ANALYZER_ANALYSIS_PERIODS_H

#include "analyzer/model/profile.h"

#define PERIODS 64

struct period {
	uint64_t begins;
	uint64_t wait_ns; /* inside it */
	uint64_t peak;	  /* the most waits that were open at once */
};

struct periods {
	uint64_t start_ns, period_ns; /* they cover the waits, from first to last */
	struct period all[PERIODS];
};

/* Private. */
struct period_meter {
	struct periods *periods;
	struct row_table spans;
	uint64_t latest_ns;
};

/* Starts to fill zeroed periods, for the waits of the profile's groups that count. */
void period_meter_init(struct period_meter *meter, struct periods *periods,
		       const struct profile *profile, struct spill *spill);

/* Give it those waits roughly in the order of their ends. Only a counted one adds to `begins`. */
void period_meter_add(struct period_meter *meter, const struct wait *wait, bool is_counted);

/* Finds the peaks, and releases the meter. */
void period_meter_finish(struct period_meter *meter);

#endif
