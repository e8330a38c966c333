# The C headers.

.PHONY: headers

headers:
	WRITE_HEADERS=1 $(CARGO) test -q --test headers headers_equal
