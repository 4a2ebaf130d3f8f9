#include "analyzer/render/budgets.h"

#include "analyzer/query/labels.h"

static struct figure value_figure(const struct budget_result *result)
{
	return budget_is_share(result->budget->figure)
		       ? as_percent((double)result->value / WHOLE_SHARE)
		       : as_duration(result->value);
}

static void amount_to_json(const struct budget *budget, uint64_t amount, struct jw *json,
			   const char *key)
{
	if (budget_is_share(budget->figure))
		jw_real(json, key, (double)amount / WHOLE_SHARE);
	else
		jw_uint(json, key, amount);
}

/* "mmap_lock:max=10ms is broken: 12.3 ms", for free(). */
static char *result_sentence(const struct budget_results *results,
			     const struct budget_result *result)
{
	struct out *out = out_open_memory();

	out_printf(out, "%s is %s: %s", result->budget->text, result->broken_in ? "broken" : "kept",
		   value_figure(result).text);
	if (results->recordings > 1 && result->broken_in)
		out_printf(out, " in %s; %zu of %zu recordings are over",
			   results->profile->recordings.items[result->recording].name,
			   result->broken_in, results->recordings);
	else if (results->recordings > 1)
		out_text(out, " at most");
	return out_take(out, NULL);
}

static void write_task(struct out *out, const struct profile *profile, const char *before,
		       uint32_t thread, uint32_t stack)
{
	char *label = thread_label(&profile->threads.items[thread]);
	const char *caller = profile->stacks.items[stack].caller;

	out_printf(out, "%s%s%s%s", before, label, caller ? " in " : "", caller ? caller : "");
	free(label);
}

/* For free(). */
static char *offender_sentence(const struct profile *profile, const struct offender *offender)
{
	const struct wait_group *group = &profile->groups.items[offender->group];
	char *lock = lock_label(profile, &profile->locks.items[group->key.lock]);
	struct out *out = out_open_memory();

	write_task(out, profile, "", group->key.thread, group->key.stack);
	out_printf(out, " %s %s for %s",
		   group->key.state == WAIT_OPEN ? "was still waiting after" : "waited",
		   as_duration(group->stats.max_ns).text, lock);
	if (offender->begin_ns)
		out_printf(out, " from %s", as_timestamp(offender->begin_ns).text);
	if (group->stats.count > 1)
		out_printf(out, " (the longest of %s waits, %s in all)",
			   as_count(group->stats.count).text,
			   as_duration(group->stats.total_ns).text);
	if (offender->hold != NO_ID)
		write_task(out, profile, ", mostly behind ",
			   profile->holds.items[offender->hold].thread,
			   profile->holds.items[offender->hold].stack);
	free(lock);
	return out_take(out, NULL);
}

void budgets_to_text(const struct budget_results *results, struct out *out)
{
	if (results->all.count)
		out_char(out, '\n');
	vec_each(result, &results->all) {
		char *sentence = result_sentence(results, result);

		out_paragraph(out, result->broken_in ? STYLE_BAD : STYLE_GOOD, 4, "Budget %s",
			      sentence);
		free(sentence);
		for (size_t i = 0; i < result->offender_count; i++) {
			sentence = offender_sentence(results->profile, &result->offenders[i]);
			out_paragraph(out, STYLE_PLAIN, 4, "  %s", sentence);
			free(sentence);
		}
		if (result->more_offenders)
			out_paragraph(out, STYLE_DIM, 4,
				      "  and more; `plockan report --list` lists single waits");
	}
}

/* For free(). */
static char *all_offenders(const struct budget_results *results, const struct budget_result *result)
{
	struct out *out = out_open_memory();

	for (size_t i = 0; i < result->offender_count; i++) {
		char *sentence = offender_sentence(results->profile, &result->offenders[i]);

		out_printf(out, "%s%s", i ? "; " : "", sentence);
		free(sentence);
	}
	out_text(out, result->more_offenders ? "; and more" : "");
	return out_take(out, NULL);
}

void budgets_to_markdown(const struct budget_results *results, struct out *out)
{
	static const struct column columns[] = { { NULL, "budget" }, { NULL, "broken by" } };

	if (!results->all.count)
		return;
	out_char(out, '\n');

	struct sheet *sheet = sheet_markdown(out, columns, ARRAY_SIZE(columns));

	vec_each(result, &results->all) {
		char *sentence = result_sentence(results, result);
		char *offenders = all_offenders(results, result);

		sheet_row(sheet, (struct value[]){ value_text(sentence), value_text(offenders) });
		free(sentence);
		free(offenders);
	}
	sheet_end(sheet);
}

void budgets_to_notes(const struct budget_results *results, struct notes *notes)
{
	vec_each(result, &results->all) {
		if (!result->broken_in)
			continue;

		char *sentence = result_sentence(results, result);
		char *offenders = all_offenders(results, result);

		notes_add(notes, "the budget %s; %s", sentence, offenders);
		free(sentence);
		free(offenders);
	}
}

static void offender_to_json(const struct profile *profile, const struct offender *offender,
			     struct jw *json)
{
	static const struct hold nobody = { .thread = NO_ID, .stack = EMPTY_STACK };
	const struct wait_group *group = &profile->groups.items[offender->group];
	const struct thread *thread = &profile->threads.items[group->key.thread];
	const struct lock *lock = &profile->locks.items[group->key.lock];
	const struct hold *hold =
		offender->hold == NO_ID ? &nobody : &profile->holds.items[offender->hold];
	struct value begin =
		offender->begin_ns ? value_timestamp(offender->begin_ns) : value_null();

	jw_object(json, NULL);
	jw_address(json, "address", lock->address);
	jw_string(json, "class", lock->name.class);
	jw_id(json, "pid", thread->pid);
	jw_id(json, "tid", thread->tid);
	jw_string(json, "comm", thread->comm);
	jw_string(json, "caller", profile->stacks.items[group->key.stack].caller);
	jw_string(json, "state", wait_state_name(group->key.state));
	jw_uint(json, "contended", group->stats.count);
	jw_uint(json, "wait_total_ns", group->stats.total_ns);
	jw_uint(json, "wait_max_ns", group->stats.max_ns);
	value_to_json(json, "longest_begin_ns", &begin);
	jw_id(json, "holder_tid", hold_thread(profile, hold)->tid);
	jw_string(json, "holder_comm", hold_thread(profile, hold)->comm);
	jw_string(json, "holder_caller", profile->stacks.items[hold->stack].caller);
	jw_end(json);
}

void budgets_to_json(const struct budget_results *results, struct jw *json)
{
	if (!results->all.count)
		return;
	jw_array(json, "budgets");
	vec_each(result, &results->all) {
		jw_object(json, NULL);
		jw_string(json, "budget", result->budget->text);
		jw_string(json, "lock", result->budget->lock);
		jw_string(json, "figure", budget_figure_name(result->budget->figure));
		amount_to_json(result->budget, result->budget->limit, json, "limit");
		amount_to_json(result->budget, result->value, json, "value");
		jw_bool(json, "broken", result->broken_in);
		jw_string(json, "file", results->profile->recordings.items[result->recording].name);
		jw_array(json, "waits");
		for (size_t i = 0; i < result->offender_count; i++)
			offender_to_json(results->profile, &result->offenders[i], json);
		jw_end(json);
		jw_end(json);
	}
	jw_end(json);
}
