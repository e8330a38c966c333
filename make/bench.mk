# Benchmarks. docs/performance.md has the method. BENCH_FLAGS go to benches/compare.py.

PYTHON ?= python3

.PHONY: bench bench-jobs

bench: needs build
	$(CARGO) bench --bench engine
	$(PYTHON) benches/compare.py $(BENCH_FLAGS)

bench-jobs: needs build
	$(PYTHON) benches/jobs.py
