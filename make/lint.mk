# Checks of the Python and of the benchmarks' C, beside the Makefile's own of the Rust.

.PHONY: lint-python lint-c

lint: lint-python lint-c

build/lint/bin/mypy: | needs
	python3 -m venv build/lint
	build/lint/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0

lint-python: build/lint/bin/mypy
	build/lint/bin/ruff check --no-cache .
	build/lint/bin/ruff format --no-cache --check .
	build/lint/bin/mypy --strict --cache-dir=build/lint/cache benches examples tests/cluster tests/container

lint-c: needs
	for host in build/hosts/*; do \
	  $(CC) -fsyntax-only -Wall -Wextra -Werror -Iinclude $$(cat $$host/cflags) benches/*.c || exit; \
	done
