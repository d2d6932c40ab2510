//go:build node && !unit

package kubelet_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// A real pod takes longer than the harness waits, and its quick polls would starve the kubelet.
const (
	waitTimeout = 5 * time.Minute
	pollPeriod  = 500 * time.Millisecond
)

// eventually waits until check returns nil, and otherwise ends the test with its last error.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	var last error
	if wait.PollUntilContextTimeout(t.Context(), pollPeriod, waitTimeout, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}) != nil {
		t.Fatalf("still, after %s: %v", waitTimeout, last)
	}
}

// await returns the object once it exists and passes every check.
func await[T any, P interface {
	*T
	client.Object
}](t *testing.T, namespace, name string, checks ...func(P) error) P {
	t.Helper()
	var found P
	eventually(t, func() (err error) {
		found, err = harness.Get(t, namespace, name, checks...)
		return err
	})
	return found
}

// newNamespace returns a namespace that can have pods. Its labels are key=value.
func newNamespace(t *testing.T, labels ...string) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "team-"}}
	for _, label := range labels {
		key, value, _ := strings.Cut(label, "=")
		metav1.SetMetaDataLabel(&namespace.ObjectMeta, key, value)
	}
	harness.Create(t, namespace)
	t.Cleanup(func() {
		if t.Failed() {
			seen, _ := kubectl(context.Background(), "get", "pods,events", "--namespace="+namespace.Name)
			t.Log(tail(seen))
		}
		harness.Must(t, harness.Cluster.Client.Delete(context.Background(), namespace))
	})
	await[corev1.ServiceAccount](t, namespace.Name, "default")
	await[corev1.ConfigMap](t, namespace.Name, "kube-root-ca.crt")
	return namespace.Name
}

// create takes YAML documents. It tries again, since a webhook's Service may have no endpoint yet.
func create(t *testing.T, namespace, format string, args ...any) {
	t.Helper()
	objects, err := cluster.Decode(strings.NewReader(fmt.Sprintf(format, args...)))
	harness.Must(t, err)
	for _, object := range objects {
		object.SetNamespace(namespace)
		harness.Eventually(t, func() error {
			return client.IgnoreAlreadyExists(harness.Cluster.Client.Create(t.Context(), object.DeepCopy(), client.FieldValidation("Strict")))
		})
	}
}

// createNotebook takes the content of the pod's spec, in flow style.
func createNotebook(t *testing.T, namespace, name, podSpec string) {
	t.Helper()
	create(t, namespace, "kind: Notebook\napiVersion: kubeflow.org/v1\nmetadata: {name: %s}\nspec: {template: {spec: {%s}}}", name, podSpec)
}

// shell is a container that runs a script, with more fields in flow style.
func shell(name, script string, fields ...string) string {
	return fmt.Sprintf("{name: %s, image: %s, command: [sh, -c, %q], %s}", name, busyboxImage, script, strings.Join(fields, ", "))
}

// inPod runs a script in a pod's first container.
func inPod(t *testing.T, namespace, pod, script string) string {
	t.Helper()
	out, err := kubectl(t.Context(), "exec", "--namespace="+namespace, pod, "--", "sh", "-c", script)
	harness.Must(t, err)
	return strings.TrimSpace(out)
}
