/*
 * Recognises the lock events of a capture that has lost its tracepoint formats. The shape of a
 * payload is not enough, because many tracepoints hold a pointer and a number. So one event's
 * numbers must be lock flags, and another's must be return codes. Both events must also name the
 * same tasks and addresses.
 */
#ifndef DECODERS_LOCK_FORMATS_H
#define DECODERS_LOCK_FORMATS_H

#include "formats/base/error.h"

struct capture;

/* Gives the events that it is sure of a format, marked as inferred. */
int infer_lock_formats(struct capture *capture, struct error *err);

#endif
