# Installing and packaging. docs/guide/install.md describes the variables.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DESTDIR ?=
ARCHITECTURES ?= x86_64 aarch64
DIST_FOLDER ?= build

.PHONY: install uninstall deb dist

INSTALLER = PREFIX="$(PREFIX)" LIBDIR="$(LIBDIR)" DESTDIR="$(DESTDIR)" packaging/install

# `sudo make install` takes what `make` built: root may have no cargo, and must not own the build.
TAKES_BUILD = $(and $(SUDO_USER),$(wildcard $(RELEASE)/magick-accel))

install: $(if $(TAKES_BUILD),,build)
	@$(if $(TAKES_BUILD),packaging/check-fresh "$(RELEASE)")
	@$(INSTALLER) from "$(RELEASE)"

uninstall:
	@$(INSTALLER) undo

deb: build
	@CARGO="$(CARGO)" packaging/make-deb "$(RELEASE)" build

dist:
	@for architecture in $(ARCHITECTURES); do scripts/with-toolchain packaging/make-dist $$architecture "$(DIST_FOLDER)" || exit; done
