//go:build node && !unit

package kubelet_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	pvcviewerv1alpha1 "github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	tensorboardv1alpha1 "github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
	workspacev1beta1 "github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const kubeconfig = `
apiVersion: v1
kind: Config
clusters: [{name: local, cluster: {server: "https://127.0.0.1:6443", certificate-authority: server.crt}}]
users: [{name: admin, user: {token: %s}}]
contexts: [{name: local, context: {cluster: local, user: admin}}]
current-context: local
`

const gatewayAddress = "127.0.0.1:8000"

// watcher is the administrator's client, for the tests that must miss no change.
var watcher client.WithWatch

// startControlPlane does without envtest, whose certificate pods would not accept at the Service's address.
func startControlPlane(ctx context.Context) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey(process.Loopback, []net.IP{net.ParseIP(nodeIP), net.ParseIP("10.96.0.1")}, nil)
	if err != nil {
		return err
	}
	token := rand.Text()
	if err := writeFiles(map[string]string{
		"server.crt": string(certificate), "server.key": string(key),
		"tokens.csv": token + ",admin,admin,system:masters\n", "kubeconfig": fmt.Sprintf(kubeconfig, token),
	}); err != nil {
		return err
	}
	if _, err := launch(process.Tool("etcd"), "--data-dir=etcd", "--unsafe-no-fsync"); err != nil {
		return err
	}
	server, err := launch(process.Tool("kube-apiserver"), "--etcd-servers=http://127.0.0.1:2379", "--advertise-address="+nodeIP,
		"--tls-cert-file=server.crt", "--tls-private-key-file=server.key", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc", "--service-account-key-file=server.key", "--service-account-signing-key-file=server.key",
		"--service-cluster-ip-range="+serviceRange, "--kubelet-preferred-address-types=InternalIP")
	if err != nil {
		return err
	}
	if err := server.Await(ctx, func() bool {
		if !process.Listening("127.0.0.1:6443") {
			return false
		}
		_, err := kubectl(ctx, "get", "--raw=/readyz")
		return err == nil
	}); err != nil {
		return err
	}
	asAdmin := "--kubeconfig=" + harness.Cluster.Kubeconfig
	_, managerErr := launch(process.Tool("kube-controller-manager"), asAdmin, "--secure-port=0", "--leader-elect=false", "--root-ca-file=server.crt",
		"--service-account-private-key-file=server.key", "--flex-volume-plugin-dir="+filepath.Join(dir, "flex"), "--node-monitor-grace-period=5m")
	_, schedulerErr := launch(process.Tool("kube-scheduler"), asAdmin, "--secure-port=0", "--leader-elect=false")
	return errors.Join(managerErr, schedulerErr, connect())
}

func connect() error {
	config, err := clientcmd.BuildConfigFromFlags("", harness.Cluster.Kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, routing.AddToScheme,
		notebookv1.AddToScheme, tensorboardv1alpha1.AddToScheme, pvcviewerv1alpha1.AddToScheme, workspacev1beta1.AddToScheme)
	if err := types.AddToScheme(scheme); err != nil {
		return err
	}
	watcher, err = client.NewWithWatch(config, client.Options{Scheme: scheme})
	harness.Cluster.Config, harness.Cluster.Client = config, watcher
	return err
}

// startGateway runs Traefik beside the kubelet, where it reaches the pods' addresses.
func startGateway(ctx context.Context) error {
	if _, err := kubectl(ctx, "create", "--validate=false", "--filename="+filepath.Join(*gatewayAPI, "config", "crd", "standard")); err != nil {
		return err
	}
	if _, err := kubectl(ctx, "wait", "crd", "--all", "--for=condition=Established", "--timeout=3m"); err != nil {
		return err
	}
	if err := harness.Cluster.Create(ctx, strings.NewReader(fmt.Sprintf(cluster.GatewayManifests, netip.MustParseAddrPort(gatewayAddress).Port()))); err != nil {
		return err
	}
	traefik, err := launch(process.Tool("traefik"), "--providers.kubernetesgateway=true", "--entrypoints.web.address="+gatewayAddress,
		"--providers.providersthrottleduration=500ms", "--global.checknewversion=false", "--global.sendanonymoususage=false")
	if err != nil {
		return err
	}
	return traefik.Await(ctx, func() bool { return process.Listening(gatewayAddress) })
}
