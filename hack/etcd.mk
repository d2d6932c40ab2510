# etcd 3.6, for some tests and the benchmark. The API server streams no list with conda-forge's 3.4.
ETCD := .tools/etcd/.built-$(firstword $(shell cksum hack/etcd/go.mod))

test soak bench tools: $(ETCD)

$(ETCD):
	GOFLAGS="$(filter-out -race,$(GOFLAGS))" CGO_ENABLED=0 go -C hack/etcd build -ldflags=-s -o "$(TOOLS)/etcd/etcd" go.etcd.io/etcd/server/v3
	@touch $@
