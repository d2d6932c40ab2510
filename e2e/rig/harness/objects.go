package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

// object is a pointer to the API type T.
type object[T any] interface {
	*T
	client.Object
}

// Namespace creates a namespace. When the test ends, the Kubeflow objects in it are deleted.
func Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "team-"}}
	Create(t, namespace)
	emptyAtCleanup(t, namespace.Name)
	return namespace.Name
}

// Deleting the namespace itself would cost a request for each of a hundred kinds.
func emptyAtCleanup(t testing.TB, namespace string) {
	t.Cleanup(func() {
		for _, crd := range Cluster.Environment.CRDs {
			if strings.HasSuffix(crd.Spec.Group, "kubeflow.org") && crd.Spec.Scope == apiextensionsv1.NamespaceScoped {
				all := &metav1.PartialObjectMetadata{}
				all.SetGroupVersionKind(schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind})
				Must(t, Cluster.Client.DeleteAllOf(context.Background(), all, client.InNamespace(namespace)))
			}
		}
	})
}

// Create creates the objects in order.
func Create(t testing.TB, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		Must(t, Cluster.Client.Create(t.Context(), object))
	}
}

// Delete deletes an object, and does not wait for it to go.
func Delete(t testing.TB, object client.Object, options ...client.DeleteOption) {
	t.Helper()
	Must(t, Cluster.Client.Delete(t.Context(), object, options...))
}

// Await returns the object once it exists and passes every check.
func Await[T any, P object[T]](t testing.TB, namespace, name string, checks ...func(P) error) P {
	t.Helper()
	var found P
	Eventually(t, func() (err error) {
		found, err = Get(t, namespace, name, checks...)
		return err
	})
	return found
}

// Get reads the object once, and returns an error unless it exists and passes every check.
func Get[T any, P object[T]](t testing.TB, namespace, name string, checks ...func(P) error) (P, error) {
	found := P(new(T))
	err := Cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, found)
	for _, check := range checks {
		if err == nil {
			err = check(found)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%T %s: %w", found, name, err)
	}
	return found, nil
}

// Exists reports whether the object exists now.
func Exists[T any, P object[T]](t testing.TB, namespace, name string) bool {
	t.Helper()
	err := Cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, P(new(T)))
	Must(t, client.IgnoreNotFound(err))
	return !apierrors.IsNotFound(err)
}

// AwaitGone returns once the object does not exist.
func AwaitGone[T any, P object[T]](t testing.TB, namespace, name string) {
	t.Helper()
	Eventually(t, func() error { return Expect(!Exists[T, P](t, namespace, name), "%T %s exists", new(T), name) })
}

// Edit changes the object, once it exists, and returns it.
func Edit[T any, P object[T]](t testing.TB, namespace, name string, change func(P)) P {
	t.Helper()
	return edit(t, namespace, name, change, func(changed P) error { return Cluster.Client.Update(t.Context(), changed) })
}

// EditStatus changes the object's status, once it exists, and returns it.
func EditStatus[T any, P object[T]](t testing.TB, namespace, name string, change func(P)) P {
	t.Helper()
	return edit(t, namespace, name, change, func(changed P) error { return Cluster.Client.Status().Update(t.Context(), changed) })
}

func edit[T any, P object[T]](t testing.TB, namespace, name string, change func(P), write func(P) error) P {
	t.Helper()
	var changed P
	Must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		changed = Await[T, P](t, namespace, name)
		change(changed)
		return write(changed)
	}))
	return changed
}

// ReadyPod returns the one Pod with the label, once it is ready and is none of the given ones.
func ReadyPod(t testing.TB, namespace, label, value string, not ...types.UID) *corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	Eventually(t, func() error {
		Must(t, Cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels{label: value}))
		return Expect(len(pods.Items) == 1 && workload.IsReady(&pods.Items[0]) && !slices.Contains(not, pods.Items[0].UID),
			"no single new ready Pod among the %d with %s=%s", len(pods.Items), label, value)
	})
	return &pods.Items[0]
}

// Events returns the Events about an object.
func Events(t testing.TB, about client.Object) []corev1.Event {
	t.Helper()
	var events corev1.EventList
	Must(t, Cluster.Client.List(t.Context(), &events, client.InNamespace(about.GetNamespace()), client.MatchingFields{"involvedObject.uid": string(about.GetUID())}))
	return events.Items
}

// AwaitWarning returns once the object has a Warning with the reason, and the text in its message.
func AwaitWarning(t testing.TB, about client.Object, reason, text string) {
	t.Helper()
	Eventually(t, func() error {
		var seen []string
		for _, event := range Events(t, about) {
			if event.Type == corev1.EventTypeWarning && event.Reason == reason && strings.Contains(event.Message, text) {
				return nil
			}
			seen = append(seen, event.Reason+": "+event.Message)
		}
		return fmt.Errorf("%s has no Warning %s with %q, only %q", about.GetName(), reason, text, seen)
	})
}
