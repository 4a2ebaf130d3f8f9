#include "decoders/aux_target.h"

#include "formats/base/affix.h"

/* Types from here up are given to PMUs as they register. */
#define PERF_TYPE_DYNAMIC 6
#define ATTR_ENABLE_ON_EXEC (UINT64_C(1) << 12)

const struct perf_event *aux_event(const struct perf_meta *meta)
{
	vec_each(event, &meta->events)
		if ((*event)->attr.type >= PERF_TYPE_DYNAMIC)
			return *event;
	return NULL;
}

bool aux_asked_for_coresight(const struct perf_meta *meta)
{
	vec_each(event, &meta->events)
		if ((*event)->name && starts_with((*event)->name, "cs_etm/"))
			return true;
	return false;
}

/* Looks among the options that come before the workload's. */
static bool has_option(const struct perf_meta *meta, const char *const *names)
{
	vec_each(word, &meta->command_line) {
		if (!strcmp(*word, "--"))
			break;
		for (const char *const *name = names; *name; name++)
			if (starts_with(*word, *name))
				return true;
	}
	return false;
}

/* perf_event_open's target is not recorded, so this goes by what perf and simpleperf were told. */
bool aux_follows_tasks(const struct perf_meta *meta)
{
	static const char *const cpus[] = { "-a", "--all-cpus", "-C", NULL };
	static const char *const tasks[] = { "-p",    "--pid",	      "-t", "--tid",
					     "--app", "--per-thread", NULL };
	const struct perf_event *event = aux_event(meta);

	return event && (event->attr.flags & ATTR_ENABLE_ON_EXEC ||
			 (has_option(meta, tasks) && !has_option(meta, cpus)));
}
