# The tests that matter most on aarch64, under emulation and outside CI. They cross-compile, and unpack an arm64 system
# into build/arm. That needs Debian, micromamba, and Linux 6.7 or later with user namespaces. They take ten minutes or
# more on two cores.

.PHONY: test-arm

ARM := aarch64-unknown-linux-gnu
ARM_RELEASE := build/cross/target/$(ARM)/release
ARM_TEST = scripts/with-toolchain cargo test --release --workspace --target $(ARM)

# An emulated compiler takes a minute over each program, so only one schedule is run unless more are asked for.
test-arm: export TEST_SCHEDULES ?= cpu
test-arm: export TEST_WAYS = default older opencl
test-arm: export TEST_COVER = all
test-arm: export TEST_HOSTS = build/arm/hosts
test-arm: export MAGICK_ACCEL_TIMEOUT = 10min
test-arm: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER = $(abspath scripts/on-arm)
test-arm:
	@scripts/install-needs arm
	@scripts/fetch-arm
	scripts/with-toolchain cargo build --release --workspace --target $(ARM)
	$(ARM_TEST) --test abi
	$(ARM_TEST) --test command run_leaves_
	$(ARM_TEST) --test profile -- clients::each_private clients::any_arguments
	$(ARM_TEST) --test pixels rectangle::
	$(ARM_TEST) --test parity across::fused::
	TEST_WAYS=default $(ARM_TEST) --test parity -- codecs:: --skip php_and_python --skip bsymbolic --skip mebibyte
	$(ARM_TEST) --test trust a_host_that_fuses
	for host in build/arm/hosts/im6 build/arm/hosts/im7-hdri; do \
	  scripts/on-arm cc -Wall -Wextra -Werror -Iinclude $$(cat $$host/cflags) c-tests/module*.c \
	    -L$(ARM_RELEASE) -Wl,-rpath,$(abspath $(ARM_RELEASE)) -lmagick_accel $$(cat $$host/libs) -lm -o $$host/module && \
	  MAGICK_ACCEL=always MAGICK_ACCEL_SERVER=off scripts/on-arm $$host/module common || exit; \
	done
	$(MAKE) --no-print-directory dist ARCHITECTURES=aarch64
	tests/arm-archive
