/* Works out which CPUs, tasks and times the recorder was told to watch. */
#ifndef FORMATS_PERF_CONTAINER_TARGET_H
#define FORMATS_PERF_CONTAINER_TARGET_H

#include "formats/perf/container/capture.h"

/* Fills in meta.target, once the events and features are read. */
void target_find(struct capture *capture);

#endif
