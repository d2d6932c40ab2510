//go:build istio

// Package istio_test runs the built controllers and the shipped overlays beside a real istiod, and
// follows requests through the configuration that it sends. Run it with make test-mesh.
package istio_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/istiod"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	workspacev1 "github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// stockIngress is the label of Kubeflow's ingress pods, by which istiod also finds them for a Kubernetes Ingress.
const stockIngress = "ingressgateway"

var (
	controlPlane *istiod.Istiod
	node         *istiod.Node
)

func TestMain(m *testing.M) { harness.MainWith(m, run) }

func run(m *testing.M) (code int, err error) {
	// Pods have addresses here that belong to nobody, and the Workspace probe really calls them.
	if err := process.IsolateNetwork(); err != nil {
		return 0, err
	}
	ctx := context.Background()
	harness.Cluster, err = cluster.Start(ctx, cluster.Options{
		ForIstiod: true, Types: []func(*runtime.Scheme) error{securityv1.AddToScheme, notebookv1.AddToScheme, workspacev1.AddToScheme},
	})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, harness.Cluster.Stop()) }()
	if controlPlane, err = istiod.Start(ctx, harness.Cluster); err != nil {
		return 0, err
	}
	if node, err = istiod.StartNode(ctx, harness.Cluster); err != nil {
		return 0, err
	}
	if err := errors.Join(createFrom(ctx, "ingress.yaml", stockIngress), createFrom(ctx, "kubeflow.yaml", ""), createFrom(ctx, "stripping.yaml", "")); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// createFrom creates the objects of a file in testdata, with the name in place of NAME.
func createFrom(ctx context.Context, file, name string) error {
	text, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		return err
	}
	return harness.Cluster.Create(ctx, strings.NewReader(strings.ReplaceAll(string(text), "NAME", name)))
}

func create(t *testing.T, format string, args ...any) {
	t.Helper()
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(fmt.Sprintf(format, args...))))
}

// eventually waits until one look at the mesh passes every check.
func eventually(t *testing.T, checks ...check) {
	t.Helper()
	harness.Eventually(t, func() error {
		mesh, err := xds.Look(t.Context(), harness.Cluster.Client, controlPlane.HTTPAddress, controlPlane.XDSAddress)
		if err != nil {
			return err
		}
		defer mesh.Close()
		for _, passes := range checks {
			if err := passes(mesh); err != nil {
				return err
			}
		}
		return nil
	})
}

// The stand-in for Kubeflow works before any controller runs.
func TestTheDashboardTakesWhatNothingElseDoes(t *testing.T) {
	eventually(t, browser("", siteURL+"/notebook/none/such/").hasNoRoute())
}
