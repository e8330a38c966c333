# Benchmarks. docs/performance.md has the method. BENCH_FLAGS go to the target's script.

PYTHON ?= python3

.PHONY: bench bench-jobs bench-server

bench: needs build
	$(CARGO) bench --features bench --bench engine
	$(PYTHON) benches/compare.py $(BENCH_FLAGS)

bench-jobs: needs build
	$(PYTHON) benches/jobs.py $(if $(INPUTS),--inputs "$(INPUTS)") $(BENCH_FLAGS)

bench-server: needs build
	$(PYTHON) benches/server.py $(BENCH_FLAGS)
