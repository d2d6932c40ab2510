package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// TakeBack collects the reasons why Kubeflow's controller could not take one owner back unharmed.
type TakeBack struct {
	routes, superseded []corev1.ObjectReference
	obstacles          []string
	errs               []error
}

// Obstacle adds a reason.
func (t *TakeBack) Obstacle(format string, args ...any) {
	t.obstacles = append(t.obstacles, fmt.Sprintf(format, args...))
}

// Fail says that the check is incomplete. A nil error is ignored.
func (t *TakeBack) Fail(err error) {
	if err != nil {
		t.errs = append(t.errs, err)
	}
}

// Child returns the owner's child of a kind, or nil.
func Child[T client.Object](ctx context.Context, t *TakeBack, set *owned.Set[T], owner client.Object) (child T) {
	children, err := set.List(ctx, owner)
	if t.Fail(err); len(children) > 0 {
		child = children[0]
	}
	return child
}

// Name checks a child that Kubeflow's controller finds by its name.
func (t *TakeBack) Name(kind, ours, theirs string) {
	if ours != theirs {
		t.Obstacle("its %s is named %s: Kubeflow's controller would ignore it, and create or overwrite %s", kind, ours, theirs)
	}
}

// RouteName checks the only kind of route that Kubeflow's controllers know.
func (t *TakeBack) RouteName(theirs string) {
	for _, route := range t.routes {
		if route.Kind == virtualService && !slices.Contains(t.superseded, route) {
			t.Name(route.Kind, route.Name, theirs)
		}
	}
}

// Template checks a running workload's template against the one that Kubeflow's controller would write.
func (t *TakeBack) Template(live, theirs *corev1.PodTemplateSpec) {
	before, liveErr := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	after, theirsErr := runtime.DefaultUnstructuredConverter.ToUnstructured(theirs)
	t.Fail(cmp.Or(liveErr, theirsErr))
	dropDefaults("", before)
	dropDefaults("", after)
	var fields []string
	for _, d := range compare(before, after) {
		fields = append(fields, d.path)
	}
	if len(fields) > 0 {
		t.Restarts(strings.Join(fields, ", "))
	}
}

// Restarts adds that Kubeflow's controller would change these fields of a running pod's template.
func (t *TakeBack) Restarts(fields string) {
	t.Obstacle("Kubeflow's controller would restart its pod, by rewriting %s", fields)
}
