# Benchmarks. docs/performance.md has the method. BENCH_FLAGS go to benches/compare.py or benches/server.py.

PYTHON ?= python3

.PHONY: bench bench-jobs bench-server

bench: needs build
	$(CARGO) bench --features bench --bench engine
	$(PYTHON) benches/compare.py $(BENCH_FLAGS)

bench-jobs: needs build
	$(PYTHON) benches/jobs.py

bench-server: needs build
	$(PYTHON) benches/server.py $(BENCH_FLAGS)
