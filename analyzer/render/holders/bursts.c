/* The section of `report` on bursts. */
#include "analyzer/modules/contention/bursts.h"

#include "analyzer/analysis/analysis.h"
#include "analyzer/model/wall_clock.h"
#include "analyzer/query/labels.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/holders/words.h"
#include "analyzer/render/sections.h"

static size_t find(const void *bursts, const struct profile *profile,
		   struct burst found[BURSTS_MAX])
{
	const struct recording *recording = &profile->recordings.items[0];

	return bursts_find(bursts, recording->first_ns, recording->last_ns, found);
}

static const struct lock *longest_lock(const struct profile *profile, const struct burst *burst)
{
	if (burst->longest_group == NO_ID)
		return NULL;
	return &profile->locks.items[profile->groups.items[burst->longest_group].key.lock];
}

static char *window_label(const struct burst *burst)
{
	return xasprintf("%s,%s", as_timestamp(burst->start_ns).text,
			 as_timestamp(burst->stop_ns).text);
}

static void write_text(const void *bursts, const struct analysis *analysis, struct out *out)
{
	struct burst found[BURSTS_MAX];

	/* Bursts are found in the pass, before it is known which waits are idle. */
	size_t count = profile_has_set_aside(&analysis->profile)
			       ? 0
			       : find(bursts, &analysis->profile, found);

	for (const struct burst *burst = found; burst < found + count; burst++) {
		struct figure wall = as_wall_time(analysis->pass->meta, burst->start_ns);
		char *window = window_label(burst);

		if (burst == found)
			out_char(out, '\n');
		heading_line(out,
			     burst > found ? ""
			     : count > 1   ? "Bursts"
					   : "Burst",
			     STYLE_PLAIN,
			     "--time %s: %s of the wait time in %s, %.*f waiting at once%s%s",
			     window, as_percent(burst->share).text,
			     as_duration(burst->stop_ns - burst->start_ns + 1).text,
			     burst->waiters < 0.1 ? 3 : 1, burst->waiters,
			     *wall.text ? ", from " : "", wall.text);
		free(window);
	}
}

static void burst_to_json(const struct burst *burst, const struct analysis *analysis,
			  struct jw *json)
{
	const struct lock *lock = longest_lock(&analysis->profile, burst);
	char *window = window_label(burst);

	jw_object(json, NULL);
	jw_string(json, "time", window);
	jw_uint(json, "start_ns", burst->start_ns);
	jw_uint(json, "stop_ns", burst->stop_ns);
	wall_time_to_json(analysis->pass->meta, burst->start_ns, json, "start_wall_time");
	jw_uint(json, "contended", burst->waits);
	jw_uint(json, "wait_inside_ns", burst->wait_ns);
	jw_real(json, "share", burst->share);
	jw_real(json, "waiters", burst->waiters);
	jw_real(json, "waiters_elsewhere", burst->waiters_elsewhere);
	jw_uint(json, "longest_ns", burst->longest_ns);
	if (lock)
		lock_to_json(lock, json, "longest_lock");
	else
		jw_null(json, "longest_lock");
	jw_end(json);
	free(window);
}

static void write_json(const void *bursts, const struct analysis *analysis, struct jw *json)
{
	struct burst found[BURSTS_MAX];
	size_t count = find(bursts, &analysis->profile, found);

	jw_array(json, "bursts");
	for (size_t i = 0; i < count; i++)
		burst_to_json(&found[i], analysis, json);
	jw_end(json);
}

const struct section bursts_section = { &bursts_module, write_text, write_json };
