package preview

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

const (
	ownerTimeout = time.Minute

	virtualService = "VirtualService"
	httpRoute      = "HTTPRoute"
)

// owner is what would happen to one object and its children.
type owner struct {
	kind, namespace, name string

	Findings
	changes []change
	// status names the fields of the status that would be written.
	status []string
	// deleted says that it stands for all the deleted owners of a kind.
	deleted bool
}

func (o owner) String() string { return o.kind + " " + path.Join(o.namespace, o.name) }

// losesRoute reports whether its route is deleted, and no other replaces it.
func (o owner) losesRoute() bool {
	return !o.deleted && len(o.Route.Objects) == 0 && slices.ContainsFunc(o.changes, func(c change) bool {
		return c.verb == verbDelete && !c.waits && (c.kind == virtualService || c.kind == httpRoute)
	})
}

func (m *Manager) reconcileAll(ctx context.Context, loop Loop, workers int) ([]owner, error) {
	kind, err := m.client.GroupVersionKindFor(loop.Empty)
	if err != nil {
		return nil, err
	}
	empty, err := m.GetScheme().New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err != nil {
		return nil, err
	}
	list := empty.(client.ObjectList) //nolint:forcetypeassert // as its kind says
	if err := m.GetCache().List(ctx, list); err != nil {
		return nil, fmt.Errorf("list the objects of kind %s: %w", kind.Kind, err)
	}

	items, err := meta.ExtractList(list)
	owners := make([]owner, len(items))
	workqueue.ParallelizeUntil(ctx, workers, len(items), func(i int) {
		owners[i] = m.reconcileOwner(ctx, loop, kind.Kind, items[i].(client.Object)) //nolint:forcetypeassert // an item of that list
	})
	slices.SortFunc(owners, func(a, b owner) int {
		return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.name, b.name))
	})
	if left := sweep(ctx, loop, kind.Kind); len(left.changes)+len(left.errs) > 0 {
		owners = append(owners, left)
	}
	return owners, err
}

func (m *Manager) reconcileOwner(ctx context.Context, loop Loop, kind string, object client.Object) owner {
	writes := &journal{}
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, journalKey{}, writes), ownerTimeout)
	defer cancel()
	o := owner{kind: kind, namespace: object.GetNamespace(), name: object.GetName()}

	loop.Reconcile(ctx, object, &o.Findings)
	o.changes, o.status = writes.net(o.namespace)
	// An owner that edits itself, as in being stopped, is reconciled again at once in a real run.
	if slices.ContainsFunc(o.changes, func(c change) bool { return c.kind == kind }) {
		o.Findings = Findings{errs: o.errs}
		o.Fail(m.client.server.Get(ctx, client.ObjectKeyFromObject(object), object))
		loop.Reconcile(ctx, object, &o.Findings)
		o.changes, o.status = writes.net(o.namespace)
	}
	// A transient warning right after a write is expected, so it is left out.
	o.Warnings = slices.DeleteFunc(o.Warnings, func(w Warning) bool { return w.Passing && len(o.changes) > 0 })
	for _, old := range o.Route.Superseded {
		o.changes = append(o.changes, change{verb: verbDelete, kind: old.Kind, name: relativeName(o.namespace, old.Namespace, old.Name), waits: true})
	}
	return o
}

// sweep lists the central routes of deleted owners, which a real run removes at its start.
func sweep(ctx context.Context, loop Loop, kind string) owner {
	writes, left := &journal{}, owner{kind: "Deleted", name: kind + "s", deleted: true}
	for _, watched := range loop.Sources {
		if publisher, ok := watched.(*publish.Publisher); ok {
			left.Fail(publisher.Sweep(context.WithValue(ctx, journalKey{}, writes)))
		}
	}
	left.changes, _ = writes.net("")
	slices.SortFunc(left.changes, func(a, b change) int { return cmp.Compare(a.name, b.name) })
	return left
}
