package read

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ReadInBulk is for a command that looks at many servers. From now on, the first List of a kind reads all of its
// namespace, or with everywhere all of the cluster, and later Gets and Lists are answered from that.
func (c *Cluster) ReadInBulk(everywhere bool) {
	c.indexes, c.everywhere = map[indexKey]*index{}, everywhere
}

type indexKey struct {
	item reflect.Type
	// kind is set only for an untyped object.
	kind      schema.GroupVersionKind
	namespace string
}

// index holds every object of one kind in a namespace, or in the cluster.
type index struct {
	byName map[client.ObjectKey]runtime.Object
	// byLabel has each object under its own namespace and under "", both with each of its labels and with none.
	byLabel map[labelKey][]runtime.Object
}

type labelKey struct{ namespace, name, value string }

func newIndex(objects []runtime.Object) *index {
	x := &index{byName: map[client.ObjectKey]runtime.Object{}, byLabel: map[labelKey][]runtime.Object{}}
	for _, item := range objects {
		object := item.(client.Object) //nolint:forcetypeassert // every item of a list has metadata
		x.byName[client.ObjectKeyFromObject(object)] = item
		for _, namespace := range slices.Compact([]string{"", object.GetNamespace()}) {
			x.add(labelKey{namespace: namespace}, item)
			for name, value := range object.GetLabels() {
				x.add(labelKey{namespace, name, value}, item)
			}
		}
	}
	return x
}

func (x *index) add(key labelKey, item runtime.Object) { x.byLabel[key] = append(x.byLabel[key], item) }

// find searches only the objects that have the selector's rarest label.
func (x *index) find(namespace string, selector labels.Selector) []runtime.Object {
	fewest := x.byLabel[labelKey{namespace: namespace}]
	if selector == nil {
		return fewest
	}
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		value, exact := selector.RequiresExactMatch(requirement.Key())
		if with := x.byLabel[labelKey{namespace, requirement.Key(), value}]; exact && len(with) < len(fewest) {
			fewest = with
		}
	}
	return slices.DeleteFunc(slices.Clone(fewest), func(item runtime.Object) bool {
		return !selector.Matches(labels.Set(item.(client.Object).GetLabels())) //nolint:forcetypeassert // as above
	})
}

// indexFor returns nil if the list has to be read as it was asked for, as when the user may not read more.
func (c *Cluster) indexFor(ctx context.Context, list client.ObjectList, asked *client.ListOptions) *index {
	if c.indexes == nil || asked.FieldSelector != nil || !c.everywhere && asked.Namespace == "" {
		return nil
	}
	items, _ := reflect.TypeOf(list).Elem().FieldByName("Items")
	key := indexKey{item: items.Type.Elem(), kind: list.GetObjectKind().GroupVersionKind()}
	if key.item.Kind() != reflect.Pointer {
		key.item = reflect.PointerTo(key.item)
	}
	key.kind.Kind = strings.TrimSuffix(key.kind.Kind, "List")
	if !c.everywhere {
		key.namespace = asked.Namespace
	}
	if _, tried := c.indexes[key]; !tried {
		c.indexes[key] = nil
		all, err := c.listPages(ctx, list, client.ListOptions{Namespace: key.namespace, Limit: pageSize})
		if err == nil {
			c.indexes[key] = newIndex(all)
		}
	}
	return c.indexes[key]
}

// getIndexed reports whether a List has already read the object.
func (c *Cluster) getIndexed(key client.ObjectKey, into client.Object) bool {
	for _, namespace := range []string{"", key.Namespace} {
		x := c.indexes[indexKey{reflect.TypeOf(into), into.GetObjectKind().GroupVersionKind(), namespace}]
		if x != nil && x.byName[key] != nil {
			reflect.ValueOf(into).Elem().Set(reflect.ValueOf(x.byName[key]).Elem())
			return true
		}
	}
	return false
}
