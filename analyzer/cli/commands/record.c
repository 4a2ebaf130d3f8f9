/* plockan record: runs `perf record` with what the reports need, and saves the symbols. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "analyzer/cli/command.h"
#include "analyzer/cli/record/child.h"
#include "analyzer/cli/record/descriptor_watch.h"
#include "analyzer/cli/record/keep_symbols.h"
#include "analyzer/cli/record/plan.h"
#include "formats/perf/reader.h"

/* A shell reports death by a signal as its number plus this. */
#define SHELL_SIGNAL_BASE 128

struct record_settings {
	struct record_request request;
	bool dry_run, exit_status;
};

#define REQUEST(member) offsetof(struct record_settings, request.member)

static const struct cli_option target_options[] = {
	{ .letter = 'a',
	  .name = "all-cpus",
	  .help = "record the whole machine, even with a COMMAND",
	  .set = option_flag,
	  .offset = REQUEST(all_cpus) },
	{ .letter = 'C',
	  .name = "cpu",
	  .value = "CPUS",
	  .help = "record these CPUs, such as 0,2-3, and pin COMMAND to them",
	  .set = option_string,
	  .offset = REQUEST(cpus) },
	{ .letter = 'p',
	  .name = "pid",
	  .value = "PIDS",
	  .help = "record these running processes",
	  .set = option_string,
	  .offset = REQUEST(pids) },
	{ 0 },
};

static const struct cli_option event_options[] = {
	{ .name = "futex",
	  .help = "also record user-space locks",
	  .set = option_flag,
	  .offset = REQUEST(futex) },
	{ .name = "deep",
	  .help = "also sample lock holders, and catch locks that have no tracepoint",
	  .set = option_flag,
	  .offset = REQUEST(deep) },
	{ .name = "etm",
	  .help = "also record CoreSight trace",
	  .set = option_flag,
	  .offset = REQUEST(etm) },
	{ .name = "sink",
	  .value = "NAME",
	  .help = "the CoreSight sink for --etm",
	  .set = option_string,
	  .offset = REQUEST(sink) },
	{ .name = "call-graph",
	  .value = "METHOD",
	  .help = "how user stacks are unwound",
	  .set = option_choice,
	  .offset = REQUEST(unwinder),
	  .choices = (const char *const[]){ "fp", "dwarf", NULL } },
	{ .name = "max-stack",
	  .value = "N",
	  .help = "keep N frames of each stack, not 32",
	  .set = option_count,
	  .offset = REQUEST(max_stack) },
	{ 0 },
};

static const struct cli_option perf_options[] = {
	{ .letter = 'o',
	  .name = "output",
	  .value = "FILE",
	  .help = "write the capture to FILE, not perf.data",
	  .set = option_string,
	  .offset = REQUEST(output) },
	{ .letter = 'm',
	  .name = "mmap-pages",
	  .value = "SIZE",
	  .help = "each CPU's buffer, in pages or as 64M",
	  .set = option_string,
	  .offset = REQUEST(mmap_pages) },
	{ .name = "perf",
	  .value = "FILE",
	  .help = "the perf program to run",
	  .set = option_string,
	  .offset = REQUEST(perf) },
	{ .name = "perf-option",
	  .value = "WORD",
	  .help = "add WORD to perf's command line",
	  .set = option_strings,
	  .offset = REQUEST(perf_options),
	  .repeats = true },
	{ .name = "exit-status",
	  .help = "exit with COMMAND's status",
	  .set = option_flag,
	  .offset = offsetof(struct record_settings, exit_status) },
	{ .letter = 'n',
	  .name = "dry-run",
	  .help = "print perf's command line, and run nothing",
	  .set = option_flag,
	  .offset = offsetof(struct record_settings, dry_run) },
	{ 0 },
};

static int check_request(const struct record_request *request, struct error *err)
{
	if (request->sink && !request->etm)
		return error_set(err, "record: --sink needs --etm");
	if (request->pids && (request->all_cpus || request->cpus))
		return error_set(err, "record: --pid does not go with --all-cpus or --cpu");
	if (!*request->output || !strcmp(request->output, "-"))
		return error_set(err,
				 "record: --output needs a file, for the symbols to lie beside");
	return 0;
}

static int check_perf(const char *perf, struct error *err)
{
	if (program_exists(perf))
		return 0;
	return error_set(
		err,
		"cannot find %s; install it (apt install linux-perf, or dnf install perf), "
		"or name it with --perf",
		perf);
}

static int check_command(const struct record_request *request, struct error *err)
{
	if (!request->command.count)
		return 0;
	if (!program_exists(request->command.items[0]))
		return error_set(err, "cannot find the command %s", request->command.items[0]);
	if (request->cpus && !program_exists(PINNING_PROGRAM))
		return error_set(err, "--cpu: cannot find " PINNING_PROGRAM
				      " to pin the command with; install util-linux");
	return 0;
}

static int check_tracefs(const struct system *system, struct error *err)
{
	if (!system->tracefs_errno)
		return 0;
	if (system->tracefs_errno == EACCES || system->tracefs_errno == EPERM)
		return error_set(
			err,
			"no permission to read the tracepoints in %s; run this as root, or "
			"`mount -o remount,gid=GROUP,mode=750 %s`",
			system->tracefs, system->tracefs);
	return error_set(err,
			 "there is no tracefs at %s; as root, `mount -t tracefs nodev %s`. It "
			 "needs a kernel with CONFIG_EVENT_TRACING",
			 system->tracefs, system->tracefs);
}

/* perf mounts tracefs when it needs it and is allowed to, so it gets that chance. */
static void scan(struct system *system, const struct mounts *mounts,
		 const struct record_settings *settings)
{
	const char *const list[] = { settings->request.perf, "list", "tracepoint", NULL };
	struct error ignored;
	int status;

	system_scan(system, mounts, open_from_descriptor);
	if (settings->dry_run || system->tracefs_errno != ENOENT || !system->is_privileged ||
	    child_run((char *const *)list, true, NULL, &status, &ignored))
		return;
	system_fini(system);
	system_scan(system, mounts, open_from_descriptor);
}

static void write_shell_word(struct out *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+=/.,:@%";

	if (*word && !word[strspn(word, plain)]) {
		out_text(out, word);
		return;
	}
	out_char(out, '\'');
	for (; *word; word++)
		if (*word == '\'')
			out_text(out, "'\\''");
		else
			out_char(out, *word);
	out_char(out, '\'');
}

/* What would stop a real run is only a warning here: the line may be meant for sudo. */
static int show_plan(const struct record_plan *plan, const struct system *system, struct error *err)
{
	struct out *out = out_open(NULL, err);
	struct error obstacle;

	if (!out)
		return -1;
	if (check_perf(plan->argv.items[0], &obstacle))
		print_warning("%s", obstacle.message);
	if (check_tracefs(system, &obstacle))
		print_warning("the events are a guess: %s", obstacle.message);
	for (char *const *word = plan->argv.items; *word; word++) {
		write_shell_word(out, *word);
		out_char(out, word[1] ? ' ' : '\n');
	}
	return out_close(out, err);
}

enum outcome {
	NO_CAPTURE,
	UNFINISHED,
	FINISHED
};

/* perf takes on the command's exit status and signal, so only the file tells how recording went. */
static enum outcome check_capture(const char *path, const struct stat *before)
{
	struct error ignored;
	struct stat after;

	if (stat(path, &after) ||
	    (after.st_ino == before->st_ino && after.st_mtime == before->st_mtime &&
	     after.st_mtim.tv_nsec == before->st_mtim.tv_nsec) ||
	    !(S_ISREG(after.st_mode) || S_ISDIR(after.st_mode)))
		return NO_CAPTURE;

	struct perf_reader *reader =
		perf_reader_open(path, &(struct perf_reader_options){ 0 }, &ignored);
	enum outcome outcome = !reader				    ? NO_CAPTURE
			       : perf_reader_stats(reader)->damaged ? UNFINISHED
								    : FINISHED;

	perf_reader_free(reader);
	return outcome;
}

static int explain_unfinished(const char *path, int status, struct error *err)
{
	if (WIFSIGNALED(status))
		return error_set(
			err,
			"%s: the capture is unfinished, as perf was ended by signal %d (%s); "
			"its last records are missing",
			path, WTERMSIG(status), strsignal(WTERMSIG(status)));
	return error_set(err, "%s: the capture is unfinished; perf's messages say why", path);
}

static int explain_failure(const struct record_request *request, const struct system *system,
			   struct error *err)
{
	/* The lock events are of no use without their fields, which only -1 gives to anybody. */
	if (!system->is_privileged && system->paranoid >= 0)
		return error_set(
			err,
			"%s recorded nothing, probably for lack of permission; run this as "
			"root, or `sysctl kernel.perf_event_paranoid=-1`",
			request->perf);
	return error_set(err,
			 "%s recorded nothing; its messages say why, and --dry-run shows "
			 "what it was asked",
			 request->perf);
}

/* perf ends itself with the signal that stopped the recording. */
static void note_status(int status, struct notes *warnings)
{
	if (WIFEXITED(status) && WEXITSTATUS(status))
		notes_add(warnings, "perf or the command exited with status %d",
			  WEXITSTATUS(status));
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT && WTERMSIG(status) != SIGTERM)
		notes_add(warnings, "perf or the command was ended by signal %d", WTERMSIG(status));
}

static int carry_out(const struct record_plan *plan, const struct record_settings *settings,
		     const struct system *system, const struct mounts *mounts, struct error *err)
{
	const struct record_request *request = &settings->request;
	struct notes warnings = { 0 };
	struct descriptor_watch watch = {
		.pids = request->pids,
		.whole_machine = request->all_cpus || (!request->pids && !request->command.count)
	};
	struct stat before;
	int status;

	if (stat(request->output, &before))
		before = (struct stat){ 0 };
	if (!request->command.count)
		fputs("Recording; Ctrl-C ends it.\n", stderr);

	int failed = child_run(
		plan->argv.items, false,
		plan->has_descriptors ? &(struct chore){ descriptor_watch_look, &watch } : NULL,
		&status, err);
	struct loaded_file descriptors = descriptor_watch_end(&watch);
	enum outcome outcome = failed ? NO_CAPTURE : check_capture(request->output, &before);

	if (outcome != NO_CAPTURE)
		keep_descriptors(request->output, &descriptors, &warnings);
	free(descriptors.bytes);
	if (failed)
		return -1;
	if (outcome == NO_CAPTURE)
		return WIFSIGNALED(status) ? explain_unfinished(request->output, status, err)
					   : explain_failure(request, system, err);
	if (outcome == FINISHED)
		note_status(status, &warnings);
	keep_symbols(request->output, mounts, &warnings);
	print_warnings(&warnings);
	notes_fini(&warnings);
	if (outcome == UNFINISHED)
		return explain_unfinished(request->output, status, err);
	if (!settings->exit_status)
		return EXIT_DONE;
	return WIFSIGNALED(status) ? SHELL_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static int run(void *options, const struct string_list *operands, struct error *err)
{
	struct record_settings *settings = options;
	struct record_request *request = &settings->request;
	struct mounts mounts = mounts_from_environment();
	struct record_plan plan = { 0 };
	struct system system;
	int result = -1;

	request->command = *operands;
	if (settings->exit_status && !operands->count)
		return error_set(err, "record: --exit-status needs a command");
	if (check_request(request, err) ||
	    (!settings->dry_run && (check_perf(request->perf, err) || check_command(request, err))))
		return -1;
	scan(&system, &mounts, settings);
	if ((settings->dry_run || !check_tracefs(&system, err)) &&
	    !record_plan_make(&plan, request, &system, err)) {
		print_warnings(&plan.warnings);
		result = settings->dry_run ? show_plan(&plan, &system, err)
					   : carry_out(&plan, settings, &system, &mounts, err);
	}
	record_plan_fini(&plan);
	system_fini(&system);
	return result;
}

const struct command command_record = {
	.name = "record",
	.operands = "[--] [COMMAND [ARGUMENT]...]",
	.summary = "Make a capture with the events that plockan uses, by running perf",
	.examples =
		(const struct example[]){
			{ "record -- make -j8", "record one command and its children" },
			{ "record -a -- sleep 10", "record the whole machine for ten seconds" },
			{ "record --futex --dry-run",
			  "print the perf command that also records user-space locks" },
			{ 0 },
		},
	.groups =
		(const struct option_group[]){
			{ "Tasks and CPUs", target_options, .offset = 0 },
			{ "Events", event_options, .offset = 0 },
			{ "Running perf", perf_options, .offset = 0 },
			{ 0 },
		},
	.settings_size = sizeof(struct record_settings),
	.defaults = &(const struct record_settings){ .request = { .perf = "perf",
								  .output = "perf.data",
								  .unwinder = UNWIND_TO_SUIT } },
	.operand_ends_options = true,
	.run = run,
};
