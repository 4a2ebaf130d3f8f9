/* Finds values in JSON. */
#include "tests/support/test.h"

#include <stdio.h>

#define PATH_SIZE 512

/* Formats the calling function's own arguments, which follow `format`, into an array. */
#define FORMAT_INTO(array, format)                                                                 \
	do {                                                                                       \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		vsnprintf(array, sizeof(array), format, args);                                     \
		va_end(args);                                                                      \
	} while (0)

static json_t *follow(json_t *value, const char *path)
{
	while (value && *path) {
		size_t length = strcspn(path, ".[");
		char *end;

		if (*path == '.') {
			path++;
		} else if (*path == '[') {
			value = json_array_get(value, strtoul(path + 1, &end, 10));
			path = end + (*end == ']');
		} else {
			value = json_object_getn(value, path, length);
			path += length;
		}
	}
	return value;
}

static const char *spelling(json_t *value)
{
	char *text = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
	const char *kept = textf("%.3000s", text ? text : "missing");

	free(text);
	return kept;
}

#define KIND(type) (1U << (type))

static json_t *expect(json_t *root, const char *path, unsigned kinds, const char *wanted)
{
	json_t *value = follow(root, path);

	if (!value || !(KIND(json_typeof(value)) & kinds))
		fail_with("%s should be %s, and is %s, in %s", path, wanted, spelling(value),
			  spelling(root));
	return value;
}

json_t *value_at(json_t *root, const char *path, ...)
{
	char full[PATH_SIZE];

	FORMAT_INTO(full, path);
	return follow(root, full);
}

int64_t int_at(json_t *root, const char *path, ...)
{
	char full[PATH_SIZE];

	FORMAT_INTO(full, path);
	return json_integer_value(expect(root, full, KIND(JSON_INTEGER), "an integer"));
}

double real_at(json_t *root, const char *path, ...)
{
	char full[PATH_SIZE];

	FORMAT_INTO(full, path);
	return json_number_value(
		expect(root, full, KIND(JSON_INTEGER) | KIND(JSON_REAL), "a number"));
}

const char *text_at(json_t *root, const char *path, ...)
{
	char full[PATH_SIZE];

	FORMAT_INTO(full, path);
	return json_string_value(expect(root, full, KIND(JSON_STRING), "a string"));
}

bool bool_at(json_t *root, const char *path, ...)
{
	char full[PATH_SIZE];

	FORMAT_INTO(full, path);
	root = expect(root, full, KIND(JSON_TRUE) | KIND(JSON_FALSE), "true or false");
	return json_is_true(root);
}

size_t count_at(json_t *root, const char *path, ...)
{
	char full[PATH_SIZE];

	FORMAT_INTO(full, path);
	root = expect(root, full, KIND(JSON_ARRAY) | KIND(JSON_OBJECT), "an array or an object");
	return json_array_size(root) + json_object_size(root);
}

bool null_at(json_t *root, const char *path, ...)
{
	char full[PATH_SIZE];

	FORMAT_INTO(full, path);
	root = expect(root, full, ~0U, "there");
	return json_is_null(root);
}

static json_t *row_with(json_t *root, const char *path, const char *key, const char *wanted)
{
	json_t *rows = expect(root, path, KIND(JSON_ARRAY), "an array");

	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i), *value = follow(row, key);

		if (value &&
		    !strcmp(json_is_string(value) ? json_string_value(value) : spelling(value),
			    wanted))
			return row;
	}
	return NULL;
}

json_t *find_row(json_t *root, const char *path, const char *key, const char *format, ...)
{
	char wanted[PATH_SIZE];

	FORMAT_INTO(wanted, format);
	return row_with(root, path, key, wanted);
}

json_t *row_where(json_t *root, const char *path, const char *key, const char *format, ...)
{
	char wanted[PATH_SIZE];
	json_t *row;

	FORMAT_INTO(wanted, format);
	row = row_with(root, path, key, wanted);
	if (!row)
		fail_with("no %s is %s in %s", key, wanted, spelling(follow(root, path)));
	return row;
}

int64_t sum_of(json_t *root, const char *path, const char *key)
{
	json_t *rows = expect(root, path, KIND(JSON_ARRAY), "an array");
	int64_t sum = 0;

	for (size_t i = 0; i < json_array_size(rows); i++)
		sum += int_at(json_array_get(rows, i), "%s", key);
	return sum;
}
