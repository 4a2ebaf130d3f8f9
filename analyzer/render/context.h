/* Prints which threads ran on which CPUs, as totals or as a list of slices of CPU time. */
#ifndef ANALYZER_RENDER_CONTEXT_H
#define ANALYZER_RENDER_CONTEXT_H

#include "analyzer/modules/scheduler/cpu_usage.h"
#include "analyzer/render/page.h"

/* As JSON spells it; NULL for CONTEXT_ANY. */
const char *context_source_name(enum context_source source);

/* At most `most` threads, which in text leaves out the idle tasks. */
void context_write_totals(const struct page *page, const struct cpu_usage *usage,
			  const struct threads *threads, size_t most);

struct sheet *context_open_slices(const struct page *page);
void context_write_slice(struct sheet *sheet, const struct threads *threads,
			 const struct cpu_slice *slice);

/* The answer to --at. */
struct moment {
	int32_t cpu;
	uint64_t time_ns;
	uint32_t thread;	/* as it was called then; NO_ID if it is unknown */
	struct cpu_slice slice; /* if it is known */
};

void context_write_moments(const struct page *page, const struct threads *threads,
			   const struct moment *moments, size_t count);

#endif
