#include "analyzer/render/html/page.h"

#include "analyzer/model/spinlock_tracing.h"
#include "analyzer/render/heading.h"
#include "analyzer/render/html/template.h"
#include "formats/output/escape.h"
#include "formats/output/units.h"

/* With the template, this keeps the page under 5 MB. */
#define DATA_BYTES_MAX 4500000

#define NAME_BYTES_MAX 400
#define COMMAND_BYTES_MAX 1000
#define SENTENCE_BYTES_MAX 8000
#define NAME_BYTES_MIN 24
#define RECORDINGS_MAX 200

size_t html_limit(const struct html_page *page, size_t count, size_t most)
{
	return MIN(count, most >> page->halvings);
}

static void write_text(struct html_page *page, const char *key, const char *text, size_t limit)
{
	if (!text) {
		jw_null(&page->json, key);
		return;
	}

	size_t most = MAX(limit >> page->halvings, NAME_BYTES_MIN);
	char *safe = escape_text(text);

	if (strlen(safe) > most) {
		size_t end = most - strlen("..");

		while (((unsigned char)safe[end] & 0xc0) == 0x80)
			end--;
		memcpy(safe + end, "..", sizeof(".."));
		notes_add(&page->omissions,
			  "Text longer than %zu bytes is cut, and ends in two dots.", most);
	}
	jw_string(&page->json, key, safe);
	free(safe);
}

void html_text(struct html_page *page, const char *key, const char *text)
{
	write_text(page, key, text, NAME_BYTES_MAX);
}

void html_sentence(struct html_page *page, const char *key, const char *text)
{
	write_text(page, key, text, SENTENCE_BYTES_MAX);
}

void html_take_sentence(struct html_page *page, const char *key, char *text)
{
	html_sentence(page, key, text);
	free(text);
}

void html_take_text(struct html_page *page, const char *key, char *text)
{
	html_text(page, key, text);
	free(text);
}

void html_amount(struct html_page *page, const char *key, double amount)
{
	/* jw_real has nine digits. */
	if (amount >= 1e8 && amount < 1e19)
		jw_uint(&page->json, key, (uint64_t)(amount + 0.49));
	else
		jw_real(&page->json, key, amount);
}

static void write_recording(struct html_page *page, const struct recording *recording)
{
	struct jw *json = &page->json;

	jw_object(json, NULL);
	html_text(page, "file", recording->name);
	html_text(page, "host", recording->host);
	html_text(page, "kernel", recording->kernel);
	html_text(page, "arch", recording->arch);
	html_text(page, "workload", recording->workload);
	write_text(page, "command", recording->command_line, COMMAND_BYTES_MAX);
	jw_id(json, "cpus", recording->cpus ? (int64_t)recording->cpus : -1);
	jw_uint(json, "duration", recording_duration_ns(recording));
	jw_end(json);
}

void html_source(struct html_page *page, const char *key, const struct profile *profile)
{
	size_t count = profile->recordings.count, shown = html_limit(page, count, RECORDINGS_MAX);
	struct wait_counts counts = profile_wait_counts(profile);
	char *doubts = trust_label(profile);
	struct jw *json = &page->json;
	struct notes blind = { 0 };
	uint64_t duration_ns = 0;

	jw_object(json, key);
	jw_array(json, "recordings");
	for (size_t i = 0; i < shown; i++)
		write_recording(page, &profile->recordings.items[i]);
	jw_end(json);
	if (shown < count)
		notes_add(&page->omissions, "Of %s recordings, the first %s are listed.",
			  as_count(count).text, as_count(shown).text);
	vec_each(recording, &profile->recordings)
		duration_ns = add_saturating(duration_ns, recording_duration_ns(recording));
	jw_uint(json, "recordingCount", count);
	jw_uint(json, "duration", duration_ns);
	jw_uint(json, "completed", counts.by_state[WAIT_COMPLETED]);
	jw_uint(json, "open", counts.by_state[WAIT_OPEN]);
	jw_string(json, "doubts", doubts);
	blind_spots_describe(profile, &blind);
	vec_each(recording, &profile->recordings)
		if (recording->spinlocks == SPINLOCKS_NONE)
			notes_add(&blind, "%s", spinlock_tracing_label(SPINLOCKS_NONE));
	jw_array(json, "blindSpots");
	vec_each(line, &blind.lines)
		jw_string(json, NULL, *line);
	jw_end(json);
	notes_fini(&blind);
	jw_end(json);
	free(doubts);
}

static void write_warnings(struct html_page *page, const struct notes *warnings)
{
	jw_array(&page->json, "warnings");
	vec_each(line, &warnings->lines)
		html_sentence(page, NULL, *line);
	jw_end(&page->json);
}

static void write_omissions(struct html_page *page)
{
	jw_array(&page->json, "omissions");
	vec_each(line, &page->omissions.lines)
		jw_string(&page->json, NULL, *line);
	jw_end(&page->json);
}

void html_write(struct out *out, const char *command, const struct notes *warnings,
		void (*write_data)(struct html_page *page, const void *context),
		const void *context)
{
	size_t size = SIZE_MAX;
	char *data = NULL;

	for (unsigned halvings = 0; size > DATA_BYTES_MAX; halvings++) {
		struct html_page page = { .halvings = halvings };

		jw_document(&page.json, out_open_memory(), command);
		write_data(&page, context);
		write_warnings(&page, warnings);
		write_omissions(&page);
		jw_end(&page.json);
		free(data);
		data = out_take(page.json.out, &size);
		notes_fini(&page.omissions);
	}
	template_write(out, data);
	free(data);
}
