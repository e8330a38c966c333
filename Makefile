# The README describes the targets.

CARGO ?= cargo

.PHONY: all build test lint needs clean

all: build

build:
	$(CARGO) build --release --workspace

needs:
	@scripts/install-needs test
	@scripts/find-hosts

test: needs build
	$(CARGO) test --release --workspace

lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets -- -D warnings

clean:
	$(CARGO) clean

include $(wildcard make/*.mk)
