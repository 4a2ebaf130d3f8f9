#include "formats/base/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool parse_unsigned(const char *text, int base, uint64_t *value)
{
	char *end;

	if (!isxdigit((unsigned char)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, base);
	return !errno && !*end;
}

/* A decimal number of units, exactly: a fraction of a nanosecond is refused. */
static bool parse_scaled(const char *text, const char *end, uint64_t unit_ns, uint64_t *ns)
{
	bool in_fraction = false, has_digit = false;

	for (*ns = 0; text < end; text++) {
		if (*text == '.' && !in_fraction) {
			in_fraction = true;
			continue;
		}
		if (!isdigit((unsigned char)*text))
			return false;
		has_digit = true;
		if (in_fraction)
			unit_ns /= 10;
		else if (__builtin_mul_overflow(*ns, 10, ns))
			return false;
		if ((!unit_ns && *text != '0') ||
		    __builtin_add_overflow(*ns, (*text - '0') * unit_ns, ns))
			return false;
	}
	return has_digit;
}

bool parse_seconds(const char *text, uint64_t *ns)
{
	return parse_scaled(text, text + strlen(text), NS_PER_S, ns);
}

bool parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "", 1 },	     { "ns", 1 },	  { "us", NS_PER_US },
		{ "µs", NS_PER_US }, { "ms", NS_PER_MS }, { "s", NS_PER_S },
	};
	const char *end = text + strspn(text, "0123456789.");

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(end + strspn(end, " "), units[i].name))
			return parse_scaled(text, end, units[i].ns, ns);
	return false;
}
