/* Symbols become qualified names that are the same in every build. */
#include "config.h"
#include "formats/symbols/demangle.h"
#include "tests/support/test.h"

static void expect_name(const char *symbol, const char *name)
{
	struct interner strings = { 0 };

	assert_string_equal(demangle(&strings, symbol), name);
	interner_fini(&strings);
}

static void arguments_and_hashes_are_dropped(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "_ZN4shop6Ledger4postEi", "shop::Ledger::post" },
		{ "_ZN4shop6Ledger4postEi.cold", "shop::Ledger::post" },
		{ "_ZN4shop5QueueISt6vectorIiSaIiEEE3popEv", "shop::Queue::pop" },
		{ "_ZNSt5mutex4lockEv@@GLIBCXX_3.4", "std::mutex::lock" },
		{ "_ZN12_GLOBAL__N_14workB5cxx11Ev", "(anonymous namespace)::work" },
		{ "_ZZNK1A3getEiENKUllE_clEl", "A::get::{lambda#1}::operator()" },
		{ "_ZN1AIiElsIlEEvT_", "A::operator<<" },
		{ "_ZN1AIiEptEv", "A::operator->" },
		{ "_ZN5table6insert17h5cb7978d037b17d1E", "table::insert" },
		{ "_ZN5table5TABLE17h0123456789abcdefE.llvm.42", "table::TABLE" },
		{ "_ZN47_$LT$db..Pool$LT$T$GT$$u20$as$u20$ops..Drop$GT$4drop17h0123456789abcdefE",
		  "db::Pool::drop" },
		{ "_RNvCs1234_5table6insert", "table::insert" },
		{ "_RINvCs1234_5table6insertmE", "table::insert" },
		{ "_RNvMCs1234_2dbINtCs1234_2db4PoolmE3get", "db::Pool::get" },
	};

	if (!HAVE_LIBIBERTY)
		skip_because("built without libiberty");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_name(cases[i][0], cases[i][1]);
}

static void other_names_stay_as_they_are(UNUSED void **state)
{
	static const char *const names[] = { "",
					     "main",
					     "_Z",
					     "_Rubbish",
					     "_ZN4shop",
					     "main.(*T).run",
					     "StubRoutines (1)",
					     "JS:*f /a.js:1:2",
					     "LazyCompile:~f a.js(1)" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		expect_name(names[i], names[i]);
	expect_name("byte[] shop.Ledger.post(int, java.lang.String)", "shop.Ledger.post");
}

/* Each template argument is a pair of the one before, so the name doubles 30 times. */
static void symbol_that_stands_for_gigabytes_stays_mangled(UNUSED void **state)
{
	const char *symbol = "_Z1fI1PIiiE";

	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTU"; *digit; digit++)
		symbol = textf("%sS0_IS%c_S%c_E", symbol, *digit, *digit);
	symbol = textf("%sEvv", symbol);
	expect_name(symbol, symbol);
}

static void unbalanced_brackets_do_no_harm(UNUSED void **state)
{
	static const char *const names[] = { "<", "<(", "<a as", "a(", "<a->", "operator<", "<>" };
	struct interner strings = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_in_range(strlen(name_without_arguments(&strings, names[i])), 1,
				strlen(names[i]));
	interner_fini(&strings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arguments_and_hashes_are_dropped),
		cmocka_unit_test(other_names_stay_as_they_are),
		cmocka_unit_test(symbol_that_stands_for_gigabytes_stays_mangled),
		cmocka_unit_test(unbalanced_brackets_do_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
