/* `plockan completion`: a script for bash or zsh, made from the option tables. */
#include <string.h>

#include "analyzer/cli/command.h"
#include "analyzer/cli/commands/common.h"
#include "analyzer/cli/registry.h"

static bool takes(const struct cli_option *option, const char *placeholder)
{
	return option->value && !strcmp(option->value, placeholder);
}

static bool takes_path(const struct cli_option *option)
{
	return takes(option, "FILE") || takes(option, "CAPTURE") || takes(option, "DIR");
}

static void write_choices(const struct cli_option *option, struct out *out)
{
	for (size_t i = 0; option->choices[i]; i++)
		out_printf(out, "%s%s", i ? " " : "", option->choices[i]);
}

static void each_option(const struct command *command, struct out *out,
			void (*write)(const struct cli_option *option, struct out *out))
{
	for (const struct option_group *group = command->groups; group && group->options; group++)
		for (const struct cli_option *option = group->options; option->name; option++)
			write(option, out);
}

static void bash_value(const struct cli_option *option, struct out *out)
{
	if (!option->value)
		return;
	out_text(out, "\t\t");
	if (option->letter)
		out_printf(out, "-%c | ", option->letter);
	out_printf(out, "--%s) ", option->name);
	if (option->choices) {
		out_text(out, "_plockan_choose '");
		write_choices(option, out);
		out_text(out, "'; ");
	} else if (!takes_path(option)) {
		out_text(out, "compopt +o default 2>/dev/null; ");
	}
	out_text(out, "return 0 ;;\n");
}

static void bash_name(const struct cli_option *option, struct out *out)
{
	out_printf(out, " --%s", option->name);
}

/* Where nothing is offered, `complete -o default` offers files. */
static void write_bash(struct out *out)
{
	out_text(out, "# shellcheck shell=bash\n"
		      "# Completes the word at the cursor, or its last item after a comma.\n"
		      "_plockan_choose() {\n"
		      "\tlocal item=${word##*,}\n"
		      "\tmapfile -t COMPREPLY < <(compgen -P \"${word%\"$item\"}\" -W \"$1\" -- "
		      "\"$item\")\n"
		      "}\n\n"
		      "_plockan() {\n"
		      "\tlocal word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} "
		      "options\n"
		      "\tCOMPREPLY=()\n"
		      "\t[[ $word == = ]] && word=\n"
		      "\t[[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
		      "\tif ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then\n"
		      "\t\t_plockan_choose 'help --help --version");
	for (size_t i = 0; i < command_count; i++)
		out_printf(out, " %s", commands[i]->name);
	out_text(out, "'\n\t\treturn 0\n\tfi\n\tcase ${COMP_WORDS[1]} in\n");
	for (size_t i = 0; i < command_count; i++) {
		out_printf(out, "\t%s)\n\t\tcase $before in\n", commands[i]->name);
		each_option(commands[i], out, bash_value);
		out_text(out, "\t\tesac\n\t\toptions='--help");
		each_option(commands[i], out, bash_name);
		out_text(out, "'\n\t\t;;\n");
	}
	out_text(out, "\tesac\n\t[[ $word != -* ]] || _plockan_choose \"$options\"\n}\n\n"
		      "complete -o default -F _plockan plockan\n");
}

/* For text between single quotes in a specification of _arguments. */
static void zsh_text(const char *text, struct out *out)
{
	for (; *text; text++) {
		if (*text == '\'')
			out_text(out, "'\\'");
		else if (strchr("[]:\\", *text))
			out_char(out, '\\');
		out_char(out, *text);
	}
}

static void zsh_option(const struct cli_option *option, struct out *out)
{
	const char *equals = option->value ? "=" : "";

	out_text(out, " \\\n\t\t'*'");
	if (option->letter)
		out_printf(out, "{-%c%s,--%s%s}'[", option->letter, option->value ? "+" : "",
			   option->name, equals);
	else
		out_printf(out, "--%s%s'[", option->name, equals);
	zsh_text(option->help, out);
	out_char(out, ']');
	if (option->value) {
		out_char(out, ':');
		zsh_text(option->value, out);
		out_printf(out, ":%s", takes_path(option) ? "_files" : "");
	}
	if (option->choices) {
		out_text(out, option->repeats ? "_values -s , value " : "(");
		write_choices(option, out);
		out_text(out, option->repeats ? "" : ")");
	}
	out_char(out, '\'');
}

static void write_zsh(struct out *out)
{
	out_text(out, "#compdef plockan\n\nif ((CURRENT == 2)); then\n\tlocal -a choices=(\n");
	for (size_t i = 0; i < command_count; i++) {
		out_printf(out, "\t\t'%s:", commands[i]->name);
		zsh_text(commands[i]->summary, out);
		out_text(out, "'\n");
	}
	out_text(out, "\t)\n\t_describe command choices\n\treturn\nfi\n\n"
		      "shift words\n((CURRENT--))\ncase $words[1] in\n");
	for (size_t i = 0; i < command_count; i++) {
		out_printf(out,
			   "%s)\n\t_arguments -s -S '--help[show options and examples]' "
			   "'*:file:_files'",
			   commands[i]->name);
		each_option(commands[i], out, zsh_option);
		out_text(out, "\n\t;;\n");
	}
	out_text(out, "esac\n");
}

static int run(void *settings, const struct string_list *operands, struct error *err)
{
	static const char *const shells[] = { "bash", "zsh", NULL };
	static void (*const writers[])(struct out * out) = { write_bash, write_zsh };

	if (operands->count != 1)
		return error_set(err, "completion: name one shell, bash or zsh");

	int shell = choice_find(shells, operands->items[0], err);

	if (shell < 0)
		return error_context(err, "completion");

	struct out *out = out_open(*(const char **)settings, err);

	if (!out)
		return -1;
	writers[shell](out);
	return out_close(out, err);
}

static const struct cli_option options[] = {
	{ 0, "output", "FILE", "write to FILE, not standard output", option_string, .offset = 0 },
	{ 0 },
};

const struct command command_completion = {
	.name = "completion",
	.operands = "bash|zsh",
	.summary = "Print a completion script for bash or zsh",
	.examples = (const struct example[]){ { "completion bash --output plockan.bash",
						"a script to source in bash" },
					      { 0 } },
	.groups = (const struct option_group[]){ { "Output", options, .offset = 0 }, { 0 } },
	.settings_size = sizeof(const char *),
	.run = run,
};
