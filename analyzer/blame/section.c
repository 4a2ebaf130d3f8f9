#include "analyzer/blame/blame.h"

static bool wanted(UNUSED const struct pass *pass, const struct query *query)
{
	return query->holders;
}

const struct topic topic_blame = { .reducer = &blame_reducer,
				   .wanted = wanted,
				   .annotate = blame_annotate };
