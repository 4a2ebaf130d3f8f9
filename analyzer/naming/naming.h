/*
 * Gives each lock a name and a class. A class is the set of locks that play one role, such as every
 * pipe's mutex.
 *
 * There are two steps. The first gathers facts, such as the symbol at a lock's address, and needs
 * the capture and its symbols. A summary stores these facts. The second derives names from the
 * profile and the rules alone.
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
