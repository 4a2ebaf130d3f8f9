#include "analyzer/model/frame.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/symbols/demangle.h"

void frame_demangle(struct frame *frame, struct interner *strings)
{
	const char *name = frame->symbol ? frame->function : demangle(strings, frame->function);

	if (name == frame->function)
		return;
	frame->symbol = frame->function;
	frame->function = name;
}

struct frame_place frame_place(const struct frame *frame)
{
	struct frame_place place;

	if (frame_has_file_offset(frame))
		(void)snprintf(place.text, sizeof(place.text), "%.255s+0x%" PRIx64, frame->module,
			       frame->offset);
	else
		(void)snprintf(place.text, sizeof(place.text), "0x%" PRIx64, frame->address);
	return place;
}
