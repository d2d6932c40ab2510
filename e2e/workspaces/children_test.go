package workspaces_test

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func awaitRoles(t *testing.T, w *workspace, roles ...string) {
	t.Helper()
	subjects := []rbacv1.Subject{{Kind: "ServiceAccount", Name: "ws-" + w.Name, Namespace: w.Namespace}}
	harness.Eventually(t, func() error {
		var bound []string
		for _, binding := range list(t, w.Namespace, &rbacv1.RoleBindingList{}).Items {
			if bound = append(bound, binding.RoleRef.Name); !slices.Equal(binding.Subjects, subjects) {
				return harness.Expect(false, "%s has the subjects %v", binding.Name, binding.Subjects)
			}
		}
		slices.Sort(bound)
		return harness.Expect(slices.Equal(bound, roles), "the roles are %q, not %q", bound, roles)
	})
}

func ownedBy(w *workspace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(w, v1beta1.GroupVersion.WithKind("Workspace"))}}
}

func TestChildren(t *testing.T) {
	k := createKind(t)
	// What Kubeflow's controller, or someone's hand, may have left.
	misbound := create(t, createKind(t, withRoles("kubeflow-edit", "view")), func(w *workspace) { w.Name = "my-ws" })
	harness.Create(t, &rbacv1.RoleBinding{ObjectMeta: ownedBy(misbound, "ws-my-ws-decf05de"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"}})
	doubled := create(t, k, paused)
	for _, name := range []string{"ws-mine-aaaaa", "ws-mine-bbbbb"} {
		service := &corev1.Service{ObjectMeta: ownedBy(doubled, name), Spec: corev1.ServiceSpec{
			Selector: map[string]string{nameLabel: doubled.Name, "statefulset": doubled.Name},
			Ports:    []corev1.ServicePort{{Name: "http-1", Port: 1, TargetPort: intstr.FromInt32(1)}},
		}}
		service.Labels = map[string]string{nameLabel: doubled.Name}
		harness.Create(t, service)
	}
	controller := harness.Start(t, binary, harness.Sidecar, noWebhooks)

	parallel(t, "roles are granted under Kubeflow's names, repaired and revoked", func(t *testing.T) {
		awaitRoles(t, misbound, "kubeflow-edit", "view")
		binding := harness.Edit(t, misbound.Namespace, "ws-my-ws-decf05de", func(b *rbacv1.RoleBinding) {
			b.Subjects = append(b.Subjects, rbacv1.Subject{Kind: "User", Name: "someone"})
		})
		if binding.RoleRef.Name != "kubeflow-edit" {
			t.Errorf("%s refers to %s", binding.Name, binding.RoleRef.Name)
		}
		awaitRoles(t, misbound, "kubeflow-edit", "view")
		edit(t, &kind{ObjectMeta: metav1.ObjectMeta{Name: string(misbound.Spec.Kind)}}, withRoles("admin", "view"))
		awaitRoles(t, misbound, "admin", "view")
	})

	parallel(t, "duplicates are named and left for a person to delete", func(t *testing.T) {
		await(t, doubled, inState(v1beta1.StateError, "ws-mine-aaaaa, ws-mine-bbbbb"))
		harness.Delete(t, harness.Await[corev1.Service](t, doubled.Namespace, "ws-mine-aaaaa"))
		await(t, doubled, isPaused)
	})

	parallel(t, "someone else's ServiceAccount is neither used nor bound", func(t *testing.T) {
		w := newWorkspace(harness.Namespace(t), "mine", createKind(t, withRoles("admin")))
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "ws-mine"}}
		harness.Create(t, account, w)
		await(t, w, inState(v1beta1.StateError, "ServiceAccount ws-mine"))
		harness.AwaitWarning(t, w, "ServiceAccountTaken", "ws-mine")
		awaitRoles(t, w)
		if now := harness.Await[corev1.ServiceAccount](t, w.Namespace, "ws-mine"); now.ResourceVersion != account.ResourceVersion || len(list(t, w.Namespace, &appsv1.StatefulSetList{}).Items) > 0 {
			t.Errorf("the account was changed or used: %+v", now)
		}
		for _, request := range controller.Requests(t) {
			if request.IsWrite() && request.ObjectRef.Namespace == w.Namespace && request.ObjectRef.Resource == "serviceaccounts" {
				t.Errorf("waiting for the name costs a write: %s", request)
			}
		}
	})

	parallel(t, "foreign metadata stays, and our label comes back", func(t *testing.T) {
		w := create(t, k)
		pod := runningPod(t, w)
		checkMetadataIsMerged[appsv1.StatefulSet](t, w, serverOf(t, w).Name)
		checkMetadataIsMerged[corev1.Service](t, w, serverOf(t, w).Name)
		checkMetadataIsMerged[corev1.ServiceAccount](t, w, "ws-mine")
		checkSamePod(t, pod)
	})

	parallel(t, "a Workspace made again gets none of its predecessor's children", func(t *testing.T) {
		first := create(t, k)
		runningPod(t, first)
		old := serverOf(t, first)
		edit(t, old, func(s *appsv1.StatefulSet) { s.Finalizers = []string{"example.test/hold"} })
		harness.Delete(t, first)
		second := newWorkspace(first.Namespace, first.Name, k)
		harness.Create(t, second)
		await(t, second, inState(v1beta1.StatePending, "is being deleted"))
		if !metav1.IsControlledBy(harness.Await[appsv1.StatefulSet](t, old.Namespace, old.Name), first) {
			t.Error("the old StatefulSet changed hands")
		}
		edit(t, old, func(s *appsv1.StatefulSet) { s.Finalizers = nil })
		if serverOf(t, second).UID == old.UID {
			t.Error("the new Workspace has the old StatefulSet")
		}
		await(t, second, isRunning)
	})

	parallel(t, "a stored name with a dot works, and one that is too long is reported", func(t *testing.T) {
		runningPod(t, create(t, k, func(w *workspace) { w.Name = "a.b" }))
		await(t, create(t, k, func(w *workspace) { w.Name = strings.Repeat("a", 64) }), inState(v1beta1.StateError, "metadata.name"))
	})

	parallel(t, "a refused write shows in status", func(t *testing.T) {
		w := await(t, create(t, k, withLabel("a", "not valid")), inState(v1beta1.StateError, "not valid"))
		harness.AwaitWarning(t, w, "StatefulSetFailed", "not valid")
	})

	parallel(t, "a refused route shows in status, and the pod runs", func(t *testing.T) {
		w := create(t, createKind(t, withHeaders(v1beta1.RequestHeaders{Set: map[string]string{"kubeflow-userid": "root"}})))
		await(t, w, inState(v1beta1.StateError, "is running; its route is refused"))
		harness.AwaitWarning(t, w, "RouteRefused", "kubeflow-userid")
	})
}

func checkMetadataIsMerged[T any, P interface {
	*T
	client.Object
}](t *testing.T, w *workspace, name string) {
	t.Helper()
	harness.Edit(t, w.Namespace, name, func(child P) {
		child.GetLabels()["foreign"], child.GetAnnotations()["foreign"] = "label", "annotation"
		delete(child.GetLabels(), nameLabel)
	})
	harness.Await(t, w.Namespace, name, func(child P) error {
		labels := child.GetLabels()
		return harness.Expect(labels[nameLabel] == w.Name && labels["foreign"] == "label" && child.GetAnnotations()["foreign"] == "annotation", "it has %v and %v", labels, child.GetAnnotations())
	})
}
