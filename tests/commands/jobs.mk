build/tests/commands/test_jobs.log: build/tests/bench/lengthen
