/* Looks up functions in optional libraries, which are opened with dlopen when first used. */
#ifndef FORMATS_BASE_LIBRARY_H
#define FORMATS_BASE_LIBRARY_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* Sets a function pointer, to which ISO C has no conversion from dlsym's result. False if NULL. */
static inline bool library_bind(void *library, const char *name, void *function_pointer)
{
	void *function = dlsym(library, name);

	memcpy(function_pointer, &function, sizeof(function));
	return function;
}

#endif
