#include "analyzer/symbols/pack.h"

#include <zstd.h>

#define SIGNATURE "plockan"
#define HEADER_BYTES (sizeof(SIGNATURE) + sizeof(uint32_t))
#define BODY_MAX_BYTES (UINT32_C(1) << 30)
#define COMPRESSION_LEVEL 9
#define FLAG_HAS_KERNEL 1

void pack_fini(struct pack *pack)
{
	vec_fini(&pack->sources);
	vec_fini(&pack->warnings);
	vec_fini(&pack->files);
	free(pack->body);
	*pack = (struct pack){ 0 };
}

static void put_u32(struct out *out, uint32_t value)
{
	for (unsigned shift = 0; shift < 32; shift += 8)
		out_char(out, (char)(value >> shift));
}

static void put_u64(struct out *out, uint64_t value)
{
	put_u32(out, value);
	put_u32(out, value >> 32);
}

/* A string is a byte that says whether there is one, and then its text and a NUL. */
static void put_string(struct out *out, const char *text)
{
	out_char(out, text ? 1 : 0);
	if (text)
		out_write(out, text, strlen(text) + 1);
}

static void put_answer(struct out *out, const struct answers *answers, const struct answer *answer)
{
	put_u32(out, answer->key.kind);
	put_string(out, answers_subject_text(answers, answer->key.subject));
	put_u64(out, answer->key.number);
	put_u32(out, answer->count);
	for (const struct fact *fact = answer->facts; fact < answer->facts + answer->count;
	     fact++) {
		put_string(out, fact->name);
		put_string(out, fact->detail);
		put_string(out, fact->module);
		put_u64(out, fact->offset);
		put_u64(out, fact->size);
		put_u32(out, fact->line);
	}
}

static void put_body(struct out *out, const struct pack *pack, const struct answers *answers)
{
	size_t known = 0;

	put_u32(out, pack->has_kernel ? FLAG_HAS_KERNEL : 0);
	put_u32(out, pack->sources.count);
	vec_each(source, &pack->sources) {
		put_string(out, source->kind);
		put_string(out, source->path);
		put_string(out, source->reason);
		put_u32(out, source->taken);
	}
	put_u32(out, pack->warnings.count);
	vec_each(warning, &pack->warnings)
		put_string(out, *warning);
	vec_each(answer, &answers->all)
		known += answer->count > 0;
	put_u32(out, known);
	vec_each(answer, &answers->all)
		if (answer->count)
			put_answer(out, answers, answer);
	put_u32(out, pack->files.count);
	vec_each(file, &pack->files) {
		put_string(out, answers_subject_text(answers, file->subject));
		put_u64(out, file->bytes.left);
		out_write(out, file->bytes.at, file->bytes.left);
	}
}

static int put_frame(struct out *out, const char *body, size_t size, struct error *err)
{
	size_t room = ZSTD_compressBound(size);
	char *packed = xmalloc(room);
	ZSTD_CCtx *zstd = ZSTD_createCCtx();

	if (!zstd)
		out_of_memory();
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	size = ZSTD_compress2(zstd, packed, room, body, size);
	if (!ZSTD_isError(size)) {
		put_u32(out, PERF_ATTACHMENT_MAGIC);
		put_u32(out, HEADER_BYTES + size);
		out_write(out, SIGNATURE, sizeof(SIGNATURE));
		put_u32(out, PACK_VERSION);
		out_write(out, packed, size);
	}
	ZSTD_freeCCtx(zstd);
	free(packed);
	return ZSTD_isError(size) ? error_set(err, "zstd: %s", ZSTD_getErrorName(size)) : 0;
}

int pack_write(const struct pack *pack, const struct answers *answers, struct out *out,
	       struct error *err)
{
	struct out *memory = out_open_memory();
	size_t size;

	put_body(memory, pack, answers);

	char *body = out_take(memory, &size);
	int result =
		size > BODY_MAX_BYTES
			? error_set(err, "the symbols take more than the 1 GB that a pack holds")
			: put_frame(out, body, size, err);

	free(body);
	return result;
}

struct parser {
	struct cursor body;
	struct pack *pack;
	struct answers *answers;
	struct error *err;
};

static int get_optional(struct parser *p, const char **text)
{
	uint8_t present;

	*text = NULL;
	if (cursor_u8(&p->body, &present, p->err) ||
	    (present && cursor_string(&p->body, text, p->err)))
		return -1;
	*text = intern_string(&p->answers->strings, *text);
	return 0;
}

static int get_string(struct parser *p, const char **text)
{
	if (get_optional(p, text))
		return -1;
	return *text ? 0 : cursor_fail(&p->body, p->err, "a name is missing");
}

static int get_source(struct parser *p)
{
	struct symbol_source source;
	uint32_t taken;

	if (get_string(p, &source.kind) || get_string(p, &source.path) ||
	    get_string(p, &source.reason) || cursor_u32(&p->body, &taken, p->err))
		return -1;
	source.taken = taken;
	vec_push(&p->pack->sources, source);
	return 0;
}

static int get_warning(struct parser *p)
{
	return get_string(p, vec_add(&p->pack->warnings));
}

static int get_fact(struct parser *p, uint32_t kind, struct fact *fact)
{
	bool has_name = kind != ASK_ADDRESS && kind != ASK_MEMBER_OFFSET && kind != ASK_TYPE_SIZE &&
			kind != ASK_USER_RULES && kind != ASK_USER_CALLEE;

	if ((has_name ? get_string : get_optional)(p, &fact->name) ||
	    get_optional(p, &fact->detail) || get_optional(p, &fact->module) ||
	    cursor_u64(&p->body, &fact->offset, p->err) ||
	    cursor_u64(&p->body, &fact->size, p->err))
		return -1;
	return cursor_u32(&p->body, &fact->line, p->err);
}

static int get_answer(struct parser *p)
{
	struct fact facts[FACTS_MAX];
	struct question question;
	const char *subject;
	uint32_t count;

	if (cursor_u32(&p->body, &question.kind, p->err) || get_optional(p, &subject) ||
	    cursor_u64(&p->body, &question.number, p->err) || cursor_u32(&p->body, &count, p->err))
		return -1;
	if (!question.kind || question.kind >= ASK_KINDS || count > FACTS_MAX)
		return cursor_fail(&p->body, p->err,
				   "an answer of kind %" PRIu32 " has %" PRIu32 " facts",
				   question.kind, count);
	for (uint32_t i = 0; i < count; i++)
		if (get_fact(p, question.kind, &facts[i]))
			return -1;
	question.subject = subject ? answers_subject(p->answers, subject) : NO_ID;
	answers_keep(p->answers, &question, facts, count);
	return 0;
}

static int get_file(struct parser *p)
{
	struct packed_file *file = vec_add(&p->pack->files);
	const char *subject;
	uint64_t size;

	if (get_string(p, &subject) || cursor_u64(&p->body, &size, p->err))
		return -1;
	file->subject = answers_subject(p->answers, subject);
	return cursor_slice(&p->body, size, &file->bytes, p->err);
}

static int get_list(struct parser *p, int (*get_item)(struct parser *))
{
	uint32_t count;

	if (cursor_u32(&p->body, &count, p->err))
		return -1;
	while (count--)
		if (get_item(p))
			return -1;
	return 0;
}

static int get_body(struct parser *p)
{
	uint32_t flags;

	if (cursor_u32(&p->body, &flags, p->err) || get_list(p, get_source) ||
	    get_list(p, get_warning) || get_list(p, get_answer) || get_list(p, get_file))
		return -1;
	p->pack->has_kernel = flags & FLAG_HAS_KERNEL;
	return cursor_left(&p->body) ? cursor_fail(&p->body, p->err, "bytes follow the end") : 0;
}

static int unpack_body(struct parser *p, const uint8_t *packed, size_t packed_size)
{
	unsigned long long size = ZSTD_getFrameContentSize(packed, packed_size);

	if (size > BODY_MAX_BYTES)
		return error_set(p->err, "they are not a zstd frame of a possible size");
	p->pack->body = xmalloc(size);

	size_t got = ZSTD_decompress(p->pack->body, size, packed, packed_size);

	if (ZSTD_isError(got))
		return error_set(p->err, "%s", ZSTD_getErrorName(got));
	p->body = cursor_over(p->pack->body, got, 0, HOST_IS_BIG_ENDIAN);
	return 0;
}

int pack_read(struct pack *pack, struct answers *answers, const void *payload, size_t size,
	      struct error *err)
{
	struct parser parser = { .pack = pack, .answers = answers, .err = err };
	const uint8_t *bytes = payload;

	if (size < HEADER_BYTES || memcmp(bytes, SIGNATURE, sizeof(SIGNATURE)) != 0)
		return error_set(err, "the pack's header is damaged (copy it again)");

	uint32_t version = load_u32(bytes + sizeof(SIGNATURE), HOST_IS_BIG_ENDIAN);

	pack->version = version;
	if (!version || version > PACK_VERSION)
		return error_set(err,
				 "a pack of version %" PRIu32 ", and this plockan reads up to %d "
				 "(use a newer one, or take out the capture with zstd -d)",
				 version, PACK_VERSION);
	if (unpack_body(&parser, bytes + HEADER_BYTES, size - HEADER_BYTES) || get_body(&parser))
		return error_context(err, "the pack's symbols are damaged (copy it again, or take "
					  "out the capture with zstd -d)");
	return 0;
}
