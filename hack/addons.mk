# make test-addons: the tests against real add-ons. Each add-on adds its own target to it.
KUEUE := .tools/kueue-$(firstword $(shell cksum hack/kueue/go.mod))

.PHONY: test-addons test-kueue

test-addons: test-kueue ## Test against real add-ons, such as Kueue, in private network namespaces

# The tests mostly wait, so more of them run at once than there are processors.
test-kueue: $(ENV) build $(KUEUE)/kueue $(KUEUE)/manifests.yaml
	KUEUE_ASSETS="$(CURDIR)/$(KUEUE)" go -C e2e test -tags kueue -count=1 -parallel 8 -timeout 20m $(TESTFLAGS) ./kueue

# Kueue is not under test, so it is built without the race detector or symbols.
$(KUEUE)/kueue:
	GOFLAGS="$(filter-out -race,$(GOFLAGS))" CGO_ENABLED=0 go -C hack/kueue build -ldflags=-s -o "$(CURDIR)/$@" sigs.k8s.io/kueue/cmd/kueue

# The manifests are in the module that the build has downloaded.
$(KUEUE)/manifests.yaml: $(KUEUE)/kueue | $(ENV)
	"$(TOOLS)/env/bin/kubectl" kustomize "$$(go -C hack/kueue list -m -f '{{.Dir}}' sigs.k8s.io/kueue)/config/default" > $@.part
	mv $@.part $@
