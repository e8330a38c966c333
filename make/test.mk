# The tests that CI runs, and the quick ones for use while editing. docs/internals/testing.md describes them.
# Each target goes on after a failure, and fails at its end.

.PHONY: test test-quick test-slow test-build test-needs c-harness
.PHONY: test-rust test-c test-quick-units test-quick-parity test-slow-install test-slow-devices
.PHONY: test-slow-rust test-slow-ways test-slow-c

RUST_TESTS = $(CARGO) test --release --workspace --no-fail-fast
C_TESTS = ctest --test-dir build/c-tests --parallel "$$(nproc)" --output-on-failure --no-tests=error
EACH_OF = $(MAKE) --no-print-directory --keep-going --jobs=1

# `.ci/run` empties this, because its `make test` has taken the slow ways too.
SLOW_WAYS = test-slow-ways

test: test-needs
	@$(EACH_OF) test-rust test-c

test-quick: needs build
	@$(EACH_OF) test-quick-units test-quick-parity

# The tests of installing mostly compile, so they take the time that the others leave idle.
test-slow: test-build
	@$(EACH_OF) --jobs=2 test-slow-install test-slow-devices

test-slow-install:
	@MAKEFLAGS= nice $(RUST_TESTS) --test install -- --ignored --test-threads=4 >build/test-slow-install.log 2>&1; \
	  status=$$?; cat build/test-slow-install.log; exit $$status

test-slow-devices:
	@MAKEFLAGS= $(EACH_OF) CARGO="$(CARGO)" test-slow-rust $(SLOW_WAYS) test-slow-c

test-rust:
	$(RUST_TESTS)

test-c: c-harness
	$(C_TESTS) --label-exclude slow

test-quick-units:
	$(RUST_TESTS) --lib --bins

test-quick-parity:
	TEST_COVER=one $(RUST_TESTS) --test parity -- --skip across::

# docs/internals/codecs.md says how to run the last of these by hand.
test-slow-rust:
	$(RUST_TESTS) -- --ignored --skip archives:: --skip from_source:: --skip longer_than_4_gib

test-slow-ways:
	TEST_WAYS=slow $(RUST_TESTS) --test parity --test pixels

test-slow-c: c-harness
	$(C_TESTS) --label-regex slow

test-build: test-needs
	$(RUST_TESTS) --no-run

test-needs: needs build build/wand/requirements.txt

c-harness: needs build
	cmake -S c-tests -B build/c-tests -DLIBRARIES="$(abspath $(RELEASE))" -DCMAKE_RULE_MESSAGES=OFF
	cmake --build build/c-tests --parallel "$$(nproc)" -- --no-print-directory

# The Python environment in which tests run Wand.
build/wand/requirements.txt: tests/clients/requirements.txt | needs
	python3 -m venv build/wand
	build/wand/bin/pip install -q -r $<
	cp $< $@
