# Benchmarks. docs/reference/performance.md has the method. BENCH_FLAGS go to the target's script.

PYTHON ?= python3

.PHONY: bench bench-jobs bench-kernels bench-server

# Single calls. `--works` names any operation, colourspace or operator.
bench: needs build
	$(PYTHON) benches/compare.py $(BENCH_FLAGS)

# Whole commands, on the files in the folder INPUTS or on generated ones.
bench-jobs: needs build
	$(PYTHON) benches/jobs.py $(if $(INPUTS),--inputs "$(INPUTS)") $(BENCH_FLAGS)

# Kernels alone under criterion, and the pixel API beside NPP on images that are already on the device.
bench-kernels: needs build
	MAGICK_ACCEL_DEVICE=opencl $(CARGO) bench --features bench --bench executor
	$(PYTHON) benches/npp.py $(BENCH_FLAGS)

# Served calls beside a driver in the process, many clients, and the pixel caches.
bench-server: needs build
	$(PYTHON) benches/server.py $(BENCH_FLAGS)
