# The page's files are built into the program.

build/analyzer/render/html/template.o: $(patsubst %,build/%.inc,$(call find,analyzer/render/html/page,*.*))
