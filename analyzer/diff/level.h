/*
 * Puts the two sides of a comparison on an equal footing. It removes details from the profile that
 * would stop the same lock or code path from matching, such as names that only one side has symbols
 * for.
 */
#ifndef ANALYZER_DIFF_LEVEL_H
#define ANALYZER_DIFF_LEVEL_H

#include "analyzer/model/profile.h"
#include "formats/base/error.h"
#include "formats/base/notes.h"

/*
 * Before classifying. If only one side has names for its stacks, or debug information, the other
 * cannot reach the same classes, so both go without. The first `before` recordings are one side.
 * If only one side has callers, it returns a recording of the other, and else NULL.
 */
const struct recording *level_evidence(struct profile *profile, size_t before,
				       struct notes *warnings);

/*
 * After filtering. Kernel locks and futexes have their own events, and a recording without a
 * family's events says nothing of it; so that family is deselected in all. Fails if that leaves no
 * family, or nothing of what was `asked_for` by type or name.
 */
int level_families(struct profile *profile, bool asked_for, struct notes *warnings,
		   struct error *err);

/*
 * After filtering. A thread that waits on a condition, a barrier or another thread's end is idle
 * rather than contending, and waits the longer the less there is to do; so those are deselected.
 */
void level_idle_waits(struct profile *profile, struct notes *warnings);

/*
 * After filtering. Each stack starts at its caller, and each frame is only a name that every build
 * and architecture has.
 */
void level_stacks(struct profile *profile);

#endif
