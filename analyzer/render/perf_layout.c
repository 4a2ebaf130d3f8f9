#include "analyzer/render/perf_layout.h"

#include "analyzer/query/labels.h"
#include "formats/output/escape.h"

#define COUNT_WIDTH 10
#define TIME_WIDTH 12

const char *const perf_figure_names[] = { "contended", "wait_total", "wait_max",
					  "wait_min",  "avg_wait",   NULL };

static const char *const figure_titles[FIGURE_KINDS] = {
	[FIGURE_COUNT] = "contended", [FIGURE_TOTAL] = "total wait", [FIGURE_MAX] = "max wait",
	[FIGURE_MIN] = "min wait",    [FIGURE_MEAN] = "avg wait",
};

/* After the figures come a short key, aligned to the right, and a name. */
static const struct {
	const char *key, *name;
	int key_width;
	enum dimension dimension;
} modes[] = {
	[PERF_BY_CALLER] = { "type", "caller", 10, BY_CALL_SITE },
	[PERF_BY_ADDRESS] = { "address", "symbol", 16, BY_LOCK },
	[PERF_BY_THREAD] = { "pid", "comm", 10, BY_TID },
	[PERF_BY_OWNER] = { "pid", "owner", 10, BY_HOLDER_TID },
	[PERF_BY_CGROUP] = { NULL, "cgroup", 0, BY_CGROUP },
};

struct writer {
	const struct perf_layout *layout;
	const struct rows *rows;
	struct out *out;
};

static bool shows_stacks(const struct perf_layout *layout)
{
	return layout->table.stacks && layout->mode == PERF_BY_CALLER;
}

struct grouping perf_layout_grouping(const struct perf_layout *layout)
{
	struct grouping grouping = *GROUP_BY(modes[layout->mode].dimension);

	if (layout->mode == PERF_BY_CALLER)
		grouping_add(&grouping, BY_TYPE);
	if (shows_stacks(layout))
		grouping_add(&grouping, BY_STACK);
	return grouping;
}

/* Scripts split perf's lines at the separator and know no quoting, so a name cannot hold it. */
static void write_name(const struct writer *w, const char *name)
{
	const char *separator = w->layout->separator;
	char *safe = escape_text(name);

	if (separator && *safe && strchr("=+-@", safe[strspn(safe, " ")]))
		out_char(w->out, '\'');
	for (const char *at = safe; *at; at++) {
		if (separator && (*at == '"' || !strncmp(at, separator, strlen(separator))))
			out_printf(w->out, "\\x%02x", (unsigned char)*at);
		else
			out_char(w->out, *at);
	}
	free(safe);
}

static void write_field(const struct writer *w, int width, const char *text)
{
	if (w->layout->separator)
		out_printf(w->out, "%s%s ", text, w->layout->separator);
	else
		out_printf(w->out, "%*s ", width, text);
}

static void write_key(const struct writer *w, const char *text)
{
	const char *gap = w->layout->separator ? "" : "  ";

	out_text(w->out, gap);
	if (!modes[w->layout->mode].key)
		return;
	write_field(w, modes[w->layout->mode].key_width, text);
	out_text(w->out, gap);
}

static int width_of(enum row_figure figure)
{
	return figure == FIGURE_COUNT ? COUNT_WIDTH : TIME_WIDTH;
}

static void write_heading(const struct writer *w)
{
	const struct perf_layout *layout = w->layout;
	const struct figure_list *figures = &layout->table.figures;

	out_text(w->out, layout->separator ? "# output: " : "");
	for (size_t i = 0; i < figures->count; i++)
		write_field(w, width_of(figures->items[i]), figure_titles[figures->items[i]]);
	write_key(w, modes[layout->mode].key);
	out_text(w->out, modes[layout->mode].name);
	if (layout->separator && (layout->mode == PERF_BY_ADDRESS || shows_stacks(layout)))
		out_printf(w->out, "%s %s", layout->separator,
			   shows_stacks(layout) ? "stacktrace" : "type");
	out_text(w->out, layout->separator ? "\n" : "\n\n");
}

static char *figure_text(const struct writer *w, enum row_figure figure, uint64_t number)
{
	static const struct {
		uint64_t ns;
		const char *name;
	} units[] = {
		{ 3600 * NS_PER_S, "h " }, { 60 * NS_PER_S, "m " }, { NS_PER_S, "s " },
		{ NS_PER_MS, "ms" },	   { NS_PER_US, "us" },
	};

	if (w->layout->separator || figure == FIGURE_COUNT)
		return xasprintf("%" PRIu64, number);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (number >= units[i].ns)
			return xasprintf("%.2f %s", share_of(number, units[i].ns), units[i].name);
	return xasprintf("%" PRIu64 " ns", number);
}

static void write_site(const struct writer *w, const struct frame *frame)
{
	write_name(w, frame && frame->function ? frame->function : "Unknown");
	if (frame && frame->function && !frame->inlined)
		out_printf(w->out, "+0x%" PRIx64, frame->offset);
}

static void write_stack(const struct writer *w, const struct stack *stack)
{
	const struct profile *profile = w->rows->profile;
	const char *separator = w->layout->separator;

	for (size_t depth = 0; depth < stack->depth; depth++) {
		const struct frame *frame = stack_frame(profile, stack, depth);

		if (separator)
			out_printf(w->out, "%s 0x%" PRIx64 " ", depth ? ":" : separator,
				   frame->address);
		else
			out_printf(w->out, "\n\t\t\t0x%" PRIx64 "  ", frame->address);
		write_site(w, frame);
	}
}

static const char *type_text(enum lock_type type)
{
	return type == LOCK_UNKNOWN ? "unknown" : lock_type_name(type);
}

static void write_caller(const struct writer *w, const struct row *row)
{
	static const char *const suffixes[MODE_COUNT] = { "", ":R", ":W" };
	const struct group_key *key = &row_group(w->rows, row)->key;
	const struct stack *stack = row_stack(w->rows, row);
	char *type = xasprintf("%s%s",
			       key->type == LOCK_PERCPU_RWSEM ? "pcpu-sem" : type_text(key->type),
			       suffixes[key->mode]);

	write_key(w, type);
	write_site(w, stack_call_site(w->rows->profile, stack));
	if (shows_stacks(w->layout))
		write_stack(w, stack);
	free(type);
}

static void write_lock(const struct writer *w, const struct lock *lock)
{
	const char *name = lock->facts.symbol ? lock->facts.symbol : lock->name.name;
	char *address = xasprintf(w->layout->separator ? "%" PRIx64 : "%016" PRIx64, lock->address);

	write_key(w, address);
	write_name(w, name ? name : "");
	if (w->layout->separator)
		out_printf(w->out, "%s %s", w->layout->separator, type_text(lock->type));
	else
		out_printf(w->out, " (%s)", type_text(lock->type));
	free(address);
}

static void write_thread(const struct writer *w, const struct thread *thread)
{
	char *tid = xasprintf("%d", thread->tid);

	write_key(w, tid);
	if (thread->instance == NO_ID)
		out_text(w->out, "Unknown");
	else if (thread->comm)
		write_name(w, thread->tid ? thread->comm : "swapper");
	else
		out_printf(w->out, ":%s", tid);
	free(tid);
}

static void write_subject(const struct writer *w, const struct row *row)
{
	const struct profile *profile = w->rows->profile;
	uint32_t cgroup = row_group(w->rows, row)->key.cgroup;

	switch (w->layout->mode) {
	case PERF_BY_CALLER:
		write_caller(w, row);
		break;
	case PERF_BY_ADDRESS:
		write_lock(w, row_lock(w->rows, row));
		break;
	case PERF_BY_THREAD:
		write_thread(w, row_thread(w->rows, row));
		break;
	case PERF_BY_OWNER:
		write_thread(w, hold_thread(profile, row_hold(w->rows, row)));
		break;
	case PERF_BY_CGROUP:
		write_key(w, NULL);
		write_name(w, cgroup == NO_ID ? "Unknown" : profile->cgroups.items[cgroup]);
	}
}

void perf_layout_write(const struct perf_layout *layout, const struct rows *rows, struct out *out)
{
	const struct figure_list *figures = &layout->table.figures;
	const struct writer w = { layout, rows, out };

	if (!layout->no_heading)
		write_heading(&w);
	for (size_t n = 0; n < table_row_count(&layout->table, rows) && !out_stopped(out); n++) {
		const struct row *row = &rows->all.items[n];

		for (size_t i = 0; i < figures->count; i++) {
			char *text = figure_text(&w, figures->items[i],
						 figure_value(figures->items[i], rows, row).number);

			write_field(&w, width_of(figures->items[i]), text);
			free(text);
		}
		write_subject(&w, row);
		out_char(out, '\n');
	}
}
