build/tests/commands/test_jobs.log: build/tests/bench/lengthen build/tests/bench/generate
