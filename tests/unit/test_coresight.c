/* The CoreSight decoder on bytes written out by hand, and on random ones. */
#include "decoders/coresight/frames.h"
#include "decoders/coresight/metadata.h"
#include "decoders/coresight/splice.h"
#include "tests/support/etm.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

#define SYNC "00 00 00 00 00 00 00 00 00 00 00 80 "
#define OLD_SYNC "00 00 00 00 00 80 "

static const struct cs_etm4_registers n1 = {
	0x8880, 0x10, 0x28000ea1, 0x4100f421, 0x20001088, 0, 0
};
static const struct cs_etm4_registers ete = { 0xc1,	  1, 0x2801cea1, 0x4100fff0,
					      0xd0001088, 0, 0x47735a13 };
static const struct cs_etm3_registers etm3 = { 0x1000c000, 0x10, 0x344008f2, 0x410cf250 };
static const struct cs_etm3_registers ptm = { 0x1000c000, 0x10, 0x34c01ac2, 0x411cf312 };

static struct bytes from_hex(const char *text)
{
	struct bytes bytes = { 0 };

	for (char *end; *text; text = end + strspn(end, " "))
		bytes_u8(&bytes, strtoul(text, &end, 16));
	return bytes;
}

static void spell(void *context, UNUSED struct cs_stream *stream, const struct cs_packet *packet)
{
	struct bytes *text = context;

	bytes_printf(text, "%s%s", text->count ? ", " : "", cs_kind_name(packet->kind));
	for (unsigned i = 0; i < packet->branches; i++)
		bytes_printf(text, "%s%c", i ? "" : " ", cs_bit(packet->taken, i) ? 'E' : 'N');
	if (packet->has_address)
		bytes_printf(text, " @%" PRIx64 "%s", packet->address.value,
			     packet->address.thumb ? "t" : "");
	if (packet->has_number)
		bytes_printf(text, " #%" PRIx64, packet->number);
	if (packet->context.has_vmid)
		bytes_printf(text, " vmid %" PRIu32, packet->context.vmid);
	if (packet->context.has_context_id)
		bytes_printf(text, " id %" PRIu32, packet->context.context_id);
}

static const char *take_text(struct bytes *text)
{
	const char *kept = textf("%.*s", (int)text->count, text->count ? (char *)text->items : "");

	bytes_fini(text);
	return kept;
}

/* Feeds a byte at a time. `stream` is left with its counts. */
static const char *decode_bytes(struct cs_unit unit, struct bytes bytes, struct cs_stream *stream)
{
	struct bytes text = { 0 };

	cs_stream_init(stream, &unit, &(struct cs_listener){ .packet = spell, .context = &text });
	for (size_t i = 0; i < bytes.count; i++)
		cs_stream_feed(stream, &bytes.items[i], 1);
	cs_stream_break(stream);
	cs_stream_fini(stream);
	stream->unit = NULL;
	stream->listener.context = NULL;
	bytes_fini(&bytes);
	return take_text(&text);
}

static const char *decode(struct cs_unit unit, const char *hex)
{
	struct cs_stream stream;

	return decode_bytes(unit, from_hex(hex), &stream);
}

static void registers_settle_the_protocol(UNUSED void **state)
{
	struct cs_etm4_registers no_devarch = ete, etm_with_devarch = n1;
	struct cs_unit unit = cs_unit_of_etm4(&ete);

	assert_string_equal(cs_unit_name(&unit).text, "ETE 1.3");
	assert_int_equal(unit.tid_field, CS_TID_IN_CONTEXT_ID);
	no_devarch.architecture = 0;
	assert_int_equal(cs_unit_of_etm4(&no_devarch).protocol, CS_ETE);
	etm_with_devarch.architecture = 0x47724a13;
	unit = cs_unit_of_etm4(&etm_with_devarch);
	assert_string_equal(cs_unit_name(&unit).text, "ETMv4.2");
	assert_int_equal(unit.tid_field, CS_TID_IN_VMID);
	assert_int_equal(cs_unit_of_etm3(&ptm).protocol, CS_PTM);
}

static void addresses_and_timestamps_are_completed_from_earlier_ones(UNUSED void **state)
{
	assert_string_equal(decode(cs_unit_of_etm4(&n1), SYNC
				   "85 00 16 08 08 00 80 ff ff 72 d2 04 00 00  95 81 02 "
				   "9a 01 00 40 00  92  96 03  02 80 80 01  02 05  01 00  02 07"),
			    "a-sync, address-context-64 @ffff800008082c00 vmid 1234, "
			    "address-short @ffff800008080404, address-32 @ffff800000400004, "
			    "address-match @ffff800008082c00, address-short @ffff800008082c06t, "
			    "timestamp #4000, timestamp #4005, trace-info, timestamp #7");
}

static void atoms_are_oldest_first(UNUSED void **state)
{
	assert_string_equal(decode(cs_unit_of_etm4(&n1), SYNC "f6 d9 fc dc d6 f5 c0 e1"),
			    "a-sync, atom-1 N, atom-2 EN, atom-3 NNE, atom-4 NEEE, atom-5 NENEN, "
			    "atom-5 NEEEE, atom-6 EEEE, atom-6 EEEEN");
}

static void a_header_can_be_valid_in_one_protocol_only(UNUSED void **state)
{
	assert_string_equal(decode(cs_unit_of_etm4(&ete), SYNC "0a b4 01 06 31 00 88 07 f7"),
			    "a-sync, transaction-start, source-short E @4, transaction-fail, "
			    "timestamp-marker");
	assert_string_equal(decode(cs_unit_of_etm4(&n1), SYNC "07 0a f7"),
			    "a-sync, exception-return");
}

static void old_protocols_give_context_ids(UNUSED void **state)
{
	assert_string_equal(
		decode(cs_unit_of_etm3(&etm3),
		       OLD_SYNC "08 07 64 00 00 20 00 80 00 c0  84  05  6e 08 65 00 00  42 85 01"),
		"a-sync, i-sync @c0008000 id 25607, atom, branch E @c0008008, "
		"context id 25864, timestamp #85");
	assert_string_equal(
		decode(cs_unit_of_etm3(&ptm),
		       OLD_SYNC "08 01 80 00 00 20 07 64 00 00  8a  05  3c 09"),
		"a-sync, i-sync @8000t id 25607, atom EN, branch E @8004t, vmid vmid 9");
}

static void damage_is_skipped_to_the_next_sync(UNUSED void **state)
{
	struct cs_stream stream;

	assert_string_equal(
		decode_bytes(cs_unit_of_etm4(&n1),
			     from_hex("f7 00 80 " SYNC "f7 08 f7 f7 00 " SYNC "f6 9d 01"), &stream),
		"a-sync, atom-1 E, a-sync, atom-1 N");
	assert_int_equal(stream.skipped[CS_SKIP_UNSYNCED], 3);
	assert_int_equal(stream.skipped[CS_SKIP_DAMAGED], 4);
	assert_int_equal(stream.skipped[CS_SKIP_CUT], 2);
	assert_int_equal(stream.damages, 1);
}

struct two_sources {
	struct cs_unit unit;
	struct cs_stream streams[2];
	struct bytes texts[2];
	struct cs_frame_tally tally;
};

static struct cs_stream *route(void *context, uint8_t id)
{
	return id <= 2 ? &((struct two_sources *)context)->streams[id - 1] : NULL;
}

static void frames_interleave_sources(UNUSED void **state)
{
	struct two_sources two = { .unit = cs_unit_of_etm4(&n1) };
	struct cs_frames *frames = cs_frames_new(route, &two, &two.tally);
	struct bytes bytes = from_hex(
		/* Two bytes with no ID; a sync for 1; a sync and an atom for 2. */
		"aa bb 03 00 00 00 00 00 00 00 00 00 00 00 80 00 "
		"05 00 00 00 00 00 00 00 00 00 00 00 80 f7 03 00 "
		/* For 1, E by a flag, N, and E after a delayed change; 2; a stranger; a barrier. */
		"f6 f6 05 f7 f6 f7 41 11 22 33 01 00 00 00 00 03 "
		"ff ff ff 7f ff ff ff 7f ff ff ff 7f ff ff ff 7f "
		"03 f7 01 00 00 00 00 00 00 00 00 00 00 00 00 00");

	for (size_t i = 0; i < 2; i++)
		cs_stream_init(&two.streams[i], &two.unit,
			       &(struct cs_listener){ .packet = spell, .context = &two.texts[i] });
	cs_frames_feed(frames, bytes.items, bytes.count);
	cs_frames_break(frames);
	assert_string_equal(take_text(&two.texts[0]), "a-sync, atom-1 E, atom-1 N, atom-1 E");
	assert_string_equal(take_text(&two.texts[1]), "a-sync, atom-1 E, atom-1 N, atom-1 E");
	assert_int_equal(two.streams[0].skipped[CS_SKIP_UNSYNCED], 1);
	assert_int_equal(two.tally.no_id, 2);
	assert_int_equal(two.tally.foreign, 3);
	assert_int_equal(two.tally.barriers, 1);
	cs_frames_free(frames);
	bytes_fini(&bytes);
}

static void note_time(void *context, struct cs_stream *stream, const struct cs_packet *packet)
{
	uint64_t *sum = context;

	if (packet->has_context || packet->kind == CS_ASYNC)
		*sum = *sum * 31 + stream->history.timestamp + stream->tally.stamped_branches;
}

/* Mostly headers that exist, so that the stream stays in sync for a while. */
static struct bytes random_trace(uint64_t seed)
{
	static const uint8_t common[] = { 0x02, 0x02, 0x95, 0x9a, 0x9d, 0x06,
					  0x81, 0x0c, 0xb4, 0x10, 0x90 };
	struct bytes trace = { 0 };

	while (trace.count < 300000) {
		uint64_t pick = random_below(&seed, 100);

		if (pick < 3)
			etm_sync(&trace);
		else if (pick < 40)
			bytes_u8(&trace, common[pick % sizeof(common)]);
		else
			bytes_u8(&trace, random_next(&seed) | (pick < 85 ? 0xc0 : 0));
	}
	return trace;
}

static void assert_skim_counts_as_parser(struct cs_unit unit, uint64_t seed)
{
	struct bytes trace = random_trace(seed);
	struct cs_stream streams[2];
	uint64_t sums[2] = { 0 };

	for (int skim = 0; skim < 2; skim++) {
		cs_stream_init(&streams[skim], &unit,
			       &(struct cs_listener){ note_time, NULL, &sums[skim], skim });
		for (size_t at = 0, size; at < trace.count; at += size) {
			size = 1 + random_below(&seed, MIN(trace.count - at, 500));
			cs_stream_feed(&streams[skim], trace.items + at, size);
		}
		cs_stream_break(&streams[skim]);
		assert_int_equal(cs_stream_position(&streams[skim]), trace.count);
		cs_stream_fini(&streams[skim]);
	}
	assert_true(streams[0].tally.packets > 10000 && streams[0].damages > 100);
	assert_memory_equal(&streams[0].tally, &streams[1].tally, sizeof(struct cs_tally));
	assert_int_equal(sums[0], sums[1]);
	bytes_fini(&trace);
}

static void every_byte_is_accounted_for_with_or_without_skimming(UNUSED void **state)
{
	assert_skim_counts_as_parser(cs_unit_of_etm4(&n1), 1);
	assert_skim_counts_as_parser(cs_unit_of_etm4(&ete), 2);
	assert_skim_counts_as_parser(cs_unit_of_etm3(&etm3), 3);
	assert_skim_counts_as_parser(cs_unit_of_etm3(&ptm), 4);
}

struct splicing {
	struct cs_splicer splicer;
	uint64_t first_kept;
};

static void splice(void *context, struct cs_stream *stream, const struct cs_packet *packet)
{
	struct splicing *job = context;

	cs_splicer_feed(&job->splicer, stream->unit, packet,
			stream->tally.packets >= job->first_kept);
}

static const char *decode_from(struct cs_unit unit, uint64_t first_kept, const char *hex)
{
	struct splicing job = { .first_kept = first_kept };
	struct bytes bytes = from_hex(hex), spliced = { 0 };
	struct cs_stream stream;

	cs_stream_init(&stream, &unit, &(struct cs_listener){ .packet = splice, .context = &job });
	cs_stream_feed(&stream, bytes.items, bytes.count);
	bytes_add(&spliced, job.splicer.out.items, job.splicer.out.count);
	cs_splicer_fini(&job.splicer);
	bytes_fini(&bytes);
	return decode_bytes(unit, spliced, &stream);
}

static void a_stretch_is_given_what_it_leaned_on(UNUSED void **state)
{
	assert_string_equal(
		decode_from(cs_unit_of_etm4(&ete), 5,
			    SYNC "01 00  85 00 16 08 08 00 80 ff ff b1 d2 04 00 00  9d 01 00 40 00 "
				 "00 00 00 00 "
				 "02 80 80 01  f7  91  95 02  02 05  a2 03  b1"),
		"a-sync, trace-info, trace-on, context id 1234, atom-1 E, address-64 "
		"@ffff800008082c00, "
		"address-short @ffff800008082c08, timestamp #4005, q #3, address-64 @400004, "
		"source-match E @ffff800008082c08");
	assert_string_equal(decode_from(cs_unit_of_etm3(&ptm), 3,
					OLD_SYNC "08 01 80 00 00 20 07 64 00 00  42 80 01  8a "
						 "08 01 90 00 00 20 07 64 00 00  42 05"),
			    "a-sync, i-sync @9000t id 25607, timestamp #85");
}

static int parse_header(const uint64_t *words, size_t count, struct cs_metadata *metadata,
			struct error *err)
{
	cs_metadata_fini(metadata);
	*metadata = (struct cs_metadata){ 0 };
	return cs_metadata_parse(cursor_over(words, count * sizeof(*words), 0, false), metadata,
				 err);
}

static void headers_of_newer_writers_are_stepped_through(UNUSED void **state)
{
	/* clang-format off */
	const uint64_t words[] = {
		2, UINT64_C(8) << 32 | 3, 0,
		UINT64_C(0x6060606060606060), 0, 2, 1, 2,
		UINT64_C(0x5050505050505050), 5, 10, 0x8880, 0x80000012, 0, 0x4100fff0, 0x1088, 0, 0, 0x47705a13, 1, 99,
		UINT64_C(0x3030303030303030), 9, 4, 0, 0x14, 0, 0x411cf312,
	};
	/* clang-format on */
	struct cs_metadata metadata = { 0 };
	struct error err;

	for (size_t count = 0; count < ARRAY_SIZE(words); count++)
		assert_int_equal(parse_header(words, count, &metadata, &err), -1);
	assert_int_equal(parse_header(words, ARRAY_SIZE(words), &metadata, &err), 0);
	assert_int_equal(metadata.unknown_units, 1);
	assert_int_equal(metadata.cpus.count, 2);
	assert_int_equal(metadata.cpus.items[0].cpu, 5);
	assert_int_equal(metadata.cpus.items[0].unit.trace_id, 0x12);
	assert_true(metadata.cpus.items[0].stamps_virtual_counter);
	assert_int_equal(metadata.cpus.items[1].unit.protocol, CS_PTM);
	assert_int_equal(parse_header((uint64_t[]){ 3, 0, 0 }, 3, &metadata, &err), -1);
	assert_contains(err.message, "its version is 3");
	cs_metadata_fini(&metadata);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(registers_settle_the_protocol),
		cmocka_unit_test(addresses_and_timestamps_are_completed_from_earlier_ones),
		cmocka_unit_test(atoms_are_oldest_first),
		cmocka_unit_test(a_header_can_be_valid_in_one_protocol_only),
		cmocka_unit_test(old_protocols_give_context_ids),
		cmocka_unit_test(damage_is_skipped_to_the_next_sync),
		cmocka_unit_test(frames_interleave_sources),
		cmocka_unit_test(every_byte_is_accounted_for_with_or_without_skimming),
		cmocka_unit_test(a_stretch_is_given_what_it_leaned_on),
		cmocka_unit_test(headers_of_newer_writers_are_stepped_through),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
