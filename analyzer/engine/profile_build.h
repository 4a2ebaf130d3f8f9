/* Makes a profile from a pass that has run. */
#ifndef ANALYZER_ENGINE_PROFILE_BUILD_H
#define ANALYZER_ENGINE_PROFILE_BUILD_H

#include "analyzer/engine/waits.h"

/* Fills an empty profile with all but names and facts. Each distinct address is resolved once. */
int profile_build(struct profile *profile, struct pass *pass, struct waits *waits,
		  struct error *err);

#endif
