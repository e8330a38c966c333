# Benchmarks. docs/reference/performance.md has the method. BENCH_FLAGS go to the target's script.

PYTHON ?= python3

.PHONY: bench bench-jobs bench-kernels bench-server

bench: needs build
	$(PYTHON) benches/compare.py $(BENCH_FLAGS)

bench-jobs: needs build
	$(PYTHON) benches/jobs.py $(if $(INPUTS),--inputs "$(INPUTS)") $(BENCH_FLAGS)

bench-kernels: needs build
	MAGICK_ACCEL_DEVICE=opencl $(CARGO) bench --features bench --bench executor
	$(PYTHON) benches/npp.py $(BENCH_FLAGS)

bench-server: needs build
	$(PYTHON) benches/server.py $(BENCH_FLAGS)
