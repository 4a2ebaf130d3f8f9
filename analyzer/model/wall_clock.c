/* The calendar is worked out here, since a 32-bit time_t ends in 2038. */
#include "analyzer/model/wall_clock.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/base/numbers.h"

#define FIRST_YEAR 1970
#define LAST_YEAR 2553 /* whose nanoseconds all fit in 64 bits */
#define SECONDS_PER_DAY 86400

static unsigned days_in_year(unsigned year)
{
	return 365 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static unsigned days_in_month(unsigned year, unsigned month)
{
	static const uint8_t days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

	return days[month - 1] + (month == 2 ? days_in_year(year) - 365 : 0);
}

/* Takes a time from one clock to another, given one moment on both. */
static bool convert(uint64_t time_ns, uint64_t from_ns, uint64_t to_ns, uint64_t *result_ns)
{
	*result_ns = time_ns - from_ns + to_ns;
	return time_ns >= from_ns ? *result_ns >= to_ns : *result_ns < to_ns;
}

struct figure as_wall_time(const struct perf_meta *meta, uint64_t time_ns)
{
	struct figure figure = { "" };
	uint64_t ns;

	if (!meta->clock.known ||
	    !convert(time_ns, meta->clock.capture_ns, meta->clock.wall_ns, &ns))
		return figure;

	unsigned day = ns / NS_PER_S / SECONDS_PER_DAY, second = ns / NS_PER_S % SECONDS_PER_DAY;
	uint16_t year = FIRST_YEAR;
	uint8_t month = 1;

	while (day >= days_in_year(year))
		day -= days_in_year(year++);
	while (day >= days_in_month(year, month))
		day -= days_in_month(year, month++);
	snprintf(figure.text, sizeof(figure.text), "%u-%02u-%02uT%02u:%02u:%02u.%09" PRIu64 "Z",
		 year, month, day + 1, second / 3600, second / 60 % 60, second % 60, ns % NS_PER_S);
	return figure;
}

/* Takes a number, within bounds, and the character that must follow it. */
static bool take_field(char **rest, const char *separator, unsigned least, unsigned most,
		       unsigned *field)
{
	const char *text = strsep(rest, separator);
	uint64_t value;

	if (!*rest || !parse_unsigned(text, 10, &value) || value < least || value > most)
		return false;
	*field = value;
	return true;
}

bool parse_wall_time(const char *text, uint64_t *wall_ns)
{
	struct figure copy;
	char *rest = copy.text;
	size_t length = strlen(text);
	unsigned year, month, day, hour, minute;

	if (!length || length > sizeof(copy.text) || text[length - 1] != 'Z')
		return false;
	memcpy(copy.text, text, length - 1);
	copy.text[length - 1] = '\0';
	if (!take_field(&rest, "-", FIRST_YEAR, LAST_YEAR, &year) ||
	    !take_field(&rest, "-", 1, 12, &month) ||
	    !take_field(&rest, "T", 1, days_in_month(year, month), &day) ||
	    !take_field(&rest, ":", 0, 23, &hour) || !take_field(&rest, ":", 0, 59, &minute) ||
	    !parse_seconds(rest, wall_ns) || *wall_ns >= 60 * NS_PER_S)
		return false;
	while (--month)
		day += days_in_month(year, month);
	while (--year >= FIRST_YEAR)
		day += days_in_year(year);
	*wall_ns += (((uint64_t)(day - 1) * 24 + hour) * 60 + minute) * 60 * NS_PER_S;
	return true;
}

bool time_of_wall_time(const struct perf_meta *meta, uint64_t wall_ns, uint64_t *time_ns)
{
	return meta->clock.known &&
	       convert(wall_ns, meta->clock.wall_ns, meta->clock.capture_ns, time_ns);
}
