# The files of page/ become one, which is built into the program.

PAGE = $(srcdir)/analyzer/render/html/page

# Each comes after those that it imports.
PAGE_MODULES = dom units store theme tooltip summary table bars series selection time_plot \
	long_waits row_detail lock_table brush heat_map cpu_timeline flame_tree flame_graph \
	report_flame report diff_names diff_detail diff_table diff_charts diff main

build/analyzer/render/html/page.inc: $(srcdir)/analyzer/render/html/join.sh $(wildcard $(PAGE)/*)
	$(call say,EMBED) sh $< $(PAGE) $(PAGE_MODULES) >$@.html && $(call embed,$@.html)

build/analyzer/render/html/template.o: build/analyzer/render/html/page.inc
