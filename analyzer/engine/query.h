/* What a command wants to know of a capture. Modules take it as their config. */
#ifndef ANALYZER_ENGINE_QUERY_H
#define ANALYZER_ENGINE_QUERY_H

#include "analyzer/engine/filter.h"
#include "analyzer/engine/pass.h"

struct query {
	struct input_options input;
	struct symbol_options symbols;
	struct filter filter;
	struct string_list rules;   /* users' files of naming rules */
	struct string_list plugins; /* --reducer */

	/* Each of these costs time or memory, so a command asks for what it will show. */
	bool split_cpus;  /* groups by CPU */
	bool user_frames; /* in stacks; user-space locks always have them */
	bool holders;	  /* holds */
	bool sections;	  /* the modules that only write a section of `report` */

	/*
	 * One group for all the threads of a name, where nothing will ask for a pid or a tid.
	 * Threads that come and go then add no groups.
	 */
	bool merge_namesakes;
	bool merge_holders; /* the same for holds, unless switches tell what each holder did */
};

#endif
