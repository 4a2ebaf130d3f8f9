#include "analyzer/symbols/answers.h"

void answers_fini(struct answers *answers)
{
	table_fini(&answers->all);
	interner_fini(&answers->strings);
	pool_fini(&answers->facts);
}

uint32_t answers_subject(struct answers *answers, const char *text)
{
	return intern_bytes(&answers->strings, text, strlen(text));
}

const char *answers_subject_text(const struct answers *answers, uint32_t subject)
{
	return subject == NO_ID ? NULL : answers->strings.entries.items[subject].bytes;
}

const struct answer *answers_keep(struct answers *answers, const struct question *question,
				  const struct fact *facts, size_t count)
{
	struct answer *answer = table_get(&answers->all, question);

	answer->facts = count ? pool_copy(&answers->facts, facts, count * sizeof(*facts)) : NULL;
	answer->count = count;
	return answer;
}
