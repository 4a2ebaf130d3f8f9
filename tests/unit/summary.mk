# These analyse captures themselves, and the registry's weak references link no topic.
build/tests/unit/test_summary_bytes build/tests/scenario/test_wait_series: \
	LDFLAGS += -Wl,-u,topic_contention -Wl,-u,topic_blame
