//go:build node && !unit

package kubelet_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

const (
	admissionPeriod = 50 * time.Millisecond
	// A new pod's first readiness probe comes after 5 s.
	shortestGap = 3 * time.Second
)

// webhookServer is a controller that serves webhooks, and an object that has to pass them.
type webhookServer struct{ namespace, deployment, app, object string }

var webhookServers = []webhookServer{
	{"kubeflow", "pvcviewer-controller-manager", "pvcviewer",
		"{apiVersion: kubeflow.org/v1alpha1, kind: PVCViewer, metadata: {name: probe}, spec: {pvc: data, rwoScheduling: false}}"},
	{"kubeflow-workspaces", "workspaces-controller", "workspaces-controller",
		"{apiVersion: kubeflow.org/v1beta1, kind: Workspace, metadata: {name: probe}, spec: {kind: KIND, podTemplate: {volumes: {}, options: {imageConfig: standard, podConfig: small}}}}"},
}

// It replaces controllers' pods, so no other test runs beside it.
func TestTwoReplicasKeepTheWebhooksUp(t *testing.T) {
	namespace := newNamespace(t)
	kind := createKind(t, namespace, "jupyterlab")
	installed := fmt.Sprintf(kustomization, "../kubeflow-routing/config/overlays/standalone")
	single, double := harness.Kustomize(t, installed), harness.Kustomize(t, installed+"components: [../kubeflow-routing/config/components/highly-available]")

	for _, server := range webhookServers {
		object := &unstructured.Unstructured{}
		harness.Must(t, yaml.Unmarshal([]byte(strings.Replace(server.object, "KIND", kind, 1)), object))
		object.SetNamespace(namespace)
		admit := func(ctx context.Context) error {
			return harness.Cluster.Client.Create(ctx, object.DeepCopy(), client.DryRunAll)
		}
		// Parallel subtests end before the next test starts.
		t.Run(server.deployment, func(t *testing.T) {
			t.Parallel()
			// The pod that this replaces has no preStop hook yet, so the guide promises nothing for this rollout.
			server.rollOut(t, double)
			server.awaitReplicas(t, 2)
			eventually(t, func() error { return admit(t.Context()) })
			for _, change := range []func(*testing.T){server.restart, server.evictBoth} {
				sent, failures := during(t, admit, func() { change(t); server.awaitReplicas(t, 2) })
				if t.Logf("with two replicas, %d of %d requests failed", len(failures), sent); len(failures) > 0 {
					t.Error(errors.Join(failures[:min(3, len(failures))]...))
				}
			}

			// One replica does have a gap, which shows that these requests reach the webhook. The API server's
			// connection may hang until the new pod is there, so this time a request does not wait for that.
			server.rollOut(t, single)
			server.awaitReplicas(t, 1)
			eventually(t, func() error { return admit(t.Context()) })
			sent, failures := during(t, func(ctx context.Context) error {
				ctx, cancel := context.WithTimeout(ctx, shortestGap)
				defer cancel()
				return admit(ctx)
			}, func() { server.restart(t); server.awaitReplicas(t, 1) })
			if t.Logf("with one replica, %d of %d requests failed", len(failures), sent); len(failures) == 0 {
				t.Error("the requests do not notice a restart of the only replica")
			}
			harness.Must(t, harness.Cluster.Client.DeleteAllOf(t.Context(), &policyv1.PodDisruptionBudget{}, client.InNamespace(server.namespace)))
			eventually(t, func() error { return admit(t.Context()) })
		})
	}
}

// during sends one request after another for as long as the change takes.
func during(t *testing.T, request func(context.Context) error, change func()) (sent int, failures []error) {
	running, stop := context.WithCancel(t.Context())
	var sender sync.WaitGroup
	defer sender.Wait()
	defer stop()
	sender.Go(func() {
		wait.Until(func() {
			sent++
			if err := request(t.Context()); err != nil {
				failures = append(failures, err)
			}
		}, admissionPeriod, running.Done())
	})
	change()
	stop()
	sender.Wait()
	return sent, failures
}

// rollOut applies this controller's Deployment and budget, as the field manager that installed it.
func (s webhookServer) rollOut(t *testing.T, objects []*unstructured.Unstructured) {
	t.Helper()
	for _, object := range objects {
		if object.GetNamespace() == s.namespace && slices.Contains([]string{"Deployment", "PodDisruptionBudget"}, object.GetKind()) {
			harness.Must(t, harness.Cluster.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object.DeepCopy()), client.FieldOwner("kubectl")))
		}
	}
}

func (s webhookServer) restart(t *testing.T) {
	t.Helper()
	_, err := kubectl(t.Context(), "rollout", "restart", "deployment", s.deployment, "--namespace="+s.namespace)
	harness.Must(t, err)
}

func (s webhookServer) pods(t *testing.T) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	harness.Must(t, harness.Cluster.Client.List(t.Context(), &pods, client.InNamespace(s.namespace), client.MatchingLabels{"app": s.app}))
	return pods.Items
}

// awaitReplicas returns once the rollout is over, and the old pods have ended.
func (s webhookServer) awaitReplicas(t *testing.T, want int32) {
	t.Helper()
	await(t, s.namespace, s.deployment, func(d *appsv1.Deployment) error {
		pods := s.pods(t)
		unready := slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil || !workload.IsReady(&pod) })
		return harness.Expect(d.Status.ObservedGeneration == d.Generation && d.Status.UpdatedReplicas == want && len(pods) == int(want) && !unready,
			"it has %d pods, and the status %+v", len(pods), d.Status)
	})
}

// evictBoth does what kubectl drain does to a node that has both replicas.
func (s webhookServer) evictBoth(t *testing.T) {
	t.Helper()
	evict := func(pod *corev1.Pod) error {
		return harness.Cluster.Client.SubResource("eviction").Create(t.Context(), pod, &policyv1.Eviction{})
	}
	pods := s.pods(t)
	eventually(t, func() error { return evict(&pods[0]) })
	if err := evict(&pods[1]); !apierrors.IsTooManyRequests(err) {
		t.Errorf("the budget must refuse the second eviction until the first pod is replaced, but it gave %v", err)
		return
	}
	eventually(t, func() error { return evict(&pods[1]) })
}
