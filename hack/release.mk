# make release: the files of a release, apart from the images, which make push publishes.
# Each platform compiles everything anew. PLATFORMS=linux/amd64 builds only that one.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: release

release: $(ENV) ## Build the plugin for PLATFORMS with a krew manifest, a manifest of each overlay for REGISTRY, and checksums, into dist/release/
	go -C tools run ./cmd/release -version "$(VERSION)" -commit "$(shell git rev-parse HEAD 2>/dev/null)" \
		-root "$(CURDIR)" -kubectl "$(TOOLS)/env/bin/kubectl" \
		-registry "$(REGISTRY)" -platforms "$(PLATFORMS)" -url "$(RELEASE_URL)" -dist "$(abspath $(DIST))"
