#include "analyzer/model/glob.h"

/* Only the latest star is ever widened: what an earlier one could take, it can take too. */
bool glob_matches(const char *pattern, const char *name, size_t length)
{
	const char *after_star = NULL;
	size_t at = 0, star_end = 0;

	while (at < length) {
		if (*pattern == '*') {
			after_star = ++pattern;
			star_end = at;
		} else if (*pattern && *pattern == name[at]) {
			pattern++;
			at++;
		} else if (after_star) {
			pattern = after_star;
			at = ++star_end;
		} else {
			return false;
		}
	}
	while (*pattern == '*')
		pattern++;
	return !*pattern;
}
