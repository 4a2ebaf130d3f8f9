/* Loading files that are compressed, too large, cut short or in UTF-16. */
#include "config.h"
#include "formats/base/load.h"
#include "tests/support/test.h"

#define LINES 60000

struct packer {
	const char *program;
	bool built_in;
};

static struct error err;

/* Leaves text in `plain`, and the same in `packed`, as two frames. Returns the text. */
static struct bytes pack_in_two(const struct packer *packer)
{
	struct bytes text = { 0 };

	needs_program(packer->program);
	for (unsigned i = 0; i < LINES; i++)
		bytes_printf(&text, "%u\n", i * 2654435761U);
	write_file("plain", text.items, text.count);
	assert_status(run_shell("{ head -n 7 plain | %s -1; tail -n +8 plain | %s -1; } >packed",
				packer->program, packer->program),
		      0);
	return text;
}

static void assert_fails(const char *path, size_t most, const char *part)
{
	struct loaded_file file;

	assert_int_equal(load_file(path, most, &file, &err), -1);
	assert_null(file.bytes);
	assert_contains(err.message, path);
	assert_contains(err.message, part);
}

static void assert_loads(const char *path, struct bytes expected)
{
	struct loaded_file file;

	assert_int_equal(load_file(path, expected.count, &file, &err), 0);
	assert_int_equal(file.size, expected.count);
	assert_memory_equal(file.bytes, expected.items, file.size);
	assert_int_equal(file.bytes[file.size], 0);
	free(file.bytes);
	assert_fails(path, expected.count - 1, "larger than the limit");
}

static void assert_damage_is_seen(const char *path)
{
	struct bytes packed = read_file(path);

	write_file("cut", packed.items, packed.count - 5);
	assert_fails("cut", SIZE_MAX, "ends early");
	packed.items[packed.count / 2] ^= 0x55;
	write_file("changed", packed.items, packed.count);
	assert_fails("changed", SIZE_MAX, "data is damaged");
	bytes_fini(&packed);
}

static void packed_file_loads_whole_or_not_at_all(void **state)
{
	const struct packer *packer = *state;
	struct bytes text = pack_in_two(packer);

	assert_loads("plain", text);
	if (packer->built_in) {
		assert_loads("packed", text);
		assert_damage_is_seen("packed");

		/* From a file, zstd states the size in its frame. */
		assert_status(run_shell("%s -1 -c plain >sized", packer->program), 0);
		assert_loads("sized", text);
		assert_damage_is_seen("sized");
	} else {
		assert_fails("packed", SIZE_MAX, textf("`%s -d`", packer->program));
	}
	bytes_fini(&text);
}

static void assert_text(const char *bytes, size_t size, const char *expected)
{
	struct loaded_file file;

	write_file("text", bytes, size);
	assert_int_equal(load_text("text", 100, &file, &err), 0);
	assert_string_equal(file.bytes, expected);
	assert_int_equal(file.size, strlen(expected));
	free(file.bytes);
}

static void utf16_becomes_utf8(UNUSED void **state)
{
	assert_text("", 0, "");
	assert_text("\xff\xfe", 2, "");
	assert_text("\xff\xfez\0\xe5\0\x3d\xd8\x12\xdd", 10, "z\xc3\xa5\xf0\x9f\x94\x92");
	assert_text("\xfe\xff\0z\x20\xac", 6, "z\xe2\x82\xac");
	write_file("text", "\xfe\xff\0z\xd8\x3d", 6);
	assert_int_equal(load_text("text", 100, &(struct loaded_file){ 0 }, &err), -1);
	assert_string_equal(err.message, "text: offset 0x4: this is not valid UTF-16");
}

int main(void)
{
	static struct packer zstd = { "zstd", true }, gzip = { "gzip", HAVE_ZLIB },
			     xz = { "xz", HAVE_LZMA };
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(packed_file_loads_whole_or_not_at_all, &zstd),
		cmocka_unit_test_prestate(packed_file_loads_whole_or_not_at_all, &gzip),
		cmocka_unit_test_prestate(packed_file_loads_whole_or_not_at_all, &xz),
		cmocka_unit_test(utf16_becomes_utf8),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
