/* Reads any number of captures and summary files into one summary. */
#ifndef ANALYZER_ANALYSIS_GATHER_H
#define ANALYZER_ANALYSIS_GATHER_H

#include "analyzer/analysis/analysis.h"
#include "analyzer/summary/file.h"

/* Zeroed is empty. */
struct gathering {
	struct summary summary;
	struct summary_file
		*copy; /* if set, it gets each recording, and `summary` may lack the waits */
	const uint64_t *until_ns; /* if set, where to stop reading each recording */
	bool keeps_runs_apart;	  /* even the files of one --switch-output run */
	struct notes warnings;
};

void gathering_fini(struct gathering *gathering);

/*
 * Adds the recordings at these paths. It refuses what the query asks of a pass when there is a
 * summary among them. Only the filters that act in the pass are applied yet.
 */
int gather(struct gathering *gathering, const struct string_list *paths, const struct query *query,
	   struct error *err);

/* Refuses standard input twice, and options for reading captures when none of these is one. */
int gather_check_inputs(const struct string_list *paths, const struct query *query,
			struct error *err);

/* Names the locks of all recordings together, and applies the other filters. */
int gathering_classify(struct gathering *gathering, const struct query *query, struct error *err);

#endif
