/* The containers, number parsers and histogram that everything else stands on. */
#include "analyzer/model/stats.h"
#include "formats/base/interner.h"
#include "formats/base/lines.h"
#include "formats/base/numbers.h"
#include "formats/base/table.h"
#include "formats/output/escape.h"
#include "formats/output/units.h"
#include "tests/support/test.h"

static uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * UINT64_C(6364136223846793005) + 1442695040888963407;
	return *seed ^ *seed >> 29;
}

struct entry {
	uint64_t key, value;
};

static void table_agrees_with_an_array_through_adds_and_removals(UNUSED void **state)
{
	TABLE(struct entry) table = { 0 };
	uint64_t model[500] = { 0 }, seed = 1;

	for (uint64_t step = 1; step < 100000; step++) {
		uint64_t key = next_random(&seed) % ARRAY_SIZE(model);
		struct entry *entry = table_find(&table, &key);

		assert_int_equal(entry ? entry->value : 0, model[key]);
		model[key] = entry && step % 2 ? 0 : step;
		if (entry && !model[key])
			table_remove(&table, entry);
		else
			table_get(&table, &key)->value = step;
	}
	vec_each(entry, &table)
		assert_int_equal(entry->value, model[entry->key]);
	table_fini(&table);
}

static void a_table_corrects_any_guess(UNUSED void **state)
{
	TABLE(struct entry) table = { 0 };
	uint32_t guesses[] = { 0, 0, 1, 7, NO_ID };

	for (uint64_t key = 0; key < ARRAY_SIZE(guesses); key++) {
		uint32_t stale = guesses[key];

		assert_int_equal(table_id_by_guess(&table, &key, &guesses[key]), key);
		assert_int_equal(guesses[key], key);
		assert_int_equal(table_id_by_guess(&table, &key, &guesses[key]), key);
		assert_int_equal(table_id_by_guess(&table, &key, &stale), key);
		assert_int_equal(table.count, key + 1);
	}
	table_fini(&table);
}

static void equal_strings_intern_to_one_pointer(UNUSED void **state)
{
	struct interner strings = { 0 };
	const char *first = intern_string(&strings, "name-17");

	for (int i = 0; i < 20000; i++)
		intern_format(&strings, "name-%d", i);
	assert_int_equal(strings.entries.count, 20000);
	assert_ptr_equal(intern_text(&strings, "name-17 and more", 7), first);
	assert_string_equal(intern_text(&strings, "", 0), "");
	interner_fini(&strings);
}

static void lines_are_alike_however_they_end(UNUSED void **state)
{
	char texts[][32] = { "a b\n\nc\n", "\xef\xbb\xbf a b \r\n\r\n\tc", "a b\r\rc\r" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct lines lines;

		lines_init(&lines, texts[i], strlen(texts[i]));
		assert_string_equal(lines_next(&lines, NULL), "a b");
		assert_string_equal(lines_next(&lines, NULL), "c");
		assert_int_equal(lines.number, 3);
		assert_null(lines_next(&lines, NULL));
	}
}

static void times_are_parsed_exactly_or_refused(UNUSED void **state)
{
	static const char *const bad[] = { "",	  ".",	 "ms",	   "-1s",
					   "1.5", "1e3", "1.2.3s", "18446744074s" };
	uint64_t ns;

	assert_true(parse_seconds("9007199.254740993", &ns));
	assert_int_equal(ns, UINT64_C(9007199254740993));
	assert_true(parse_duration("1.25ms", &ns));
	assert_int_equal(ns, 1250000);
	assert_true(parse_duration("50 us", &ns));
	assert_int_equal(ns, 50000);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(parse_duration(bad[i], &ns));
	assert_false(parse_unsigned("18446744073709551616", 10, &ns));
	assert_false(parse_unsigned("-1", 10, &ns));
}

static void figures_round_into_the_next_unit(UNUSED void **state)
{
	assert_string_equal(as_duration(999).text, "999 ns");
	assert_string_equal(as_duration(9996).text, "10.0 us");
	assert_string_equal(as_duration(999500).text, "1.00 ms");
	assert_string_equal(as_duration(4000 * NS_PER_S).text, "4000 s");
	assert_string_equal(as_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(as_timestamp(25 * NS_PER_S + 7).text, "25.000000007");
}

static void only_unsafe_bytes_are_escaped(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "a\033[2J\n", "a\\x1b[2J\\x0a" },    { "caf\xc3\xa9", "caf\xc3\xa9" },
		{ "\xc2\x9b", "\\xc2\\x9b" },	       { "\xc0\xaf\xff", "\\xc0\\xaf\\xff" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" }, { "\xe2\x80", "\\xe2\\x80" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *safe = escape_text(cases[i][0]);

		assert_string_equal(safe, cases[i][1]);
		free(safe);
	}
	assert_int_equal(text_width("\xe9\x94\x81-a"), 4);
}

static int compare_lengths(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The sizes take in the few, the list and the counts, on either side of a merge. */
static void merged_percentiles_are_within_two_percent(UNUSED void **state)
{
	static const size_t sizes[] = { 1, 3, 9, 100, 700, 1500, 5000 };
	uint64_t lengths[5000], seed = 2;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct wait_stats parts[2] = { 0 }, all = { 0 };
		size_t count = sizes[i];

		for (size_t n = 0; n < count; n++) {
			unsigned shift = next_random(&seed) % 64;

			lengths[n] = next_random(&seed) >> shift;
			stats_add_length(&parts[n % 3 == 0], lengths[n]);
		}
		stats_merge(&all, &parts[1]);
		stats_merge(&all, &parts[0]);
		qsort(lengths, count, sizeof(*lengths), compare_lengths);
		for (unsigned percent = 1; percent <= 100; percent++) {
			uint64_t exact = lengths[(count * percent + 99) / 100 - 1];
			uint64_t got = stats_percentile_ns(&all, percent);

			assert_true(MAX(got, exact) - MIN(got, exact) <= exact / 50);
		}
		stats_fini(&parts[0]);
		stats_fini(&parts[1]);
		stats_fini(&all);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_agrees_with_an_array_through_adds_and_removals),
		cmocka_unit_test(a_table_corrects_any_guess),
		cmocka_unit_test(equal_strings_intern_to_one_pointer),
		cmocka_unit_test(lines_are_alike_however_they_end),
		cmocka_unit_test(times_are_parsed_exactly_or_refused),
		cmocka_unit_test(figures_round_into_the_next_unit),
		cmocka_unit_test(only_unsafe_bytes_are_escaped),
		cmocka_unit_test(merged_percentiles_are_within_two_percent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
