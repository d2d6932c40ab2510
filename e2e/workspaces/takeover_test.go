package workspaces_test

import (
	"fmt"
	"testing"
	"time"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

func TestTakeoverAdoptsEveryChildAndRestartsNothing(t *testing.T) {
	const namespace = harness.RecordedNamespace
	recording := harness.Replay(t, "testdata/takeover.json")
	controller := harness.Start(t, binary, recording.Settings)
	harness.Await(t, namespace, "analysis", isRunning, pendingRestart(false))
	harness.Await(t, namespace, "stats", isRunning, pendingRestart(false))

	patched := map[string]int{}
	for _, write := range controller.Writes(t, namespace) {
		if patched[write.String()]++; write.ObjectRef.Subresource != "status" && (write.Verb != "patch" || patched[write.String()] > 1) {
			t.Errorf("takeover may patch each child once, but it did: %s", write)
		}
	}
	if got := harness.Await(t, namespace, "paused", isPaused).Status.PauseTime; got != 1798194994522 {
		t.Errorf("the recorded pauseTime became %d", got)
	}
	recording.CheckUndisturbed(t)
	for _, child := range recording.Children {
		harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(child), child))
		if child.GetLabels()[owned.OwnerKindLabel] != "workspace.kubeflow.org" {
			t.Errorf("%s %s is not adopted: %v", child.GetKind(), child.GetName(), child.GetLabels())
		}
	}
	harness.Must(t, oneOfEach(t, namespace, 3, &appsv1.StatefulSetList{}, &corev1.ServiceList{}, &corev1.ServiceAccountList{}, &istiov1.VirtualServiceList{}))

	harness.Must(t, controller.Stop())
	second := harness.Start(t, binary, recording.Settings)
	if writes := append(second.Writes(t, namespace), second.Writes(t, "")...); len(writes) > 0 {
		t.Errorf("a second start wrote %v", writes)
	}
	recording.CheckUndisturbed(t)
}

// oneOfEach wants each list to hold one object for each of that many owners.
func oneOfEach(t *testing.T, namespace string, owners int, lists ...client.ObjectList) error {
	t.Helper()
	for _, children := range lists {
		counts := map[string]int{}
		harness.Must(t, meta.EachListItem(list(t, namespace, children), func(item runtime.Object) error {
			child, err := meta.Accessor(item)
			if err == nil && metav1.GetControllerOf(child) != nil {
				counts[metav1.GetControllerOf(child).Name]++
			}
			return err
		}))
		if len(counts) != owners || meta.LenList(children) != owners {
			return fmt.Errorf("%T has %d items of %d owners, not %d", children, meta.LenList(children), len(counts), owners)
		}
	}
	return nil
}

func TestKillingTheControllerHalfWayLeavesOneOfEachChild(t *testing.T) {
	const count = 200
	// This test comes last and leaves its objects to the cluster's end: deleting them would double its time.
	const namespace = "crowd"
	harness.Create(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	k := createKind(t, withRoles("view"))
	for i := range count {
		// Only some run, since pods would add nothing here but time.
		harness.Create(t, newWorkspace(namespace, fmt.Sprint("w", i), k, func(w *workspace) { w.Spec.Paused = i%20 != 0 }))
	}
	// Waiting in steps, a busy machine fails the test only if the work stalls.
	awaitServers := func(total int) {
		servers := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSetList"}}
		for seen := 0; seen < total; seen = len(servers.Items) {
			harness.Eventually(t, func() error {
				return harness.Expect(len(list(t, namespace, servers).Items) > seen, "only %d StatefulSets", seen)
			})
			time.Sleep(100 * time.Millisecond) // listing without a break would slow the controller down
		}
	}
	first := harness.Start(t, binary, harness.Both, noWebhooks)
	awaitServers(count / 2)
	first.Kill()
	children := []client.ObjectList{
		&gatewayv1.HTTPRouteList{}, &istiov1.VirtualServiceList{}, &corev1.ServiceList{}, &appsv1.StatefulSetList{}, &rbacv1.RoleBindingList{}, &corev1.ServiceAccountList{},
	}
	if oneOfEach(t, namespace, count, children...) == nil {
		t.Fatal("the controller finished before it was killed")
	}

	second := harness.Start(t, binary, harness.Both, noWebhooks)
	awaitServers(count)
	second.Settle(t)
	harness.Eventually(t, func() error { return oneOfEach(t, namespace, count, children...) })
	harness.Await(t, "", k.Name, usedBy(count))
}

func usedBy(count int32) func(*kind) error {
	return func(k *kind) error {
		return harness.Expect(k.Status.Workspaces == count && k.Status.PodTemplateOptions.ImageConfig != nil && len(k.Finalizers) == int(min(count, 1)),
			"its status is %+v, and its finalizers are %v", k.Status, k.Finalizers)
	}
}
