# Checks that are too large for CI: they take minutes, and 10 GiB of memory.

.PHONY: test-size

SIZE_HOST ?= build/hosts/im7

test-size: needs build
	$(CC) -O2 -Wall -Wextra -Werror -Iinclude $$(cat $(SIZE_HOST)/cflags) -o build/size c-tests/safety/size.c \
	  -L$(RELEASE) -Wl,-rpath,$(abspath $(RELEASE)) -lmagick_accel $$(cat $(SIZE_HOST)/libs)
	for part in growth huge; do \
	  MAGICK_ACCEL=always MAGICK_ACCEL_LOG=1 MAGICK_ACCEL_SERVER=off \
	    LD_PRELOAD=$(abspath $(RELEASE))/libmagick_accel_preload.so build/size $$part || exit; \
	done
