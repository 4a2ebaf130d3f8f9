#include "formats/output/units.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static PRINTF_LIKE(1) struct figure figure_of(const char *format, ...)
{
	struct figure figure;
	va_list args;

	va_start(args, format);
	vsnprintf(figure.text, sizeof(figure.text), format, args);
	va_end(args);
	return figure;
}

struct figure as_count(uint64_t count)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count), used = 0;
	struct figure figure = { 0 };

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			figure.text[used++] = ',';
		figure.text[used++] = digits[i];
	}
	return figure;
}

/* Three significant digits, in the first of four units, each 1000 of the last, that allows it. */
static struct figure scaled(uint64_t amount, const char *const units[4])
{
	double value = (double)amount;
	size_t unit = 0;

	for (; value >= 999.5 && unit < 3; unit++)
		value /= 1000;

	int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;

	return figure_of("%.*f %s", decimals, value, units[unit]);
}

struct figure as_duration(uint64_t ns)
{
	return scaled(ns, (const char *const[]){ "ns", "us", "ms", "s" });
}

struct figure as_bytes(uint64_t bytes)
{
	return scaled(bytes, (const char *const[]){ "B", "kB", "MB", "GB" });
}

struct figure as_timestamp(uint64_t ns)
{
	return figure_of("%" PRIu64 ".%09" PRIu64, ns / NS_PER_S, ns % NS_PER_S);
}

struct figure as_address(uint64_t value)
{
	struct figure figure = { "0x" };
	size_t digits = (64 - __builtin_clzll(value | 1) + 3) / 4;

	for (char *at = figure.text + strlen("0x") + digits; digits--; value >>= 4)
		*--at = "0123456789abcdef"[value & 0xf];
	return figure;
}

struct figure as_percent(double share)
{
	if (share > 0 && share < 0.0005)
		return figure_of("<0.1%%");
	return figure_of("%.1f%%", 100 * share);
}
