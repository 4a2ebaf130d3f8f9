#include <stdio.h>

#include "analyzer/modules/etm/walk.h"
#include "analyzer/render/etm.h"

/* A packet's fields as text; each is empty if the packet lacks it. */
struct words {
	char bytes[3 * CS_PACKET_MAX];
	char branches[CS_PACKET_MAX + 1];
};

struct listing {
	const struct page *page;
	const struct task_filter *filter;
	struct etm_walk walk;
	struct sheet *sheet; /* NULL for text */
	uint64_t packets;
};

static void spell(const struct cs_packet *packet, struct words *words)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < packet->size; i++) {
		words->bytes[3 * i] = digits[packet->bytes[i] >> 4];
		words->bytes[3 * i + 1] = digits[packet->bytes[i] & 15];
		words->bytes[3 * i + 2] = i + 1 < packet->size ? ' ' : '\0';
	}
	for (size_t i = 0; i < packet->branches; i++)
		words->branches[i] = cs_bit(packet->taken, i) ? 'E' : 'N';
	words->branches[packet->branches] = '\0';
}

static uint64_t time_in(const struct etm_track *track, const struct cs_packet *packet)
{
	return packet->kind == CS_TIMESTAMP ? etm_ns(track->walk->sideband, packet->number) : 0;
}

static const struct column columns[] = {
	{ "cpu", NULL },	{ "offset", NULL }, { "tid", NULL },	  { "el", NULL },
	{ "kind", NULL },	{ "bytes", NULL },  { "branches", NULL }, { "address", NULL },
	{ "context_id", NULL }, { "vmid", NULL },   { "value", NULL },	  { "time_ns", NULL },
};

static struct value value_if(bool known, struct value value)
{
	return known ? value : value_null();
}

static void write_row(struct sheet *sheet, const struct etm_track *track,
		      const struct cs_packet *packet, const struct words *words)
{
	const struct cs_context *context = &packet->context;
	uint64_t time_ns = time_in(track, packet);

	sheet_row(
		sheet,
		(struct value[]){
			value_id(track->source->cpu),
			value_count(cs_stream_position(&track->source->stream)),
			value_if(track->owner.doubt == ETM_DOUBT_NONE, value_int(track->owner.tid)),
			value_if(track->level != CS_LEVEL_UNKNOWN, value_int(track->level)),
			value_text(cs_kind_name(packet->kind)), value_text(words->bytes),
			value_if(packet->branches, value_text(words->branches)),
			value_if(packet->has_address, value_address(packet->address.value)),
			value_if(context->has_context_id, value_int(context->context_id)),
			value_if(context->has_vmid, value_int(context->vmid)),
			value_if(packet->has_number, value_address(packet->number)),
			value_if(time_ns, value_timestamp(time_ns)) });
}

/* To the right of a column, as printf would put it, in a fraction of the time. */
static void write_figure(struct out *out, bool known, uint64_t figure, size_t width)
{
	size_t digits = 1;

	for (uint64_t rest = figure; known && rest >= 10; rest /= 10)
		digits++;
	out_spaces(out, elapsed(digits, width));
	if (known)
		out_uint(out, figure);
	else
		out_char(out, '-');
	out_spaces(out, 2);
}

static void write_meaning(struct out *out, const struct etm_track *track,
			  const struct cs_packet *packet, const struct words *words)
{
	const struct cs_context *context = &packet->context;
	uint64_t time_ns = time_in(track, packet);

	if (packet->branches) {
		out_char(out, ' ');
		out_text(out, words->branches);
	}
	if (packet->has_address)
		out_printf(out, " 0x%" PRIx64 "%s", packet->address.value,
			   packet->address.thumb ? " thumb" : "");
	if (packet->has_context && context->level != CS_LEVEL_UNKNOWN)
		out_printf(out, " EL%d", context->level);
	if (context->has_vmid)
		out_printf(out, " vmid %" PRIu32, context->vmid);
	if (context->has_context_id)
		out_printf(out, " context-id %" PRIu32, context->context_id);
	if (packet->has_number)
		out_printf(out, " 0x%" PRIx64, packet->number);
	if (time_ns)
		out_printf(out, " = %s", as_timestamp(time_ns).text);
}

static void write_line(struct out *out, const struct etm_track *track,
		       const struct cs_packet *packet, const struct words *words)
{
	write_figure(out, track->source->cpu >= 0, track->source->cpu, 4);
	write_figure(out, true, cs_stream_position(&track->source->stream), 10);
	write_figure(out, track->owner.doubt == ETM_DOUBT_NONE, track->owner.tid, 7);
	out_text(out, cs_kind_name(packet->kind));
	write_meaning(out, track, packet, words);
	out_text(out, "  [");
	out_text(out, words->bytes);
	out_text(out, "]\n");
}

static void on_packet(void *state, struct etm_track *track, const struct cs_packet *packet)
{
	struct listing *listing = state;
	struct words words;

	listing->packets++;
	if (!task_filter_allows_track(listing->filter, track))
		return;
	spell(packet, &words);
	if (listing->sheet)
		write_row(listing->sheet, track, packet, &words);
	else
		write_line(listing->page->out, track, packet, &words);
	listing->walk.stopped = out_stopped(listing->page->out);
}

int etm_write_packets(const struct page *page, const struct etm_sideband *sideband,
		      const struct task_filter *filter, struct error *err)
{
	struct listing listing = { .page = page, .filter = filter };
	int result;

	if (page->format == FORMAT_TEXT)
		out_paragraph(page->out, STYLE_BOLD, 0, " cpu      offset      tid  packet");
	else
		listing.sheet = page_sheet(page, "packet_list", columns, ARRAY_SIZE(columns));
	etm_walk_init(&listing.walk, sideband,
		      &(struct etm_listener){ .packet = on_packet, .context = &listing });
	result = etm_walk_run(&listing.walk, err);
	etm_count_losses(sideband, listing.walk.decoder);
	etm_walk_fini(&listing.walk);
	if (listing.sheet)
		sheet_end(listing.sheet);
	if (page->format == FORMAT_JSON)
		jw_uint(page->json, "packets", listing.packets);
	return result;
}
