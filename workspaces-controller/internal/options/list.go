package options

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// List is a kind's image options or its pod options, for code that treats both alike.
type List struct {
	// Field is "imageConfig" or "podConfig".
	Field   string
	Default v1beta1.OptionID
	// Entries are in the spec's order.
	Entries []Entry
	// ChosenBy returns the id that a Workspace names in this list.
	ChosenBy func(*v1beta1.Workspace) v1beta1.OptionID

	positions map[v1beta1.OptionID]int
}

// Entry is one option. Its Spec serves only for comparison.
type Entry struct {
	v1beta1.Option
	Spec any
}

// Images lists the kind's image options.
func Images(kind *v1beta1.WorkspaceKind) List {
	offered := kind.Spec.PodTemplate.Options.ImageConfig
	list := List{Field: "imageConfig", Default: offered.Spawner.Default, positions: map[v1beta1.OptionID]int{}}
	list.ChosenBy = func(w *v1beta1.Workspace) v1beta1.OptionID { return w.Spec.PodTemplate.Options.ImageConfig }
	for _, value := range offered.Values {
		list.add(Entry{value.Option, value.Spec})
	}
	return list
}

// Pods lists the kind's pod options.
func Pods(kind *v1beta1.WorkspaceKind) List {
	offered := kind.Spec.PodTemplate.Options.PodConfig
	list := List{Field: "podConfig", Default: offered.Spawner.Default, positions: map[v1beta1.OptionID]int{}}
	list.ChosenBy = func(w *v1beta1.Workspace) v1beta1.OptionID { return w.Spec.PodTemplate.Options.PodConfig }
	for _, value := range offered.Values {
		list.add(Entry{value.Option, value.Spec})
	}
	return list
}

// Lists returns the image options, then the pod options.
func Lists(kind *v1beta1.WorkspaceKind) []List { return []List{Images(kind), Pods(kind)} }

func (l *List) add(entry Entry) {
	l.positions[entry.ID] = len(l.Entries)
	l.Entries = append(l.Entries, entry)
}

// Find returns the option of that id, or nil.
func (l List) Find(id v1beta1.OptionID) *Entry {
	if i, found := l.positions[id]; found {
		return &l.Entries[i]
	}
	return nil
}

// Follow follows an option's redirects to their end.
func (l List) Follow(id v1beta1.OptionID) (v1beta1.OptionStatus, error) {
	option := l.Find(id)
	if option == nil {
		return v1beta1.OptionStatus{}, fmt.Errorf("there is no %s %q", l.Field, id)
	}
	var chain []v1beta1.RedirectStep
	for seen := sets.New(id); option.Redirect != nil; seen.Insert(option.ID) {
		step := v1beta1.RedirectStep{Source: option.ID, Target: option.Redirect.To}
		if option = l.Find(step.Target); option == nil {
			return v1beta1.OptionStatus{}, fmt.Errorf("%s %q redirects to %q, which does not exist", l.Field, step.Source, step.Target)
		}
		if seen.Has(step.Target) {
			return v1beta1.OptionStatus{}, fmt.Errorf("the redirects of %s %q run in a circle through %q", l.Field, id, step.Target)
		}
		chain = append(chain, step)
	}
	return v1beta1.OptionStatus{Desired: option.ID, RedirectChain: chain}, nil
}

// OnCircles returns the options whose redirects lead back to them, in time linear in the list.
func (l List) OnCircles() sets.Set[v1beta1.OptionID] {
	next := func(option *Entry) *Entry {
		if option.Redirect == nil {
			return nil
		}
		return l.Find(option.Redirect.To)
	}
	circling, reachedFrom := sets.New[v1beta1.OptionID](), map[v1beta1.OptionID]v1beta1.OptionID{}
	for _, start := range l.Entries {
		option := &start
		for ; option != nil && reachedFrom[option.ID] == ""; option = next(option) {
			reachedFrom[option.ID] = start.ID
		}
		for ; option != nil && reachedFrom[option.ID] == start.ID && !circling.Has(option.ID); option = next(option) {
			circling.Insert(option.ID)
		}
	}
	return circling
}
