# The registry's references are weak, and a weak reference alone takes nothing from an archive.
REGISTERED = $(addprefix command_,report show diff context etm info dump contention record pack completion) \
	$(addprefix topic_,contention mmap_lock blame stuck bursts lockdep futex wait_cpu context etm plugins) \
	$(addprefix view_,folded pprof trace html worst at save)
plockan: LIBS += $(addprefix -u ,$(REGISTERED))
