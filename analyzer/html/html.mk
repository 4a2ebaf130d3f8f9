# The page's files are built into the program.

build/analyzer/html/template.o: $(patsubst %,build/%.inc,$(call find,analyzer/html/page,*.*))
