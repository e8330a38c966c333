# The Dockerfile of docs/guide/containers.md, carried out in a bare Debian tree, outside CI. It needs root.
# ARCHIVE names an x86_64 archive that is there already. Without it, `make dist` builds one.

.PHONY: test-container

test-container:
	@scripts/install-needs container
	$(if $(ARCHIVE),,$(MAKE) --no-print-directory dist ARCHITECTURES=x86_64)
	version=$$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml); \
	  $(if $(filter 0,$(shell id -u)),,sudo) python3 -B -u tests/container/recipe.py \
	  "$(or $(ARCHIVE),$(DIST_FOLDER)/magick-accel-$$version-x86_64.tar.gz)"
