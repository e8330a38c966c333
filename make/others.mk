# Parity on hosts and drivers that CI does not have, and on more cases than it has time for.
# docs/internals/testing.md lists them.

.PHONY: test-hosts test-drivers test-chains

OTHER := $(abspath build/other)
PARITY = $(RUST_TESTS) --test parity -- --include-ignored
ON_DRIVER = TEST_WAYS=opencl TEST_COVER=all TEST_HOSTS="$(OTHER)/two-hosts" OCL_ICD_VENDORS="$(OTHER)/$(1)/etc/OpenCL/vendors"

test-hosts: export TEST_WAYS ?= default older opencl
test-hosts: export TEST_COVER ?= all
test-hosts: needs build
	scripts/fetch-others hosts
	TEST_HOSTS="$(OTHER)/hosts" $(PARITY)

test-chains: needs build
	TEST_CHAINS=2600 TEST_WAYS="default older" $(PARITY) chains::settings chains::tight

# Intel's runtime needs a newer C++ library than Debian's ImageMagick brings.
# Rusticl 22.3 has no double precision, and ends the CPU schedule's long loops early. The self-check must find the wrong
# pixels that result.
test-drivers: needs build
	scripts/fetch-others drivers
	$(call ON_DRIVER,pocl7) $(PARITY) other_drivers::with_doubles
	$(call ON_DRIVER,intel) TEST_PRELOAD="$(OTHER)/intel/lib/libstdc++.so.6" $(PARITY) other_drivers::with_doubles
	$(call ON_DRIVER,rusticl) RUSTICL_ENABLE=llvmpipe LD_LIBRARY_PATH="$(OTHER)/rusticl/usr/lib/x86_64-linux-gnu" \
	  $(PARITY) other_drivers::without_doubles
