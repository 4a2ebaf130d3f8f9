#include "analyzer/cli/options.h"

#include "formats/base/vec.h"

struct parser {
	const struct option_group *groups;
	char **argv;
	char *settings;
	struct parsed_arguments *parsed;
	struct pool *pool;
	VEC(struct option_use) uses;
};

struct match {
	const struct cli_option *option;
	void *field;
	const char **echo; /* or NULL */
};

/* By letter if there is one, else by the first `length` bytes of `name`. */
static struct match find_option(const struct parser *p, char letter, const char *name,
				size_t length)
{
	for (const struct option_group *group = p->groups; group && group->options; group++) {
		for (const struct cli_option *o = group->options; o->name; o++) {
			if (letter ? o->letter == letter
				   : strlen(o->name) == length && !strncmp(o->name, name, length))
				return (struct match){
					o, p->settings + group->offset + o->offset,
					group->echo ? (void *)(p->settings + group->echo - 1) : NULL
				};
		}
	}
	return (struct match){ 0 };
}

static int refuse_second_value(const struct parser *p, const struct option_use *use,
			       struct error *err)
{
	const struct cli_option *option = use->option;

	if (!use->text || option->repeats || option->set == option_list ||
	    option->set == option_strings)
		return 0;
	vec_each(earlier, &p->uses)
		if (earlier->option == option && strcmp(earlier->text, use->text) != 0)
			return error_set(err, "--%s is given twice, as '%s' and as '%s'",
					 option->name, earlier->text, use->text);
	return 0;
}

static void echo_use(const char **echo, const struct option_use *use)
{
	const char *quote = use->text && strchr(use->text, ' ') ? "'" : "";
	char *text = xasprintf("%s%s--%s%s%s%s%s", *echo ? *echo : "", *echo ? " " : "",
			       use->option->name, use->text ? " " : "", quote,
			       use->text ? use->text : "", quote);

	*echo = pool_copy(use->pool, text, strlen(text));
	free(text);
}

/* `attached` is the value if it was part of the option's own argument. */
static int apply(struct parser *p, struct match match, const char *attached, struct error *err)
{
	const struct cli_option *option = match.option;
	struct option_use use = { option, attached, p->parsed->operands.count, p->pool };

	if (!option->value && attached)
		return error_set(err, "--%s takes no value", option->name);
	if (option->value && !attached) {
		if (!*p->argv)
			return error_set(err, "--%s needs a value, %s", option->name,
					 option->value);
		use.text = *p->argv++;
	}
	if (refuse_second_value(p, &use, err))
		return -1;
	vec_push(&p->uses, use);
	if (match.echo)
		echo_use(match.echo, &use);
	if (option->set(match.field, &use, err))
		return error_context(err, "--%s", option->name);
	return 0;
}

static int refuse_unknown(const struct parser *p, const char *name, size_t length,
			  struct error *err)
{
	for (const struct option_group *group = p->groups; group && group->options; group++)
		for (const struct cli_option *o = group->options; o->name; o++)
			if (length > 1 && !strncmp(o->name, name, MIN(length, strlen(o->name))))
				return error_set(err, "unknown option --%.*s (did you mean --%s?)",
						 (int)length, name, o->name);
	return error_set(err, "unknown option --%.*s; see --help", (int)length, name);
}

static int parse_long(struct parser *p, const char *name, struct error *err)
{
	size_t length = strcspn(name, "=");
	struct match match = find_option(p, 0, name, length);

	if (match.option)
		return apply(p, match, name[length] ? name + length + 1 : NULL, err);
	if (strcmp(name, "help") != 0)
		return refuse_unknown(p, name, length, err);
	p->parsed->help = true;
	return 0;
}

static int parse_letters(struct parser *p, const char *letters, struct error *err)
{
	for (; *letters; letters++) {
		struct match match = find_option(p, *letters, "", 0);

		if (!match.option && *letters == 'h')
			p->parsed->help = true;
		else if (!match.option)
			return error_set(err, "unknown option -%c; see --help", *letters);
		else if (match.option->value)
			return apply(p, match, letters[1] ? letters + 1 : NULL, err);
		else if (apply(p, match, NULL, err))
			return -1;
	}
	return 0;
}

int options_parse(const struct option_group *groups, bool operand_ends_options, char **argv,
		  void *settings, struct parsed_arguments *parsed, struct pool *pool,
		  struct error *err)
{
	struct parser p = { groups, argv, settings, parsed, pool, { 0 } };
	bool only_operands = false;
	int result = 0;

	*parsed = (struct parsed_arguments){ 0 };
	while (*p.argv && !result && !parsed->help) {
		const char *argument = *p.argv++;

		if (only_operands || argument[0] != '-' || !argument[1]) {
			string_list_add(&parsed->operands, argument, pool);
			only_operands |= operand_ends_options;
		} else if (!strcmp(argument, "--")) {
			only_operands = true;
		} else if (argument[1] == '-') {
			result = parse_long(&p, argument + 2, err);
		} else {
			result = parse_letters(&p, argument + 1, err);
		}
	}
	vec_fini(&p.uses);
	return result;
}
