# make test-mesh: the tests in e2e/istio, which run Istio's control plane. Nothing else needs these tools.
ISTIO := .tools/istio-$(firstword $(shell cksum hack/istiod/go.mod))
HELM_VERSION := 4.2.0
HELM := .tools/helm-$(HELM_VERSION)/bin/helm
LUAJIT_VERSION := 2.1.1744318430
LUAJIT := .tools/luajit-$(LUAJIT_VERSION)/bin/luajit

.PHONY: test-mesh

test-mesh: $(ENV) build $(ISTIO)/pilot-discovery $(ISTIO)/chart.yaml $(LUAJIT) ## Test routes and authorization in the configuration of a real istiod
	PATH="$(CURDIR)/$(dir $(LUAJIT)):$$PATH" ISTIO_ASSETS="$(CURDIR)/$(ISTIO)" \
		go -C e2e test -tags istio -count=1 -timeout 20m $(TESTFLAGS) ./istio

# istiod is not under test, so it is built without the race detector or symbols. Istio's own releases have the tag too,
# which leaves out much generated code.
$(ISTIO)/pilot-discovery:
	GOFLAGS="$(filter-out -race,$(GOFLAGS))" CGO_ENABLED=0 go -C hack/istiod build -tags disable_pgv -ldflags=-s \
		-o "$(CURDIR)/$@" istio.io/istio/pilot/cmd/pilot-discovery

# The chart is in the module that the build has downloaded.
$(ISTIO)/chart.yaml: $(ISTIO)/pilot-discovery | $(HELM)
	$(HELM) template istiod "$$(go -C hack/istiod list -m -f '{{.Dir}}' istio.io/istio)/manifests/charts/istio-control/istio-discovery" \
		--namespace istio-system --set pilot.env.PILOT_ENABLE_AMBIENT=true --set pilot.cni.enabled=true > $@.part
	mv $@.part $@

$(HELM): | $(ENV)
	"$(CONDA)" create --yes --prefix "$(TOOLS)/helm-$(HELM_VERSION)" --override-channels --channel conda-forge kubernetes-helm=$(HELM_VERSION)

# Runs the ingress's cookie filter, as Envoy's own LuaJIT would.
$(LUAJIT): | $(ENV)
	"$(CONDA)" create --yes --prefix "$(TOOLS)/luajit-$(LUAJIT_VERSION)" --override-channels --channel conda-forge luajit=$(LUAJIT_VERSION)
