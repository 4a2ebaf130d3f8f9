/* Reads the text of plockan-rules(5). */
#include "analyzer/model/frame_roles.h"
#include "analyzer/naming/rules.h"
#include "formats/base/lines.h"
#include "formats/base/numbers.h"
#include "formats/symbols/demangle.h"

#define HEADER "plockan-rules"
#define BLANKS " \t,"
#define PATTERN_LENGTH_MAX 8

struct parser {
	struct rules *rules;
	bool by_user;
	char *rest;    /* of the line */
	uint32_t lock; /* that the lines are about, or NO_ID */
	struct error *err;
};

/* The next word of the line, or NULL. */
static char *next_word(struct parser *parser)
{
	char *word = parser->rest + strspn(parser->rest, BLANKS);
	char *end = word + strcspn(word, BLANKS);

	parser->rest = *end ? end + 1 : end;
	*end = '\0';
	return *word ? word : NULL;
}

static int expect_end(struct parser *parser)
{
	const char *word = next_word(parser);

	return word ? error_set(parser->err, "'%s' is one word too many", word) : 0;
}

static bool is_joiner(char c)
{
	return c == '<' || c == '|';
}

/* Drops the comment, and the blanks around < and |, so that a pattern is one word. */
static void tidy_line(char *line)
{
	char *to = line;

	for (const char *from = line; *from && *from != '#';) {
		size_t blanks = strspn(from, BLANKS);

		if (!blanks)
			*to++ = *from++;
		else if (!is_joiner(from[blanks]) && !(to > line && is_joiner(to[-1])))
			*to++ = ' ';
		from += blanks;
	}
	*to = '\0';
}

static int parse_header(struct parser *parser, const char *keyword)
{
	const char *word = next_word(parser);
	uint64_t version;

	if (strcmp(keyword, HEADER) != 0 || !word || !parse_unsigned(word, 10, &version) ||
	    !version)
		return error_set(parser->err,
				 "a file of rules starts with '" HEADER
				 " %d'; see plockan-rules(5)",
				 RULES_VERSION);
	if (version > RULES_VERSION)
		return error_set(parser->err,
				 "the rules are of version %s, and this plockan reads up to %d; "
				 "use a newer plockan",
				 word, RULES_VERSION);
	return expect_end(parser);
}

static int parse_lock(struct parser *parser)
{
	const char *name = next_word(parser), *type_name = next_word(parser);
	struct rules *rules = parser->rules;
	struct known_lock_key key = { .type = LOCK_SPINLOCK };
	size_t known = rules->locks.count;

	if (!name || !type_name)
		return error_set(parser->err, "'lock' takes a name and a type, as in 'lock my_lock "
					      "spinlock'");
	while (key.type < LOCK_TYPE_COUNT && strcmp(lock_type_name(key.type), type_name) != 0)
		key.type++;
	if (key.type == LOCK_TYPE_COUNT)
		return error_set(parser->err,
				 "'%s' is no type of lock; use spinlock, rwlock, rwsem, mutex, "
				 "rt-mutex, percpu-rwsem, semaphore or futex",
				 type_name);
	key.name = intern_string(&rules->strings, name);
	parser->lock = table_id(&rules->locks, &key);
	if (parser->lock == known)
		rules->locks.items[known].parent = NO_ID;
	return expect_end(parser);
}

/* The general lock may be described later, or not at all. */
static int parse_kind_of(struct parser *parser)
{
	struct rules *rules = parser->rules;
	struct known_lock_key key = rules_lock(rules, parser->lock)->key;
	const char *name = next_word(parser);
	size_t known = rules->locks.count;

	if (!name || !strcmp(name, RULES_OTHER_LOCK))
		return error_set(parser->err, "'kind-of' takes the name of a lock");
	key.name = intern_string(&rules->strings, name);

	uint32_t id = table_id(&rules->locks, &key);
	struct known_lock *parent = &rules->locks.items[id];
	struct known_lock *lock = &rules->locks.items[parser->lock];

	if (id == known)
		parent->parent = NO_ID;
	if (parent == lock || parent->parent != NO_ID || lock->has_kinds ||
	    (lock->parent != NO_ID && lock->parent != id))
		return error_set(parser->err,
				 "%s cannot be a kind of %s: a lock is a kind of one other at "
				 "most, which is itself a kind of none",
				 lock->key.name, name);
	lock->parent = id;
	parent->has_kinds = true;
	return expect_end(parser);
}

static int parse_members(struct parser *parser)
{
	struct rules *rules = parser->rules;
	const char *word = next_word(parser);

	if (!word)
		return error_set(parser->err, "'member' takes names such as inode.i_lock");
	for (; word; word = next_word(parser)) {
		const char *member = intern_string(&rules->strings, word);

		vec_push(&rules->members.entries, (struct indexed_name){ member, parser->lock });
	}
	return 0;
}

static bool is_function_glob(const char *text)
{
	return *text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
					   "0123456789_$.:*~?")];
}

/* A name copied from a stack may have a suffix, and is kept as stacks are compared: without. */
static int parse_step(struct parser *parser, char *text, struct step *step)
{
	struct rules *rules = parser->rules;
	bool in_user_space = rules_lock(rules, parser->lock)->key.type == LOCK_FUTEX;

	for (const char *name; (name = strsep(&text, "|"));) {
		struct alternative *alternative = pool_alloc(&rules->steps, sizeof(*alternative));
		size_t length = user_function_base_length(name);

		if (!is_function_glob(name))
			return error_set(parser->err,
					 "'%s' is no function's name; give one without an offset "
					 "or brackets on each side of < and |",
					 name);
		if (in_user_space && symbol_is_mangled(name)) {
			name = demangle(&rules->strings, name);
			length = user_function_base_length(name);
		} else if (!in_user_space) {
			name = function_stable_name(name, &length);
		}
		alternative->glob = intern_text(&rules->strings, name, length);
		alternative->next = step->alternatives;
		step->alternatives = alternative;
	}
	return 0;
}

static int parse_pattern(struct parser *parser, char *text, struct pattern pattern)
{
	const struct step **link = &pattern.first;

	for (char *part; (part = strsep(&text, "<"));) {
		struct step *step = pool_alloc(&parser->rules->steps, sizeof(*step));

		if (++pattern.length > PATTERN_LENGTH_MAX)
			return error_set(parser->err, "a pattern has at most %d frames",
					 PATTERN_LENGTH_MAX);
		if (parse_step(parser, part, step))
			return -1;
		*link = step;
		link = &step->caller;
	}
	vec_push(&parser->rules->patterns, pattern);
	return 0;
}

static int parse_version(struct parser *parser, const char *keyword, uint32_t *version)
{
	const char *word = next_word(parser);
	const char *dot = word ? strchr(word, '.') : NULL;

	*version = kernel_version(word);
	if (!*version || !dot || dot[1 + strspn(dot + 1, "0123456789")])
		return error_set(parser->err, "'%s' takes a kernel version such as 6.4", keyword);
	return 0;
}

/* [since VERSION] [before VERSION] in|own|local PATTERN... */
static int parse_patterns(struct parser *parser, const char *keyword)
{
	struct pattern pattern = { .lock = parser->lock,
				   .before = UINT32_MAX,
				   .by_user = parser->by_user };
	char *word;

	while (!strcmp(keyword, "since") || !strcmp(keyword, "before")) {
		if (parse_version(parser, keyword,
				  *keyword == 's' ? &pattern.since : &pattern.before))
			return -1;
		keyword = next_word(parser);
		if (!keyword)
			return error_set(parser->err,
					 "'in', 'own' or 'local' must follow the version");
	}
	if (!strcmp(keyword, "own"))
		pattern.instance = INSTANCE_OWN;
	else if (!strcmp(keyword, "local"))
		pattern.instance = INSTANCE_LOCAL;
	else if (strcmp(keyword, "in") != 0)
		return error_set(
			parser->err,
			"'%s' is no keyword; use lock, in, own, local, since, before, "
			"member, kind-of, global, percpu, role, wrapper, parking or interpreter",
			keyword);
	if (!(word = next_word(parser)))
		return error_set(parser->err, "'%s' takes the names of functions", keyword);
	for (; word; word = next_word(parser))
		if (parse_pattern(parser, word, pattern))
			return -1;
	return 0;
}

/* role ROLE FUNCTION..., or wrapper|parking|interpreter FUNCTION... */
static int parse_uses(struct parser *parser, const char *keyword, enum frame_use_kind kind)
{
	struct rules *rules = parser->rules;
	struct frame_use use = { .kind = kind, .by_user = parser->by_user };
	const char *word;

	if (kind == USE_ROLE && !(use.role = futex_role_named(next_word(parser))))
		return error_set(parser->err, "'role' takes one of " FUTEX_ROLE_WORDS
					      ", and then the names of functions");
	if (!(word = next_word(parser)))
		return error_set(parser->err, "'%s' takes the names of functions", keyword);
	for (; word; word = next_word(parser)) {
		if (!is_function_glob(word))
			return error_set(parser->err,
					 "'%s' is no function's name; give one without arguments, "
					 "and ? for any other character",
					 word);
		if (!strchr(word, '*'))
			word = demangle(&rules->strings, word);
		vec_push(&rules->user_patterns.all,
			 (struct user_pattern){ intern_string(&rules->strings, word), use });
	}
	return 0;
}

static int parse_line(struct parser *parser, const char *keyword)
{
	static const char *const uses[] = { [USE_WRAPPER] = "wrapper",
					    [USE_PARKING] = "parking",
					    [USE_ROLE] = "role",
					    [USE_INTERPRETER] = "interpreter" };

	for (enum frame_use_kind kind = USE_WRAPPER; kind < ARRAY_SIZE(uses); kind++)
		if (!strcmp(keyword, uses[kind]))
			return parse_uses(parser, keyword, kind);
	/* Files can be joined with cat. */
	if (!strcmp(keyword, HEADER)) {
		parser->lock = NO_ID;
		return parse_header(parser, keyword);
	}
	if (!strcmp(keyword, "lock"))
		return parse_lock(parser);
	if (parser->lock == NO_ID)
		return error_set(parser->err, "a line 'lock NAME TYPE' must come before '%s'",
				 keyword);
	if (!strcmp(keyword, "kind-of"))
		return parse_kind_of(parser);
	if (!strcmp(keyword, "global") || !strcmp(keyword, "percpu")) {
		struct known_lock *lock = &parser->rules->locks.items[parser->lock];

		*(!strcmp(keyword, "global") ? &lock->is_global : &lock->is_percpu) = true;
		return expect_end(parser);
	}
	if (!strcmp(keyword, "member"))
		return parse_members(parser);
	return parse_patterns(parser, keyword);
}

int rules_parse(struct rules *rules, char *text, size_t size, bool by_user, struct error *err)
{
	struct parser parser = { .rules = rules, .by_user = by_user, .lock = NO_ID, .err = err };
	bool has_header = false;
	struct lines lines;

	if (memchr(text, '\0', size))
		return error_set(err, "not a text file; see plockan-rules(5)");
	lines_init(&lines, text, size);
	while ((parser.rest = lines_next(&lines, NULL))) {
		const char *keyword;

		tidy_line(parser.rest);
		keyword = next_word(&parser);
		if (!keyword)
			continue;
		if (has_header ? parse_line(&parser, keyword) : parse_header(&parser, keyword))
			return error_context(err, "line %zu", lines.number);
		has_header = true;
	}
	return has_header ? 0 : error_set(err, "it has no rules; see plockan-rules(5)");
}
