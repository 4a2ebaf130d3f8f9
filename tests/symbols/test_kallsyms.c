/* The text of kallsyms, and which of several names an address gets. */
#include "formats/symbols/kallsyms.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

static struct symtab table;

static int forget_table(UNUSED void **state)
{
	symtab_fini(&table);
	return 0;
}

/* Returns the error, or "". */
static const char *parse(const char *text)
{
	struct error err;

	symtab_fini(&table);
	return kallsyms_parse(&table, xstrdup(text), strlen(text), &err) ? textf("%s", err.message)
									 : "";
}

static const char *name_below(uint64_t address)
{
	const struct symbol *next, *symbol = symtab_below(&table, address, &next);

	if (symbol && symbol->module)
		return textf("%s[%s]", symbol->name, table.modules.items[symbol->module - 1]);
	return symbol ? symbol->name : "?";
}

static void every_spelling_of_a_list_reads_the_same(UNUSED void **state)
{
	static const char *const spellings[] = {
		"ffffffff8100abcd T first\nffffffffc0001000 t second\t[ext4]\n",
		"ffffffffc0001000 t second\t[ext4]\nffffffff8100abcd T first",
		"\357\273\277FFFFFFFF8100ABCD T first\r\n\r\nFFFFFFFFC0001000 t second [ext4]\r\n",
		"  ffffffff8100abcd\tT\tfirst  \rffffffffc0001000  t  second    [ext4]",
		("# from nm\n      U missing\nffffffff8100abcd T first\nffffffff8100abce t $x\n"
		 "ffffffff8100abcf t .L12\nffffffffc0001000 t second\t[ext4]\n"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		assert_string_equal(parse(spellings[i]), "");
		assert_string_equal(name_below(0xffffffff8100abcc), "?");
		assert_string_equal(name_below(0xffffffff8100abcd), "first");
		assert_string_equal(name_below(0xffffffffc0000fff), "first");
		assert_string_equal(name_below(0xffffffffc0001000), "second[ext4]");
	}
}

static void only_hex_digits_make_an_address(UNUSED void **state)
{
	for (int byte = '!'; byte < 256; byte++) {
		char line[] = "0123456789abcdef T name";
		size_t place = 1 + byte % 15;

		line[place] = (char)byte;
		if (!strchr("0123456789abcdefABCDEF", byte)) {
			assert_contains(parse(line), "line 1: not");
			continue;
		}
		assert_string_equal(parse(line), "");
		assert_int_equal(table.symbols.items[0].address, strtoull(line, NULL, 16));
	}
}

static void a_list_that_cannot_be_trusted_is_refused(UNUSED void **state)
{
	assert_contains(parse(""), "empty");
	assert_contains(parse("0000000000000000 T _text\n0000000000000000 t second\n"), "all zero");
	assert_contains(parse("          (null) T _text\n"), "all zero");
	assert_contains(parse("0000000000031980 A runqueues\n0000000000000000 T _text\n"),
			"all zero");
	assert_contains(parse("c1000000 T first\n\nc10000"), "line 3");
	assert_contains(parse("c1000000 T first\nc1000010 T\n"), "line 2");
	assert_contains(parse("c1000000 T [ext4]\n"), "line 1");
	assert_contains(parse("1ffffffff81000000 T first\n"), "line 1");
}

static void an_alias_is_the_name_that_a_programmer_uses(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "T _raw_spin_lock", "T __lock_text_start" },
		{ "t rest_init", "T __cpuidle_text_end" },
		{ "t startup_64", "T _text" },
		{ "T __x64_sys_getpid", "T __ia32_sys_getpid" },
		{ "T memcpy", "T __pi_memcpy" },
		{ "t virtblk_fini", "t cleanup_module" },
		{ "b zone_lock", "b __key.2" },
		{ "b zone_lock", "b af_family_keys" },
		{ "d __already_done.6", "D __start_once" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		for (size_t first = 0; first < 2; first++) {
			parse(textf("10 T other\n20 %s\n20 %s\n", cases[i][first],
				    cases[i][!first]));
			assert_string_equal(name_below(0x28), cases[i][0] + 2);
		}
}

static void a_function_named_like_a_marker_is_not_one(UNUSED void **state)
{
	parse("10 T __traceiter_contention_end\n20 T __stop_tty\n30 T __sched_text_end\n40 D "
	      "__stop_BTF");
	assert_false(symbol_is_marker(symtab_find(&table, "__traceiter_contention_end")));
	assert_false(symbol_is_marker(symtab_find(&table, "__stop_tty")));
	assert_true(symbol_is_marker(symtab_find(&table, "__sched_text_end")));
	assert_true(symbol_is_marker(symtab_find(&table, "__stop_BTF")));
}

static void a_name_with_two_addresses_is_not_found(UNUSED void **state)
{
	parse("10 T once\n20 b lock\n30 b lock\n40 t once\t[ext4]\n");
	assert_int_equal(symtab_find(&table, "once")->address, 0x10);
	assert_null(symtab_find(&table, "lock"));
}

static void a_list_in_any_order_is_sorted(UNUSED void **state)
{
	for (uint64_t count = 1, seed = 0; count < 70; count++) {
		const char *text = "";
		uint64_t sum = 0;

		for (uint64_t i = 0; i < count; i++) {
			uint64_t address =
				1 + (random_below(&seed, 3) ? i : random_below(&seed, count));

			text = textf("%s%" PRIx64 " T f%" PRIu64 "\n", text, address, i);
			sum += address * i;
		}
		assert_string_equal(parse(text), "");
		assert_int_equal(table.symbols.count, count);
		vec_each(symbol, &table.symbols) {
			assert_true(symbol == table.symbols.items ||
				    symbol[-1].address <= symbol->address);
			sum -= symbol->address * strtoull(symbol->name + 1, NULL, 10);
		}
		assert_int_equal(sum, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_of_a_list_reads_the_same),
		cmocka_unit_test(a_list_in_any_order_is_sorted),
		cmocka_unit_test(only_hex_digits_make_an_address),
		cmocka_unit_test(a_list_that_cannot_be_trusted_is_refused),
		cmocka_unit_test(an_alias_is_the_name_that_a_programmer_uses),
		cmocka_unit_test(a_function_named_like_a_marker_is_not_one),
		cmocka_unit_test(a_name_with_two_addresses_is_not_found),
	};

	return cmocka_run_group_tests(tests, NULL, forget_table);
}
