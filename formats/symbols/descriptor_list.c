#include "formats/symbols/descriptor_list.h"

#include "formats/base/lines.h"
#include "formats/base/numbers.h"

#define LIST_SIZE_MAX (256 * MIB)

static int by_key_and_time(const void *a, const void *b)
{
	const struct descriptor_span *x = a, *y = b;

	return x->key != y->key ? COMPARE(x->key, y->key) : COMPARE(x->first_ns, y->first_ns);
}

static bool parse_line(char *line, struct descriptor_span *span)
{
	uint64_t numbers[4];

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!parse_unsigned(strsep(&line, " "), 10, &numbers[i]) || !line)
			return false;
	*span = (struct descriptor_span){ descriptor_key((int32_t)numbers[0], (int32_t)numbers[1]),
					  numbers[2], numbers[3], line };
	return numbers[0] <= INT32_MAX && numbers[1] <= INT32_MAX;
}

int descriptor_list_load(struct descriptor_list *list, const char *path, struct error *err)
{
	struct lines lines;

	if (load_text(path, LIST_SIZE_MAX, &list->text, err))
		return -1;
	lines_init(&lines, list->text.bytes, list->text.size);
	for (char *line; (line = lines_next(&lines, NULL));) {
		if (!parse_line(line, vec_add(&list->spans))) {
			descriptor_list_fini(list);
			return error_set(err, "%s: line %zu is not PID FD FIRST_NS LAST_NS PATH",
					 path, lines.number);
		}
	}
	vec_sort(&list->spans, by_key_and_time);
	return 0;
}

void descriptor_list_fini(struct descriptor_list *list)
{
	vec_fini(&list->spans);
	free(list->text.bytes);
	list->text = (struct loaded_file){ 0 };
}
