build/analyzer/naming/rules.o lint-tidy: build/analyzer/naming/builtin.rules.inc
