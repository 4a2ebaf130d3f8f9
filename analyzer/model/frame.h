/* One entry of a call stack, with its names. */
#ifndef ANALYZER_MODEL_FRAME_H
#define ANALYZER_MODEL_FRAME_H

#include "formats/base/util.h"

struct frame {
	uint64_t address;
	const char *function; /* as the symbol table spells it; NULL when unknown */
	uint64_t offset;      /* from the start of the function that was not inlined */
	uint64_t size;	      /* of that function; 0 when unknown */
	const char *module;   /* a module or a user file; NULL for the kernel itself or unknown */
	const char *file;     /* source file, or NULL */
	uint32_t line;
	bool user;
	bool inlined; /* into the next frame, which has the same address */
};

/* The most frames that one address can stand for, through inlining. */
#define FRAMES_AT_MAX 32

/* The id of the stack with no frames, of samples that have no call chain. */
#define EMPTY_STACK 0

#endif
