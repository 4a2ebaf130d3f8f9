# The registry's references are weak, and a weak reference alone takes nothing from an archive.
plockan: LDFLAGS += -Wl,--whole-archive
plockan: LIBS := -Wl,--no-whole-archive $(LIBS)
