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

	"github.com/kubeflowrouting/kubeflow-routing/routing/fielddiff"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// Findings are what the reconcile of one owner has to say besides its writes.
type Findings struct {
	Warnings []Warning
	Route    publish.Outcome
	// obstacles say why Kubeflow's controller could not take the owner back unharmed.
	obstacles []string
	errs      []error
}

// Warning is a problem that a real run would announce with an event.
type Warning struct {
	Reason, Message string
	// Passing marks a state that usually ends by itself.
	Passing bool
}

// Obstacle adds a reason why Kubeflow's controller could not take the owner back.
func (f *Findings) Obstacle(format string, args ...any) {
	f.obstacles = append(f.obstacles, fmt.Sprintf(format, args...))
}

// Fail says why the preview may differ from a real run. A nil error is ignored.
func (f *Findings) Fail(err error) {
	if err != nil {
		f.errs = append(f.errs, err)
	}
}

// Child returns the owner's child of a kind, or nil.
func Child[T client.Object](ctx context.Context, f *Findings, set *owned.Set[T], owner client.Object) (child T) {
	children, err := set.List(ctx, owner)
	f.Fail(err)
	if len(children) > 0 {
		child = children[0]
	}
	return child
}

// Name checks a child that Kubeflow's controller finds by its name.
func (f *Findings) Name(kind, ours, theirs string) {
	if ours != theirs {
		f.Obstacle("its %s is named %s: Kubeflow's controller would ignore it, and create or overwrite %s", kind, ours, theirs)
	}
}

// RouteName checks the only kind of route that Kubeflow's controllers know.
func (f *Findings) RouteName(theirs string) {
	for _, route := range f.Route.Objects {
		if route.Kind == virtualService && !slices.Contains(f.Route.Superseded, route) {
			f.Name(route.Kind, route.Name, theirs)
		}
	}
}

// Template checks a running workload's template against the one that Kubeflow's controller would write.
func (f *Findings) Template(live, theirs *corev1.PodTemplateSpec) {
	before, liveErr := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	after, theirsErr := runtime.DefaultUnstructuredConverter.ToUnstructured(theirs)
	f.Fail(cmp.Or(liveErr, theirsErr))
	dropDefaults("", before)
	dropDefaults("", after)
	var fields []string
	fielddiff.Walk("", before, after, func(path string, _, _ any) { fields = append(fields, path) })
	if len(fields) > 0 {
		f.Restarts(strings.Join(fields, ", "))
	}
}

// Restarts adds that Kubeflow's controller would change these fields of a running pod's template.
func (f *Findings) Restarts(fields string) {
	f.Obstacle("Kubeflow's controller would restart its pod, by rewriting %s", fields)
}
