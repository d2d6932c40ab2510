package options

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get

// Labels gives the labels that a rule tests, or why they are not known.
type Labels func() (labels.Set, error)

// NamespaceLabels reads a namespace once, and only if a rule asks for it.
func NamespaceLabels(ctx context.Context, server client.Reader, name string) Labels {
	return sync.OnceValues(func() (labels.Set, error) {
		namespace := &corev1.Namespace{}
		if err := server.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
			return nil, fmt.Errorf("read the labels of namespace %s: %w", name, err)
		}
		return namespace.Labels, nil
	})
}

// LabelsFor gives the spawner labels of the option that the Workspace names in this list.
func (l List) LabelsFor(workspace *v1beta1.Workspace) Labels {
	return func() (labels.Set, error) {
		option := l.Find(l.ChosenBy(workspace))
		if option == nil {
			return nil, fmt.Errorf("there is no %s %q to match", l.Field, l.ChosenBy(workspace))
		}
		set := labels.Set{}
		for _, label := range option.Spawner.Labels {
			set[label.Key] = label.Value
		}
		return set, nil
	}
}

// Test pairs a part of a rule, which may be absent, with the labels that it tests.
type Test struct {
	Match  *v1beta1.LabelMatch
	Labels Labels
}

// AllHold reports whether every test that is present holds. With an error, that is not known.
func AllHold(tests ...Test) (bool, error) {
	for _, test := range tests {
		if test.Match == nil {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(&test.Match.Selector)
		if err != nil {
			return false, fmt.Errorf("its selector is invalid: %w", err)
		}
		if set, err := test.Labels(); err != nil || !selector.Matches(set) {
			return false, err
		}
	}
	return true, nil
}
