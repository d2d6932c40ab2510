package faults_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// The test does by itself what a faulty controller would, and expects each check to object.
func TestEachCheckCanFail(t *testing.T) {
	f, notebook := begin(t), residents[0]
	expect := func(finding string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), finding) {
			t.Errorf("want the finding %q, not %v", finding, err)
		}
	}
	expect("not quiet", f.quiet(t, func() {
		before := len(writes(t))
		harness.Must(t, notebook.edit(t.Context(), notebook.kind.editRoute))
		eventually(t, func() error { return harness.Expect(len(writes(t)) > before, "the edit has led to no write") })
	}))
	f.checkInvariants(t)
	f.kill()

	child := func(kind string) object {
		return recorded.find(func(o object) bool {
			return o.GetKind() == kind && o.GetNamespace() == home && strings.Contains(o.GetName(), notebook.owner().GetName())
		})[0]
	}
	violations := func() error {
		recorded.catchUp(t)
		return errors.New(fmt.Sprint(recorded.takeViolations()))
	}
	converged := func() error { recorded.catchUp(t); return recorded.converged(f.mode) }
	route, httpRoute := child("VirtualService"), child("HTTPRoute")
	twin := func(original object, name string, owners []metav1.OwnerReference) object {
		copied := original.DeepCopy()
		copied.SetName(name)
		copied.SetResourceVersion("")
		copied.SetOwnerReferences(owners)
		harness.Create(t, copied)
		return copied
	}

	duplicate := twin(route, "duplicate", route.GetOwnerReferences())
	expect("duplicate child", violations())
	orphan := twin(route, "orphan", nil)
	expect("orphaned child", converged())
	harness.Delete(t, duplicate)
	harness.Delete(t, orphan)
	harness.Must(t, converged())
	companion := companionsOf(t, notebook.get(t))[0]
	harness.Create(t, companion)
	harness.Delete(t, companion)
	expect("foreign object", violations())
	harness.Must(t, notebook.edit(t.Context(), notebook.kind.editRoute))
	expect("not converged", converged())

	harness.Delete(t, child(policyKind))
	expect("unguarded route", violations())
	harness.Delete(t, route)
	fallback := twin(route, route.GetName()+"-0123abcd", route.GetOwnerReferences())
	expect("fallback name", violations())

	// No gateway answers for this parent, so the new HTTPRoute is never accepted.
	harness.Delete(t, httpRoute)
	harness.Must(t, unstructured.SetNestedSlice(httpRoute.Object, []any{map[string]any{"name": "absent"}}, "spec", "parentRefs"))
	unaccepted := twin(httpRoute, httpRoute.GetName(), httpRoute.GetOwnerReferences())
	harness.Delete(t, fallback)
	expect("lost route: the last VirtualService", violations())
	harness.Delete(t, unaccepted)
	expect("lost route: HTTPRoute", violations())

	restart := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"template": {"metadata": {"labels": {"restart": "now"}}}}}`))
	pod := child("Pod")
	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), child("StatefulSet"), restart))
	eventually(t, func() error {
		return harness.Expect(len(recorded.find(func(o object) bool { return o.GetUID() == pod.GetUID() })) == 0, "the pod is still there")
	})
	restarted := violations()
	expect("unasked restart: the template", restarted)
	expect("unasked restart: Pod", restarted)

	for _, g := range gauges {
		var growing []float64
		for i := range 25 {
			growing = append(growing, float64(50+2*i)*g.scale)
		}
		_, err := g.flat(growing)
		expect("not flat", err)
	}
}
