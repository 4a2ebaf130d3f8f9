build/analyzer/naming/rules.o: build/analyzer/naming/builtin.rules.inc build/analyzer/naming/user.rules.inc
