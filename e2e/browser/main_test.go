//go:build browser

// Package browser_test drives Chromium through Traefik and oauth2-proxy to real JupyterLab servers. It runs in a
// network namespace that has only loopback, so its programs use their usual ports. Run it with make test-browser.
package browser_test

import (
	"context"
	"errors"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

// The names are those in the guide.
const (
	dashboardHost = "kubeflow.example.com"
	dashboard     = "https://" + dashboardHost
	profileDomain = ".nb." + dashboardHost
)

func TestMain(m *testing.M) { harness.MainWith(m, run) }

func run(m *testing.M) (code int, err error) {
	if err := process.IsolateNetwork(); err != nil {
		return 0, err
	}
	ctx := context.Background()
	harness.Cluster, err = cluster.Start(ctx, cluster.Options{
		Isolated: true, RefuseEncodedSlashes: true, Types: []func(*runtime.Scheme) error{v1.AddToScheme},
		TraefikFlags: []string{
			"--entrypoints.https.address=" + process.Loopback + ":443", "--entrypoints.https.http.middlewares=login@file",
			"--providers.file.filename=" + process.Root("e2e", "browser", "testdata", "traefik.yaml"),
		},
	})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, harness.Cluster.Stop()) }()
	if err := errors.Join(serveHTTPS(ctx), startWebApp(ctx)); err != nil {
		return 0, err
	}
	// Kubeflow's image has no token, and takes any origin and host.
	jupyterLab := node.JupyterLab("", "--ServerApp.allow_origin=*", "--ServerApp.allow_remote_access=True")
	otherPage := node.Serve(func(*node.Pod, int32) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "testdata/other.html") })
	})
	images := node.Images{harness.JupyterLabImage: jupyterLab}
	if err := node.Start(harness.Cluster, node.Options{ProgramFor: images.Or(otherPage), OwnAddresses: true}); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// serveHTTPS replaces the gateway's listener. Browsers send the Sec-Fetch headers only over HTTPS.
func serveHTTPS(ctx context.Context) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey(dashboardHost, nil, []string{"*" + profileDomain})
	if err != nil {
		return err
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "kubeflow", Name: "site"},
		Type:       corev1.SecretTypeTLS, Data: map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key},
	}
	if err := harness.Cluster.Client.Create(ctx, secret); err != nil {
		return err
	}
	gateway := &gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Namespace: "kubeflow", Name: "kubeflow-gateway"}}
	return harness.Cluster.Client.Patch(ctx, gateway, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"listeners": [{
		"name": "https", "protocol": "HTTPS", "port": 443,
		"tls": {"certificateRefs": [{"name": "site"}]}, "allowedRoutes": {"namespaces": {"from": "All"}}
	}]}}`)))
}
