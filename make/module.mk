# The generated files, and an ImageMagick with its module replaced.

.PHONY: headers declines manual test-replace

headers:
	WRITE_HEADERS=1 $(CARGO) test -q --test headers headers_equal

declines:
	WRITE_DECLINES=1 $(CARGO) test -q -p magick-accel-base --test declines the_page

manual:
	WRITE_MANUAL=1 $(CARGO) test -q --release --workspace --bin magick-accel manual::

REBUILT := build/replace/hosts/rebuilt

# The C harness is linked with MagickCore first, so that it reaches opencl.h through the host.
test-replace: build
	@[ -n "$(MAGICK_SOURCE)" ] || { echo "usage: make test-replace MAGICK_SOURCE=DIR" >&2; exit 2; }
	replace/build-test-host "$(MAGICK_SOURCE)"
	$(CC) -Wall -Wextra -Werror -Iinclude $$(cat $(REBUILT)/cflags) c-tests/module*.c $$(cat $(REBUILT)/libs) \
	  -L"$(RELEASE)" -lmagick_accel -lm -o build/replace/module
	LD_LIBRARY_PATH="$(RELEASE)" MAGICK_ACCEL=always MAGICK_ACCEL_SERVER=off POCL_DEVICES="basic pthread" \
	  MAGICK_ACCEL_DEVICE=opencl \
	  build/replace/module environment preload
	TEST_HOSTS=build/replace/hosts TEST_WAYS="default older opencl" TEST_COVER=all $(RUST_TESTS) --test parity -- --include-ignored
