CONTROLLERS := $(patsubst %/main.go,%,$(wildcard *-controller/main.go))
MODULES := routing internal $(CONTROLLERS) kubectl-routing tools e2e

TOOLS := $(CURDIR)/.tools
ENV := .tools/env/.installed-$(firstword $(shell cksum environment.yml))
CONTROLLER_GEN_VERSION := v0.22.0
CONTROLLER_GEN := .tools/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
# These packages of e2e would take make test past ten minutes on two cores, or need apt-get.
SLOW := ship library preview mesh/central release monitoring
# These take longest, so they start first.
LONG := ./faults ./notebook ./workspaces
TESTFLAGS ?=
BENCHFLAGS ?=
# A count, since at a deadline Go's fuzzer sometimes fails with its own "context deadline exceeded".
FUZZTIME ?= 30000x
DIST ?= dist
# The controllers are released together, so any of their tags gives the version.
VERSION ?= $(or $(notdir $(shell git describe --tags --match '*-controller/v*' --always --dirty 2>/dev/null)),dev)
IMAGES = go -C tools run ./cmd/images -version "$(VERSION)" -commit "$(shell git rev-parse HEAD 2>/dev/null)"

export KUBEBUILDER_ASSETS := $(TOOLS)/env/bin
# Each module must build from its own go.mod, which the workspace would hide.
export GOWORK := off
# Images need these two. Every target uses them, so that each package is compiled once. -race needs cgo.
# The detector must be in the built controllers too, so it cannot stay among the tests' flags.
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath $(if $(RACE)$(filter -race,$(TESTFLAGS)),-race)
export CGO_ENABLED := $(if $(filter -race,$(GOFLAGS)),1,0)
# Cached findings name their files by full path. In a cache shared with another checkout, nolint comments are looked for there.
export GOLANGCI_LINT_CACHE ?= $(TOOLS)/lint-cache

.DEFAULT_GOAL := help
.PHONY: help tools build images push demo unit test test-slow bench soak fuzz lint generate tidy check-generated clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: $(ENV) build ## Run a local cluster with a gateway and real servers, until Ctrl-C
	go -C e2e build -o "$(TOOLS)/demo" ./cmd/demo
	@exec "$(TOOLS)/demo"

# The tag leaves out the files that need a cluster, and the filter the packages that run on a local one.
unit: export GOWORK := $(CURDIR)/go.work
unit: export KUBEBUILDER_ASSETS := /nonexistent
unit: ## Run the tests that need no cluster, through go.work
	@set -e; packages=$$(go list -tags unit -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.TestImports}} {{.XTestImports}}{{end}}' work); \
		go test -tags unit -count=1 $(TESTFLAGS) $$(echo "$$packages" | awk '!/e2e\/rig\/harness/ { print $$1 }')

test: $(ENV) build ## Run every module's tests, the end-to-end ones included; RACE=1 adds the race detector
	@failed=; for module in $(MODULES); do echo "== test $$module"; \
		packages=$$(go -C $$module list -e $$(test $$module != e2e || echo $(LONG)) ./... | grep -v $(SLOW:%=-e '/e2e/%$$')) && \
		go -C $$module test -count=1 -p 2 -timeout 20m $(TESTFLAGS) $$packages || failed="$$failed $$module"; done; \
		test -z "$$failed" || { echo "Tests failed in:$$failed"; exit 1; }

test-slow: $(ENV) build ## Run the end-to-end tests that make test leaves out: installs, releases, previews, alerts and imports
	go -C e2e test -count=1 -p 2 -timeout 20m $(TESTFLAGS) $(SLOW:%=./%)

bench: $(ENV) build ## Measure the built controllers against a real API server; BENCHFLAGS=-h lists the choices
	go -C e2e run ./cmd/bench $(BENCHFLAGS)
	$(if $(BENCHFLAGS),,go -C routing test -run '^$$' -bench . -benchmem .)

soak: test-slow ## Run the slow tests, then the fault tests at length, and watch memory and goroutines for ten minutes
	go -C e2e test -count=1 -timeout 90m -v ./faults -soak $(TESTFLAGS)

fuzz: ## Fuzz each parser for FUZZTIME
	hack/fuzz.sh $(FUZZTIME) $(MODULES)

build: ## Build the controllers and the kubectl plugin into bin/
	@set -e; for controller in $(CONTROLLERS); do echo "== build bin/$$controller"; \
		go -C $$controller build -o ../bin/$$controller .; done
	@echo "== build bin/kubectl-routing"; go -C kubectl-routing build -o ../bin/kubectl-routing .
	@echo "== build bin/model-controller"; go -C routing build -o ../bin/model-controller ./examples/model-controller

images: ## Build an image of each controller into dist/, for docker load
	$(IMAGES) -output "$(abspath $(DIST))" $(abspath $(CONTROLLERS))

push: ## Publish the images for amd64 and arm64 as REGISTRY/<controller>:VERSION
	$(if $(strip $(REGISTRY)),,$(error Set REGISTRY to a host and an optional path, as in registry.example/kubeflow))
	$(IMAGES) -registry "$(REGISTRY)" $(abspath $(CONTROLLERS))

lint: $(ENV) ## Run go vet and golangci-lint, and check that each go.mod is tidy
	@set -e; for module in $(MODULES); do echo "== lint $$module"; \
		(cd $$module && go mod tidy -diff && go vet ./... && "$(TOOLS)/env/bin/golangci-lint" run --allow-serial-runners); done

generate: $(CONTROLLER_GEN) ## Regenerate deep copies, CRDs and RBAC
	@set -e; for controller in $(CONTROLLERS); do echo "== generate $$controller"; \
		hack/generate.sh "$(CURDIR)/$(CONTROLLER_GEN)" $$controller; done
	cd routing/examples/inference-controller && "$(CURDIR)/$(CONTROLLER_GEN)" object crd rbac:roleName=inference-controller paths=. output:crd:dir=config output:rbac:dir=config

check-generated: ## Fail if a generated file is stale
	@sums() { find $(CONTROLLERS) routing/examples -type f -exec cksum {} + | sort; }; before=$$(sums); \
		$(MAKE) --no-print-directory generate || exit 1; \
		test "$$before" = "$$(sums)" || { echo "Generated files were stale; commit what make generate changed."; exit 1; }

tidy: ## Tidy every go.mod
	@set -e; for module in $(MODULES); do go -C $$module mod tidy; done

tools: $(ENV) ## Install the programs in environment.yml into .tools/

clean: ## Remove everything that was built or installed
	rm -rf bin dist .tools

# Targets that need root or Istio keep their own tools and rules.
include $(wildcard hack/*.mk)

$(ENV):
	$(if $(CONDA),,$(error Install micromamba, mamba or conda (https://mamba.readthedocs.io), which fetches the programs in environment.yml))
	@echo "== install environment.yml into .tools/env"
	rm -rf .tools/env
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env create --prefix "$(TOOLS)/env" --file environment.yml
	@touch $@

$(CONTROLLER_GEN):
	GOBIN="$(CURDIR)/$(@D)" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)
