# Debian's packages are unpacked, not installed, so nothing is started and the host stays as it is.
NODE_PACKAGES := containerd runc containernetworking-plugins busybox-static iproute2 libbpf1 libelf1 \
	nftables libnftables1 libnftnl11 libxtables12 libjansson4 libmnl0 libedit2 libbsd0 libmd0
NODE_TOOLS := .tools/node/.installed-$(firstword $(shell echo $(NODE_PACKAGES) | cksum))
CODE_SERVER_VERSION := 4.114.0
CODE_SERVER := .tools/code-server/.installed-$(CODE_SERVER_VERSION)

.PHONY: test-node node-machine

test-node: node-machine $(ENV) $(NODE_TOOLS) $(CODE_SERVER) ## Run our images and manifests on a real kubelet, in private namespaces; needs root
	go -C tools run ./cmd/images -version test -output "$(TOOLS)/node-images" $(abspath $(CONTROLLERS))
	go -C e2e test -count=1 -tags node -parallel 8 -timeout 20m -exec "$(CURDIR)/hack/isolate-node.sh" ./kubelet \
		-gateway-api "$$(go -C e2e list -m -f '{{.Dir}}' sigs.k8s.io/gateway-api)" $(TESTFLAGS)

node-machine:
	@hack/isolate-node.sh --check

# apt gets lists of its own, since the machine's may be missing or stale.
$(NODE_TOOLS): APT = apt-get -qq -o Dir::State::Lists="$(TOOLS)/node/apt/lists" -o Dir::Cache="$(TOOLS)/node/apt" -o APT::Sandbox::User=root
$(NODE_TOOLS):
	$(if $(shell command -v apt-get),,$(error make test-node takes containerd and runc from Debian 12, and needs apt-get))
	@echo "== unpack containerd, runc and the network tools into .tools/node"
	rm -rf .tools/node
	mkdir -p .tools/node/apt/lists/partial
	cd .tools/node/apt && $(APT) update && $(APT) download $(NODE_PACKAGES)
	for package in .tools/node/apt/*.deb; do dpkg -x "$$package" .tools/node || exit; done
	rm -rf .tools/node/apt
	@touch $@

$(CODE_SERVER):
	$(if $(CONDA),,$(error Install micromamba, mamba or conda, which fetches code-server))
	@echo "== install code-server into .tools/code-server"
	rm -rf .tools/code-server
	"$(CONDA)" create --yes --quiet --prefix "$(TOOLS)/code-server" --override-channels --channel conda-forge code-server=$(CODE_SERVER_VERSION)
	@touch $@
