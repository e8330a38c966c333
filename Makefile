# docs/guide/install.md and docs/internals/testing.md describe the targets.

CARGO ?= cargo
RELEASE := $(or $(CARGO_TARGET_DIR),target)/release

.PHONY: all build demo lint needs clean

all: build

build:
	$(CARGO) build --release --workspace

demo:
	@scripts/install-needs demo
	@$(MAKE) --no-print-directory build
	@scripts/demo "$(RELEASE)/magick-accel" "$(IMAGE)"

needs:
	@scripts/install-needs test
	@scripts/find-hosts

lint:
	@scripts/install-needs build
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets --all-features -- -D warnings

clean:
	$(CARGO) clean

include $(wildcard make/*.mk)
