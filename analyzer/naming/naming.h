/*
 * Gives locks their names and classes, in two steps. Facts need the capture and its symbols, and
 * are what a summary stores. Names follow from the profile and the rules alone.
 */
#ifndef ANALYZER_NAMING_NAMING_H
#define ANALYZER_NAMING_NAMING_H

#include "formats/base/error.h"

struct pass;
struct profile;
struct rules;

/* The built-in rules, and those of the users' files, which go first. */
struct rules *rules_load(const char *const *paths, size_t count, struct error *err);
void rules_free(struct rules *rules);

/* Fills in the facts of a profile that was just made from `pass`, whose ids it shares. */
void naming_gather_facts(struct profile *profile, struct pass *pass);

/* Sets the name of every lock, from all groups, selected or not. Callers are found already. */
void naming_classify(struct profile *profile, const struct rules *rules);

#endif
