//go:build node && !unit

package kubelet_test

import (
	"context"
	"fmt"
	"path/filepath"
	"syscall"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// Lowering an OOM score or raising a limit needs CAP_SYS_RESOURCE, which root in a container may lack.
const containerdConfig = `
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"] # it writes to /opt
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %q
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = %q
conf_dir = %q
`

const networkConfig = `{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": %q, "routes": [{"dst": %q}]}}]}`

// Only these namespaces can reach the kubelet, so it asks for no credentials. A disk that others
// fill must cost no pod and no image.
const kubeletConfig = `
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
failSwapOn: false
oomScoreAdj: 0
maxOpenFiles: %d
makeIPTablesUtilChains: false
resolvConf: ""
clusterDNS: [%s]
clusterDomain: cluster.local
volumePluginDir: %s
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
volumeStatsAggPeriod: 5s
`

var kubelet *process.Process

func startContainerd(ctx context.Context) error {
	if err := writeFiles(map[string]string{
		"containerd.toml":   fmt.Sprintf(containerdConfig, pauseImage, process.Root(".tools", "node", "usr", "lib", "cni"), filepath.Join(dir, "cni")),
		"cni/pods.conflist": fmt.Sprintf(networkConfig, podRange, serviceRange),
	}); err != nil {
		return err
	}
	containerd, err := launch("containerd", "--config=containerd.toml")
	if err != nil {
		return err
	}
	return containerd.Await(ctx, func() bool { _, err := run(ctx, "ctr", "version"); return err == nil })
}

func startNode(ctx context.Context) error {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return err
	}
	if err := writeFiles(map[string]string{"kubelet.yaml": fmt.Sprintf(kubeletConfig, files.Max, nodeIP, filepath.Join(dir, "flex"))}); err != nil {
		return err
	}
	if err := startKubelet(ctx); err != nil {
		return err
	}
	// The size of the connection table is the whole machine's.
	proxy, err := launch(process.Tool("kube-proxy"), "--kubeconfig="+harness.Cluster.Kubeconfig, "--hostname-override="+nodeName,
		"--proxy-mode=nftables", "--cluster-cidr="+podRange, "--oom-score-adj=0",
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0")
	if err != nil {
		return err
	}
	return proxy.Await(ctx, func() bool { return process.Listening("10.96.0.1:443") })
}

func startKubelet(ctx context.Context) (err error) {
	if kubelet, err = launch(process.Tool("kubelet"), "--config=kubelet.yaml", "--kubeconfig="+harness.Cluster.Kubeconfig,
		"--node-ip="+nodeIP, "--hostname-override="+nodeName); err != nil {
		return err
	}
	return kubelet.Await(ctx, func() bool { return cluster.AnswersOK(ctx, "http://127.0.0.1:10248/healthz") })
}
