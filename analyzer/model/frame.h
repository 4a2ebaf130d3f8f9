/* One frame of a call stack: its address, and its function, module and source line if known. */
#ifndef ANALYZER_MODEL_FRAME_H
#define ANALYZER_MODEL_FRAME_H

#include "formats/base/util.h"

/* What the rules say of a user function. */
struct frame_use {
	uint8_t kind; /* enum frame_use_kind */
	uint8_t role; /* enum futex_role, for USE_ROLE */
	bool by_user;
};

enum frame_use_kind {
	USE_OWN,	 /* the program's own code */
	USE_WRAPPER,	 /* locking code that does not tell which kind of lock */
	USE_PARKING,	 /* it puts a thread to sleep on a futex of that thread's */
	USE_ROLE,	 /* it implements a kind of lock */
	USE_INTERPRETER, /* it stands for a function whose name is not recorded */
};

struct frame {
	uint64_t address;
	const char *function; /* demangled; NULL when unknown */
	uint64_t offset;      /* from the start of the function that was not inlined; see below */
	uint64_t size;	      /* of that function; 0 when unknown */
	const char *module;   /* a module or a user file; NULL for the kernel itself or unknown */
	const char *file;     /* source file, or NULL */
	uint32_t line;
	bool user;
	bool inlined;	      /* into the next frame, which has the same address */
	struct frame_use use; /* set by user_frames_mark */
	const char *symbol;   /* as the symbol table spells the function, if that differs */
};

/* A frame with no name in a user file has its offset in that file, which every run shares. */
static inline bool frame_has_file_offset(const struct frame *frame)
{
	return frame->user && !frame->function && frame->module && frame->offset;
}

/* For a frame with no name: "libc.so.6+0x8f5e9", or its address. */
struct frame_place {
	char text[280];
};
struct frame_place frame_place(const struct frame *frame);

/* The text lasts to the end of the statement. */
#define frame_name(frame) ((frame)->function ? (frame)->function : frame_place(frame).text)

struct interner;
void frame_demangle(struct frame *frame, struct interner *strings);

/* The most frames that one address can stand for, through inlining. */
#define FRAMES_AT_MAX 32

/* The id of the stack with no frames, of samples that have no call chain. */
#define EMPTY_STACK 0

#endif
