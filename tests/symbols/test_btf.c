/* BTF: its format, its check against the kernel, and the members that it names. */
#include "formats/symbols/btf.h"
#include "tests/support/symbols.h"

enum {
	INT = 1,
	ARRAY = 3,
	STRUCT = 4,
	TYPEDEF = 8,
	VARIABLE = 14
};

struct writer {
	struct bytes types, names;
};

static void put_name(struct writer *w, const char *name)
{
	bytes_u32(&w->types, name ? w->names.count : 0);
	if (name)
		bytes_string(&w->names, name);
}

static void put_type(struct writer *w, const char *name, unsigned kind, unsigned count,
		     unsigned size_or_type)
{
	put_name(w, name);
	bytes_u32(&w->types, kind << 24 | count);
	bytes_u32(&w->types, size_or_type);
}

static void put_member(struct writer *w, const char *name, unsigned type, unsigned offset)
{
	put_name(w, name);
	bytes_u32(&w->types, type);
	bytes_u32(&w->types, offset * 8);
}

static void put_types(struct writer *w)
{
	put_type(w, "int", INT, 0, 4); /* 1 */
	bytes_u32(&w->types, 32);
	put_type(w, "raw_spinlock", STRUCT, 1, 4); /* 2 */
	put_member(w, "value", 1, 0);
	put_type(w, "raw_spinlock_t", TYPEDEF, 0, 2); /* 3 */
	put_type(w, "rcu_node", STRUCT, 2, 8);	      /* 4 */
	put_member(w, "level", 1, 0);
	put_member(w, "lock", 3, 4);
	put_type(w, NULL, ARRAY, 0, 0); /* 5 */
	bytes_u32(&w->types, 4);
	bytes_u32(&w->types, 1);
	bytes_u32(&w->types, 4);
	put_type(w, "rcu_state", STRUCT, 1, 64); /* 6 */
	put_member(w, "node", 5, 32);
	put_type(w, "one_node", VARIABLE, 0, 4); /* 7 */
	bytes_u32(&w->types, 1);
	put_type(w, "endless", STRUCT, 2, 8); /* 8: it holds itself twice */
	put_member(w, NULL, 8, 0);
	put_member(w, NULL, 8, 0);
}

static struct bytes small_btf(bool big_endian)
{
	struct writer w = { .types.big_endian = big_endian };
	struct bytes all = { .big_endian = big_endian };

	bytes_u8(&w.names, 0);
	put_types(&w);
	while ((w.types.count + w.names.count) % 8) /* as a scenario rounds sizes */
		bytes_u8(&w.names, 0);
	bytes_u16(&all, 0xeb9f);
	bytes_add(&all, "\1", 2);
	bytes_u32(&all, 24);
	bytes_u32(&all, 0);
	bytes_u32(&all, w.types.count);
	bytes_u32(&all, w.types.count);
	bytes_u32(&all, w.names.count);
	bytes_add(&all, w.types.items, w.types.count);
	bytes_add(&all, w.names.items, w.names.count);
	bytes_fini(&w.types);
	bytes_fini(&w.names);
	return all;
}

/* Gives the kernel's own BTF `extra` bytes more than the file beside the capture. */
static void read_with_btf(struct scenario *s, size_t extra)
{
	struct bytes btf = small_btf(s->layout.big_endian);

	kernel_object(s, "__start_BTF", btf.count + extra);
	kernel_object(s, "__stop_BTF", 64);
	declare_lock_events(s);
	output_of("rm -rf run; mkdir run");
	scenario_save_as(s, "run", "perf.data");
	write_file("run/vmlinux.btf", btf.items, btf.count);
	bytes_fini(&btf);
	assert_string_equal(
		read_symbols("run/perf.data", (struct symbol_options){ .spare_thread = true }), "");
}

static const char *member(struct scenario *s, uint64_t address)
{
	return data_at(kernel_place(scenario_address(s, address)));
}

static void a_lock_inside_a_global_gets_its_path(void **state)
{
	struct scenario *s = *state;
	uint64_t rcu_state = kernel_object(s, "rcu_state", 64),
		 one = kernel_object(s, "one_node", 64);
	uint64_t namesake = kernel_object(s, "rcu_node", 4096),
		 endless = kernel_object(s, "endless", 64);
	uint64_t offset;

	read_with_btf(s, 0);
	assert_string_equal(member(s, rcu_state + 52), "rcu_state+0x34:node[2].lock");
	assert_string_equal(member(s, rcu_state + 48), "rcu_state+0x30");
	assert_string_equal(member(s, one + 4), "one_node+0x4:lock");
	assert_string_equal(member(s, namesake + 4), "rcu_node+0x4");
	assert_string_equal(member(s, endless + 4), "endless+0x4");
	assert_true(symbolizer_member_offset(symbols(), "rcu_node", "lock.value", &offset));
	assert_int_equal(offset, 4);
	assert_false(symbolizer_member_offset(symbols(), "endless", "lock", &offset));
}

static void another_kernels_btf_is_refused(void **state)
{
	uint64_t size;

	read_with_btf(*state, 64);
	assert_false(symbolizer_type_size(symbols(), "rcu_node", &size));
	assert_contains(sources_tried(), "rejected btf run/vmlinux.btf: it is another kernel's");
	assert_refused(run_plockan("report run/perf.data --btf run/vmlinux.btf"),
		       "another kernel's");
}

static void damage_is_refused_or_harmless(UNUSED void **state)
{
	struct bytes bytes = small_btf(false);
	struct type_path path;
	struct error err;
	struct btf *whole = btf_parse(bytes.items, bytes.count, &err);

	assert_non_null(whole);
	btf_free(whole);
	for (size_t size = 0; size < bytes.count; size++)
		assert_null(btf_parse(bytes.items, size, &err));
	for (size_t bit = 0; bit < bytes.count * 8; bit++) {
		bytes.items[bit / 8] ^= 1 << bit % 8;

		struct btf *btf = btf_parse(bytes.items, bytes.count, &err);

		if (btf && type_find(btf_struct(btf, "rcu_state"), 52, GOAL_LOCK, &path))
			assert_string_equal(type_lock_name(path.end), "raw_spinlock");
		btf_free(btf);
		bytes.items[bit / 8] ^= 1 << bit % 8;
	}
	bytes_fini(&bytes);
}

static void real_kernels_give_their_offsets(UNUSED void **state)
{
	static const struct {
		const char *boot;
		uint64_t mmap_lock;
	} kernels[] = { { "x86-7.3-a", 408 },
			{ "x86-7.3-rt", 440 },
			{ "x86-6.1", 112 },
			{ "arm64-6.12", 152 } };
	uint64_t offset;

	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
		read_symbols(shared_path(textf("captures/%s/messaging.data", kernels[i].boot)),
			     (struct symbol_options){ 0 });
		assert_true(symbolizer_member_offset(symbols(), "mm_struct", "mmap_lock", &offset));
		assert_int_equal(offset, kernels[i].mmap_lock);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		layout_tests(a_lock_inside_a_global_gets_its_path),
		scenario_test(another_kernels_btf_is_refused),
		cmocka_unit_test(damage_is_refused_or_harmless),
		cmocka_unit_test(real_kernels_give_their_offsets),
	};

	return cmocka_run_group_tests(tests, NULL, forget_symbols);
}
