//go:build kueue

// Package kueue_test runs the built Notebook and Workspaces controllers beside a real Kueue. Run it with make test-addons.
package kueue_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	workspacev1 "github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const (
	kueueNamespace = "kueue-system"

	configuration = `
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
leaderElection: {leaderElect: false}
health: {healthProbeBindAddress: "0"}
metrics: {bindAddress: "0"}
featureGates: {VisibilityOnDemand: false}
webhook: {host: 127.0.0.1, port: 443, certDir: %q}
integrations: {frameworks: [batch/job, pod, deployment, statefulset]}
`
	sharedObjects = `
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: urgent}, value: 100}
`
)

var runningKueue *process.Process

func TestMain(m *testing.M) { harness.MainWith(m, run) }

func run(m *testing.M) (code int, err error) {
	// Kueue's webhooks are on port 443.
	if err := process.IsolateNetwork(); err != nil {
		return 0, err
	}
	ctx := context.Background()
	harness.Cluster, err = cluster.Start(ctx, cluster.Options{
		ForIstiod: true, WithoutMesh: true, Types: []func(*runtime.Scheme) error{notebookv1.AddToScheme, workspacev1.AddToScheme},
	})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, harness.Cluster.Stop()) }()
	assets := os.Getenv("KUEUE_ASSETS")
	if err := installKueue(ctx, assets); err != nil {
		return 0, err
	}
	if err := startKueue(ctx, assets); err != nil {
		return 0, err
	}
	if err := node.Start(harness.Cluster, node.Options{ProgramFor: unlessGated, OwnAddresses: true}); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func unlessGated(pod *corev1.Pod) node.Program {
	if len(pod.Spec.SchedulingGates) > 0 {
		return nil
	}
	return node.Serve(func(*node.Pod, int32) http.Handler { return idleJupyter })
}

var idleJupyter = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	answer := "[]"
	if strings.HasSuffix(r.URL.Path, "/status") {
		answer = `{"last_activity": "2020-01-02T03:04:05Z"}`
	}
	_, _ = io.WriteString(w, answer)
})

// installKueue creates what Kueue needs of its own manifests, with a Service that leads to this machine.
func installKueue(ctx context.Context, assets string) error {
	text, err := os.ReadFile(filepath.Join(assets, "manifests.yaml"))
	if err != nil {
		return fmt.Errorf("read Kueue's manifests from KUEUE_ASSETS (make test-addons provides them): %w", err)
	}
	objects, err := cluster.Decode(bytes.NewReader(text))
	if err != nil {
		return err
	}
	needed := []string{"Namespace", "CustomResourceDefinition", "Secret", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}
	for _, object := range objects {
		if !slices.Contains(needed, object.GetKind()) {
			continue
		}
		if err := harness.Cluster.Client.Create(ctx, object); err != nil {
			return fmt.Errorf("create %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return harness.Cluster.Client.Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: kueueNamespace, Name: "kueue-webhook-service"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	})
}

// startKueue returns once Kueue's webhooks answer.
func startKueue(ctx context.Context, assets string) error {
	c := harness.Cluster
	certificates, settings := filepath.Join(c.Dir, "kueue-certificates"), filepath.Join(c.Dir, "kueue.yaml")
	if err := errors.Join(os.MkdirAll(certificates, 0o700), os.WriteFile(settings, fmt.Appendf(nil, configuration, certificates), 0o600)); err != nil {
		return err
	}
	command := exec.Command(filepath.Join(assets, "kueue"), "--config="+settings)
	command.Env = []string{"KUBECONFIG=" + c.Kubeconfig}
	running, err := process.Start(command, filepath.Join(c.Dir, "kueue.log"))
	if err != nil {
		return err
	}
	runningKueue = running
	c.OnStop(func() error { running.Kill(); return nil })
	if err := running.Await(ctx, func() bool { return mountCertificate(ctx, certificates) }); err != nil {
		return err
	}
	return running.Await(ctx, func() bool { return c.Create(ctx, strings.NewReader(sharedObjects)) == nil })
}

// mountCertificate copies the certificate that Kueue has made into a folder, as a kubelet would.
func mountCertificate(ctx context.Context, dir string) (mounted bool) {
	secret := &corev1.Secret{}
	err := harness.Cluster.Client.Get(ctx, client.ObjectKey{Namespace: kueueNamespace, Name: "kueue-webhook-server-cert"}, secret)
	for name, content := range secret.Data {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return err == nil && len(secret.Data) > 0
}
