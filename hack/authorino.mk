# make test-authorino: the tests in e2e/authorino, which send checks to a real Authorino.
AUTHORINO := .tools/authorino-$(firstword $(shell cksum hack/authorino/go.mod))

.PHONY: test-addons test-authorino

test-addons: test-authorino

test-authorino: $(ENV) build $(AUTHORINO)/authorino $(AUTHORINO)/manifests.yaml ## Test routing/authorino and its example against a real Authorino
	AUTHORINO_ASSETS="$(CURDIR)/$(AUTHORINO)" go -C e2e test -tags authorino -count=1 -timeout 10m $(TESTFLAGS) ./authorino

# Authorino is not under test, so it is built without the race detector or symbols.
$(AUTHORINO)/authorino:
	GOFLAGS="$(filter-out -race,$(GOFLAGS))" CGO_ENABLED=0 go -C hack/authorino build -ldflags=-s -o "$(CURDIR)/$@" github.com/kuadrant/authorino

# The CRD is in the module that the build has downloaded.
$(AUTHORINO)/manifests.yaml: $(AUTHORINO)/authorino
	install -m 644 "$$(go -C hack/authorino list -m -f '{{.Dir}}' github.com/kuadrant/authorino)/install/manifests.yaml" $@
