/*
 * Finds tracepoint formats for a capture that has none, as happens when the recorder is killed.
 * They are guessed from the payloads, or taken from another capture (--formats-from).
 */
#ifndef FORMATS_PERF_RECOVERY_SALVAGE_H
#define FORMATS_PERF_RECOVERY_SALVAGE_H

#include "formats/perf/container/capture.h"

/* Gives formats, marked as inferred, to the events that it can recognise by their payloads. */
typedef int format_guesser(struct capture *capture, struct error *err);

/*
 * Lets `guess` try, and then takes all the formats that the capture `formats_from` has. Either may
 * be NULL. Fails if those do not fit. What was done, and what is still missing, goes to the
 * warnings.
 */
int salvage_formats(struct capture *capture, format_guesser *guess, const char *formats_from,
		    struct error *err);

#endif
